package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
)

// The exit codes of a sweep of one pull request. Those of a hold are in the table of gates.
const (
	exitError   = 1
	ExitWaiting = 20
	exitSkipped = 21
)

// Report is what a sweep decided.
type Report struct {
	results        []result
	single, dryRun bool
	warning        string
	err            error
}

// result is what became of one pull request. An error can come with any outcome.
type result struct {
	number      int
	title, head string
	outcome     outcome
	verdict     verdict
	note        string // stands in for the verdict when nothing was judged
	remark      string // worth knowing, though it stops nothing
	err         error
}

// Outputs are the step's outputs: merged, held and waiting, each a JSON array of numbers.
func (r Report) Outputs() map[string]string {
	outputs := map[string]string{}
	for _, kind := range []outcome{merged, held, waiting} {
		numbers := []int{}
		for _, result := range r.results {
			if result.outcome == kind {
				numbers = append(numbers, result.number)
			}
		}
		encoded, _ := json.Marshal(numbers) // Numbers always encode.
		outputs[string(kind)] = string(encoded)
	}
	return outputs
}

// ExitCode is 1 after an error and otherwise 0, except that a sweep of one pull request says why it did not merge.
func (r Report) ExitCode() int {
	switch {
	case r.err != nil:
		return exitError
	case !r.single || len(r.results) == 0:
		return 0
	}
	only := r.results[0]
	return cmp.Or(only.verdict.codeOfFirstHold(), map[outcome]int{waiting: ExitWaiting, skipped: exitSkipped}[only.outcome])
}

func (v verdict) codeOfFirstHold() int {
	for _, g := range gates {
		if v.at(g.name).outcome() == held {
			return g.exitCode
		}
	}
	return 0
}

// Summary is a Markdown table of every pull request that the sweep looked at.
func (r Report) Summary() string {
	text := "## Merge gates\n\n"
	if r.dryRun {
		text += "This is a dry run: nothing was merged or written.\n\n"
	}
	switch {
	case len(r.results) == 0 && r.err != nil:
		return text + "The sweep could not start:\n\n" + markdown.Block("", r.err.Error())
	case len(r.results) == 0:
		return text + "No open pull request has the ready label."
	}
	var rows [][]string
	icons := map[outcome]string{waiting: "⏳", held: "🛑", skipped: "➖", failed: "❌"}
	for _, result := range r.results {
		rows = append(rows, []string{
			fmt.Sprintf("#%d %s", result.number, markdown.Code(shortened(result.title))),
			markdown.Code(fmt.Sprintf("%.12s", result.head)), cmp.Or(icons[result.outcome], "✅") + " " + string(result.outcome), result.why(),
		})
	}
	text += markdown.Table([]string{"Pull request", "Commit", "Outcome", "Why"}, rows)
	if r.warning != "" {
		text += "\n⚠️ " + r.warning + "\n"
	}
	return text
}

func (r result) why() string {
	var parts []string
	if r.note != "" {
		parts = append(parts, r.note)
	}
	if r.verdict.skip != "" {
		parts = append(parts, r.verdict.skip+".")
	}
	for _, g := range gates {
		if reasons := sentences(r.verdict.at(g.name).causes); reasons != "" {
			parts = append(parts, fmt.Sprintf("[%s] %s", g.name, reasons))
		}
	}
	if by := r.verdict.approvedBy(); by != "" {
		parts = append(parts, strings.TrimSpace(by))
	}
	if r.remark != "" {
		parts = append(parts, r.remark)
	}
	if r.err != nil {
		parts = append(parts, markdown.Code(r.err.Error()))
	}
	return strings.Join(parts, " ")
}
