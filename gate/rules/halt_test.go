package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
)

// lineOf reads commits, oldest first. Each is the digit of its pull request, and a sign for each of two checks.
// They are outside services' checks, or else the jobs of one workflow.
func lineOf(text, workflow string) (line Line) {
	progress := map[rune]ci.Progress{'+': ci.Succeeded, 'x': ci.Failed, '?': ci.Unfinished, 'c': ci.Failed, 's': ci.Skipped}
	for _, signs := range slices.Backward(strings.Fields(text)) {
		commit := BaseCommit{github.Push{Pull: int(signs[0] - '0')}, ci.Judgement{Checks: map[ci.Progress][]ci.Check{}}}
		for i, sign := range signs[1:] {
			if state, ran := progress[sign]; ran {
				check := ci.Check{Workflow: workflow, Name: fmt.Sprint("check", i), State: map[rune]string{'c': "cancelled"}[sign]}
				commit.CI.Checks[state] = append(commit.CI.Checks[state], check)
			}
		}
		line = append(line, func() BaseCommit { return commit })
	}
	return line
}

func TestHaltAt(t *testing.T) {
	for workflow, cases := range map[string]map[string]struct{ line, want string }{
		"": {
			"green":                          {"0+ 1+", ""},
			"broken by a merge":              {"0+ 1x", "1 alone"},
			"broken by a push":               {"1+ 0x 2x", ""},
			"red before":                     {"0+ 0x 1x", ""},
			"red before in another check":    {"0++ 0+x 1xx", "1 alone"},
			"red before, and not run since":  {"0++ 0x+ 1.+ 2x+", ""},
			"no result before":               {"0 1x", ""},
			"an untested push before":        {"0+ 0 1x", "1"},
			"not run on the push before":     {"0++ 0+ 1+x", "1"},
			"a check that seldom runs":       {"0+ 1+x", "1"},
			"no result":                      {"0+ 1", ""},
			"still running":                  {"0+ 1?", ""},
			"cancelled":                      {"0+ 1c", ""},
			"one fails while another runs":   {"0++ 1x?", "1 alone"},
			"the second of three":            {"0+ 1+ 2x 3x", "2 alone"},
			"the first has not answered":     {"0+ 1? 2x", "2 running"},
			"the first was cancelled":        {"0+ 1c 2x", "2"},
			"the first passed what fails":    {"0++ 1+? 2x?", "2 alone"},
			"rebased commits":                {"0+ 1 1 1x", "1 alone"},
			"later commits do not repair it": {"0++ 1x+ 0 0.+ 2?+ 0c 0x", "1 alone"},
			"repaired":                       {"0+ 1x 0x 0+ 0", ""},
			"repaired, while another fails":  {"0++ 1x+ 0xx 0+x", ""},
			"repaired, and broken by a push": {"0+ 1x 0+ 0x", ""},
			"repaired, and broken again":     {"0+ 1x 2+ 3x", "3 alone"},
		},
		"CI": {
			"a skip is no repair":            {"0++ 1+x 0+s", "1 alone"},
			"a skip is no pass":              {"0++ 0+x 0+s 1+x", ""},
			"a skip leaves the cause open":   {"0++ 0+s 1+x", "1"},
			"the summary of a red job":       {"0++ 0xx 0s+ 1xx", "1"},
			"a job that runs only to fail":   {"0+s 1xx 0+s", ""},
			"the job is gone":                {"0++ 1+x 0+", ""},
			"the job has not started yet":    {"0++ 1+x 0?", "1 alone"},
			"a new job is no certain result": {"0+ 1+x", "1"},
		},
	} {
		for name, c := range cases {
			var got string
			line := lineOf(c.line, workflow)
			for at := range line {
				if halt := line.HaltAt(at); halt.Pull != 0 {
					got += fmt.Sprint(halt.Pull) + map[bool]string{true: " alone"}[halt.Alone] + map[bool]string{true: " running"}[halt.Running]
				}
			}
			if got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}
