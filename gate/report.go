package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// The exit codes of a sweep of one pull request. Those of a hold are in package rules.
const (
	exitError   = 1
	ExitWaiting = 20
	exitSkipped = 21
)

// afterAFault is how long GitHub gets to recover before the sweep is tried once more.
const afterAFault = 3 * time.Minute

// Failed is the report of a sweep that could not begin.
func Failed(err error, token github.Allowance) Report {
	return Report{err: err, outOfRequests: github.SpareRequests(token) < maxRequestsPerPull}
}

// Report is what a sweep decided.
type Report struct {
	results        []result
	single, dryRun bool
	woken          bool // it looked only at what its event was about
	outOfRequests  bool // so another sweep in a few minutes would do nothing
	warning        string
	err            error
}

// result is what became of one pull request. An error can come with any outcome.
type result struct {
	number      int
	title, head string
	outcome     rules.Outcome
	verdict     rules.Verdict
	note        string        // stands in for the verdict when nothing was judged
	delayed     bool          // the sweep put the merge off, so the gates gave no results
	againIn     time.Duration // how long it must wait for something that sends no event
	err         error
}

// Outputs are the step's outputs: merged, held and waiting, each a JSON array of numbers, and again-in.
func (r Report) Outputs() map[string]string {
	outputs := map[string]string{"again-in": r.againIn()}
	for _, kind := range []rules.Outcome{merged, rules.Held, rules.Waiting} {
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

// againIn is the seconds after which another sweep is due although no event will call for one, or "".
func (r Report) againIn() string {
	var waits []time.Duration
	if github.IsTemporary(r.err) {
		waits = append(waits, afterAFault)
	}
	for _, result := range where(r.results, func(result result) bool { return result.againIn > 0 }) {
		waits = append(waits, result.againIn)
	}
	if len(waits) == 0 || r.dryRun || r.outOfRequests {
		return ""
	}
	return fmt.Sprint(math.Ceil(slices.Max(waits).Seconds()))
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
	return cmp.Or(only.verdict.ExitCode(), map[rules.Outcome]int{rules.Waiting: ExitWaiting, rules.Skipped: exitSkipped}[only.outcome])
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
	case len(r.results) == 0 && r.warning != "":
		return text + "⚠️ " + r.warning
	case len(r.results) == 0 && r.woken:
		return text + "This event is about no pull request with the ready label."
	case len(r.results) == 0:
		return text + "No open pull request has the ready label."
	}
	var rows [][]string
	icons := map[rules.Outcome]string{rules.Waiting: "⏳", rules.Held: "🛑", rules.Skipped: "➖", failed: "❌"}
	for _, result := range r.results {
		rows = append(rows, []string{
			fmt.Sprintf("#%d %s", result.number, markdown.Code(rules.Shorten(result.title))),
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
	if r.verdict.Skip != "" {
		parts = append(parts, r.verdict.Skip+".")
	}
	for _, gate := range rules.Gates() {
		if reasons := sentences(r.verdict.At(gate).Causes); reasons != "" {
			parts = append(parts, fmt.Sprintf("[%s] %s", gate, reasons))
		}
	}
	if by := approvedBy(r.verdict); by != "" {
		parts = append(parts, strings.TrimSpace(by))
	}
	if note := r.verdict.NoteOnCI(); note != "" {
		parts = append(parts, note)
	}
	if r.err != nil {
		parts = append(parts, markdown.Code(r.err.Error()))
	}
	return strings.Join(parts, " ")
}

// Gates is what the gates, and the checks of the pull request itself, said of one pull request.
// When it was not judged there are none, and whyNot says why, in Markdown.
func (r Report) Gates(number int) (results []rules.Result, whyNot string) {
	for _, result := range r.results {
		switch {
		case result.number != number:
		case result.outcome == failed || result.outcome == rules.Skipped || result.note != "" || result.delayed:
			return nil, result.why()
		default:
			return result.verdict.Results(), ""
		}
	}
	return nil, "The sweep did not look at it."
}
