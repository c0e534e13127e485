package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/agent/worker"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxFilesListed = 50

// Report is what a command came to.
type Report struct {
	outcome
	command       string
	issue, pull   int
	branch        string
	model         string
	repositoryURL string
	files         []string
	turns         int
	tally         worker.Tally
	tasks         []int  // handed out to other jobs
	laterJob      bool   // other jobs of the run have spent money too
	keptPatch     string // work that could not be pushed, redacted
}

// Succeeded reports whether the step should pass.
func (r Report) Succeeded() bool { return r.kind.succeeded() }

// Outputs are the step's outputs, beyond those of authorization.
func (r Report) Outputs() map[string]string {
	outputs := map[string]string{"outcome": string(r.kind), "branch": r.branch, "pull-request": "", "cost-usd": fmt.Sprintf("%.4f", r.tally.CostUSD)}
	tasks, _ := json.Marshal(append([]int{}, r.tasks...))
	outputs["tasks"] = string(tasks)
	if r.pull != 0 {
		outputs["pull-request"] = strconv.Itoa(r.pull)
	}
	return outputs
}

// statusText is the status comment's last form.
func (r Report) statusText(runURL string) string {
	footer := fmt.Sprintf("[Run](%s)", runURL)
	if r.turns > 0 || r.tally.CostUSD > 0 {
		footer += fmt.Sprintf(" · %s · %s · $%.2f", markdown.Code(r.model), count(r.turns, "turn"), r.tally.CostUSD)
		if r.laterJob {
			footer += " in this job"
		}
	}
	return paragraphs(fmt.Sprintf("%s **`%s`:** %s", r.kind.icon(), r.command, r.headline), r.detail, r.nextStep(), "<sub>"+footer+"</sub>")
}

func (r Report) nextStep() string {
	if r.next == "" {
		return ""
	}
	return "**Next:** " + r.next
}

// Summary is the step summary.
func (r Report) Summary() string {
	pull, branch := "none", "none"
	if r.pull != 0 {
		pull = fmt.Sprintf("[#%d](%s/pull/%d)", r.pull, r.repositoryURL, r.pull)
	}
	if r.branch != "" {
		branch = markdown.Code(r.branch)
	}
	facts := markdown.Table([]string{"Outcome", "Pull request", "Branch", "Files", "Model", "Turns", "Cost"}, [][]string{{
		string(r.kind), pull, branch, strconv.Itoa(len(r.files)), markdown.Code(r.model), strconv.Itoa(r.turns), fmt.Sprintf("$%.2f", r.tally.CostUSD),
	}})
	return paragraphs(
		fmt.Sprintf("## %s `%s` on #%d", r.kind.icon(), r.command, r.issue), r.headline, r.detail, r.nextStep(), facts,
		section("Files changed", bullets(r.files[:min(len(r.files), maxFilesListed)], markdown.Code)),
		section("Blocked hosts", blockedHosts(r.tally.BlockedHosts)),
		section("Protections in force", bullets(r.tally.Protections, markdown.Line)),
		section("The change that was not pushed", r.keptPatch))
}

func blockedHosts(hosts []string) string {
	if len(hosts) == 0 {
		return ""
	}
	list, _ := json.Marshal(hosts)
	return paragraphs("The worker asked for these and was turned away. To allow those that you trust, add them to `.autoducks/autoducks.json`:",
		markdown.Block("json", `"worker": {"allowed_hosts": `+strings.ReplaceAll(string(list), ",", ", ")+`}`))
}

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		kept = append(kept, strings.Trim(part, "\n"))
	}
	return strings.Join(slices.DeleteFunc(kept, func(part string) bool { return part == "" }), "\n\n")
}

func folded(summary string, parts ...string) string {
	return paragraphs("<details><summary>"+summary+"</summary>", paragraphs(parts...), "</details>")
}

func section(heading, body string) string {
	if body == "" {
		return ""
	}
	return paragraphs("### "+heading, body)
}

func bullets[Item any](items []Item, render func(Item) string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + render(item) + "\n")
	}
	return list.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
