package rules

import (
	"cmp"
	"fmt"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

var gapReasons = map[state.GapKind]string{
	state.Broken:       "Tests that passed before fail on the new code, when they are run unedited",
	state.NotShown:     "No test fails without the change",
	state.NoTests:      "It changes source, and there is no test to run",
	state.EditsTests:   "It edits existing tests, and no source",
	state.Incomparable: "A check fails on the base too, and the two runs could not be compared test by test",
	state.Flaky:        "Tests are flaky: they both passed and failed on the same files",
	state.Unfinished:   "The tests could not be run to their end",
}

// evidenceApplies leaves a pull request that never had a record, such as a person's, to the other gates.
func (j inquiry) evidenceApplies() bool { return j.Merge.Evidence && j.standing.Record.Evidence != nil }

// judgeEvidence takes a record only for the change that it was made of. Like an approval, it outlasts the sweep's own update.
func (j inquiry) judgeEvidence() []Cause {
	record := *j.standing.Record.Evidence
	again := markdown.Code(j.Grammar.Spell(command.Resolve)) + " runs the tests again."
	if !j.countsForHead(record.Head) || record.Target != j.Pull.Base.Branch {
		return []Cause{{Release: ByApproval, Reason: "The tests were run for another commit, or for another base", Remedy: again}}
	}
	return gapsHold(record, map[state.GapKind]string{
		state.NotShown: markdown.Code(j.Grammar.Spell(command.Fix)) + " can ask for a test that fails without the change.",
		state.NoTests:  "For later changes, name the command that runs the tests in `checks.commands`.",
		state.Flaky:    again, state.Unfinished: again,
	})
}

// gapsHold also holds for a kind of gap that only a later release knows.
func gapsHold(record state.Evidence, remedies map[state.GapKind]string) (causes []Cause) {
	for _, gap := range record.Gaps {
		reason := cmp.Or(gapReasons[gap.Kind], "The tests leave a doubt, which the description gives")
		if gap.More > 0 {
			reason += fmt.Sprintf(" (%d in all)", len(gap.About)+gap.More)
		}
		causes = append(causes, Cause{Release: ByApproval, Reason: reason, Items: gap.About, Remedy: remedies[gap.Kind]})
	}
	if len(causes) > 0 && record.Meant != "" {
		causes = append(causes, Cause{Release: ByApproval, Reason: "The developer says that this is meant", Items: []string{record.Meant}})
	}
	return causes
}

// AddEvidence adds what the evidence gate makes of a record to the verdict of JudgeChange.
func (v *Verdict) AddEvidence(record state.Evidence) { v.add(EvidenceGate, gapsHold(record, nil)) }
