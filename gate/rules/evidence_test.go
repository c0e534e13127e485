package rules

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/state"
)

// Each row is judged as it is, after a plain approval, and with the gate off.
func TestEvidence(t *testing.T) {
	with := func(gaps ...state.Gap) *state.Evidence {
		return &state.Evidence{Head: head, Target: "main", Gaps: gaps}
	}
	of := func(kind state.GapKind) *state.Evidence { return with(state.Gap{Kind: kind}) }
	meant := func(record *state.Evidence) *state.Evidence { record.Meant = "Totals round up now."; return record }
	for name, c := range map[string]struct {
		record *state.Evidence
		reason string // empty if it passes
	}{
		"no record":        {nil, ""},
		"no gap":           {with(), ""},
		"meant, no gap":    {meant(with()), ""},
		"another commit":   {&state.Evidence{Head: other, Target: "main"}, "another commit"},
		"another base":     {&state.Evidence{Head: head, Target: "next"}, "another base"},
		"an empty record":  {&state.Evidence{}, "another commit"},
		"broken":           {with(state.Gap{Kind: state.Broken, About: []string{"TestA", "@all"}, More: 5}), "(7 in all): `TestA`, `@all`."},
		"broken, as meant": {meant(of(state.Broken)), "meant: `Totals round up now.`"},
		"not shown":        {of(state.NotShown), "No test fails without the change"},
		"no tests":         {of(state.NoTests), "no test to run"},
		"edits tests":      {of(state.EditsTests), "edits existing tests"},
		"incomparable":     {of(state.Incomparable), "could not be compared"},
		"flaky":            {of(state.Flaky), "flaky"},
		"unfinished":       {of(state.Unfinished), "to their end"},
		"a later kind":     {of("new"), "leave a doubt"},
	} {
		t.Run(name, func(t *testing.T) {
			j := candidate()
			j.Pull.Body = state.PullMarker.Stamp(state.Pull{Issue: 1, ReadyHead: head, Evidence: c.record}, "")
			if got := j.verdict(); got.Outcome() != Passed {
				t.Errorf("with the gate off: %v", got.Reasons())
			}
			j.Merge.Evidence = true
			want, exitCode := Held, 17
			if c.reason == "" {
				want, exitCode = Passed, 0
			}
			got := j.verdict()
			if got.Outcome() != want || got.ExitCode() != exitCode || !strings.Contains(strings.Join(got.Reasons(), " "), c.reason) {
				t.Errorf("%s with exit code %d: %v", got.Outcome(), got.ExitCode(), got.Reasons())
			}
			j.say(tri, "/approve "+head)
			if got := j.verdict(); got.Outcome() != want {
				t.Errorf("after a triager's approval: %s", got.Outcome())
			}
			j.say(mia, "/approve "+head)
			if got := j.verdict(); got.Outcome() != Passed {
				t.Errorf("after an approval: %v", got.Reasons())
			}
		})
	}
}
