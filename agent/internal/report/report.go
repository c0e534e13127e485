package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxFilesListed = 50
	maxNamesListed = 10
)

// Report is what a command came to.
type Report struct {
	Subject
	Outcome
	Entries
	Changes Changes // of all its verbs
	Usage
	Model    string
	Retry    []command.Verb // the verb that it ended in, and the rest of its chain
	LaterJob bool           // other jobs of the run have spent money too
	Err      error          // that it ended with, if any
	Backlog  bool           // a pass could start more work now
}

// Usage is what the workers spent and met.
type Usage struct {
	CostUSD      float64
	BlockedHosts []string
	Protections  []string
}

// Succeeded reports whether the step should pass.
func (r Report) Succeeded() bool { return r.Kind.Succeeded() }

// Outputs are the step's outputs, beyond those of authorization.
func (r Report) Outputs() map[string]string {
	tasks, _ := json.Marshal(append([]int{}, r.Tasks...))
	outputs := map[string]string{
		"outcome": string(r.Kind), "branch": r.Changes.Branch, "pull-request": "", "cost-usd": fmt.Sprintf("%.4f", r.CostUSD),
		"tasks": string(tasks), "backlog": strconv.FormatBool(r.Backlog),
	}
	if r.Changes.Pull != 0 {
		outputs["pull-request"] = strconv.Itoa(r.Changes.Pull)
	}
	return outputs
}

// CommentText is the report as a comment.
func (r Report) CommentText() string { return markdown.Paragraphs(r.headline(), r.body(), r.footer()) }

// standing says who the pull request waits for. It is empty if the command has not changed that.
func (r Report) standing() string {
	develops := r.Command.Job() == command.Develop
	callsCommander := r.Kind == NeedsPerson || r.Mention || len(r.Changes.Files) > 0 && r.ConcernsCommander()
	if r.WaitsFor == "" && r.Changes.Withdrawn == 0 && (!develops || !callsCommander) {
		return ""
	}
	text := state.WaitingFor(cmp.Or(r.WaitsFor, markdown.Code(r.Commander.Login)))
	if r.Kind == Done && develops { // Otherwise the next step stays with its cause.
		text += " " + r.spell(r.Next)
	}
	return strings.TrimSpace(text)
}

func (r Report) headline() string {
	return fmt.Sprintf("%s **`%s`:** %s", r.icon(), r.Name(), r.Headline)
}

func (r Report) body() string {
	parts := append([]string{r.Detail}, r.Notes...)
	if r.Changes.Withdrawn != 0 {
		parts = append(parts, fmt.Sprintf("This command took the ready label off #%d. Put it back if that may be merged as it is.",
			r.Changes.Withdrawn))
	}
	return markdown.Paragraphs(append(parts, r.nextStep())...)
}

func (r Report) footer() string {
	footer := fmt.Sprintf("[Run](%s)", r.RunURL())
	if r.Turns() > 0 || r.CostUSD > 0 {
		footer += fmt.Sprintf(" · %s · %s · $%.2f", r.models(), markdown.Count(r.Turns(), "turn"), r.CostUSD)
		if r.LaterJob {
			footer += " in this job"
		}
	}
	return "<sub>" + footer + "</sub>"
}

// models lists those that ran, in order, or else the one that would have.
func (r Report) models() string {
	var models []string
	for _, launch := range r.Launches {
		for _, name := range launch.Models() {
			if model := markdown.Code(name); !slices.Contains(models, model) {
				models = append(models, model)
			}
		}
	}
	return cmp.Or(strings.Join(models, ", "), markdown.Code(r.Model))
}

// Summary is the step summary.
func (r Report) Summary() string {
	pull, branch := "none", "none"
	if r.Changes.Pull != 0 {
		pull = fmt.Sprintf("[#%d](%s/pull/%d)", r.Changes.Pull, r.RepositoryURL, r.Changes.Pull)
	}
	if r.Changes.Branch != "" {
		branch = markdown.Code(r.Changes.Branch)
	}
	table := markdown.Table([]string{"Outcome", "Pull request", "Branch", "Files", "Model", "Turns", "Cost"}, [][]string{{
		string(r.Kind), pull, branch, strconv.Itoa(len(r.Changes.Files)), r.models(), strconv.Itoa(r.Turns()), fmt.Sprintf("$%.2f", r.CostUSD),
	}})
	return markdown.Paragraphs(
		fmt.Sprintf("## %s `%s` on #%d", r.icon(), r.Name(), r.Issue), r.Headline, r.Why, r.body(), table,
		section("Files changed", markdown.Bullets(r.Changes.Files[:min(len(r.Changes.Files), maxFilesListed)], markdown.Code)),
		section("Blocked hosts", howToAllow(r.BlockedHosts)),
		section("Protections in force", markdown.Bullets(r.Protections, markdown.Line)),
		section("The change that was not pushed", r.KeptPatch),
		section("Workers", describeLaunches(r.Launches))) // It comes last, so that a cut never takes a piece of the change.
}

func (r Report) icon() string {
	return map[Kind]string{
		Done: "✅", NeedsPerson: "🙋", NoChange: "🤷", HandedOff: "⏳",
		Stopped: "⏸️", Waiting: "⏸️", Cancelled: "⏹️", Refused: "🚫", Failed: "❌", Ignored: "💬",
	}[r.Kind]
}

func (r Report) nextStep() string {
	if r.Next == "" {
		return ""
	}
	return "**Next:** " + r.spell(r.Next)
}

func howToAllow(hosts []string) string {
	if len(hosts) == 0 {
		return ""
	}
	list, _ := json.Marshal(hosts)
	return markdown.Paragraphs(
		"The worker asked for these and was turned away. To allow those that you trust, add them to `.autoducks/autoducks.json`:",
		markdown.Block("json", `"worker": {"allowed_hosts": `+strings.ReplaceAll(string(list), ",", ", ")+`}`))
}

func section(heading, body string) string {
	if body == "" {
		return ""
	}
	return markdown.Paragraphs("### "+heading, body)
}

// Subject is the command that a status is about.
type Subject struct {
	Command       command.Command
	Commander     github.User
	Grammar       command.Grammar
	Trigger       state.Trigger
	Why           string // Markdown: what a command that nobody typed is for
	Issue         int
	RepositoryURL string
	RunID         int64
}

// Name is the command as this repository spells it.
func (s Subject) Name() string { return s.Grammar.Spell(s.Command.Verbs()[0]) }

// RunURL is the address of the workflow run.
func (s Subject) RunURL() string { return fmt.Sprintf("%s/actions/runs/%d", s.RepositoryURL, s.RunID) }

// spell puts commands in the place of a hint's names.
func (r Report) spell(hint Hint) string {
	retry := "`" + r.spellAgain() + "`"
	if r.Retry[0] == command.Ask {
		retry += " with your question"
	}
	names := []string{"{retry}", retry}
	for _, verb := range command.All() {
		spelled := r.Grammar.Spell(verb)
		if verb.CallsModel() { // Until work has begun, nothing else remembers the base.
			spelled += command.Command{Base: r.Command.Base}.Options()
		}
		names = append(names, "{"+string(verb)+"}", "`"+spelled+"`")
	}
	return strings.NewReplacer(names...).Replace(string(hint))
}

// spellAgain is the part of the command that is left, with its options. A limit on turns that it has just met is not repeated.
func (r Report) spellAgain() string {
	again := r.Command
	if again.Chain = r.Retry[1:]; r.Kind == Stopped {
		again.Turns = 0
	}
	return r.Grammar.Spell(r.Retry[0]) + again.Options()
}

// List names the first few, in Markdown.
func List(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), maxNamesListed)] {
		shown = append(shown, markdown.Code(fmt.Sprintf("%.200s", name)))
	}
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
