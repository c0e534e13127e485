package rules

import (
	"cmp"
	"fmt"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

var gapReasons = map[state.GapKind]string{
	state.Failing:      "Tests fail on this commit, and not on the base",
	state.Broken:       "Old tests had to change: unedited, they fail on the new code",
	state.NotShown:     "No test fails without the change",
	state.NoTests:      "It changes source, and there is no test to run",
	state.EditsTests:   "It edits existing tests, and no source",
	state.Empty:        "It changes nothing",
	state.Incomparable: "A check fails on the base too, and the two runs could not be compared test by test",
	state.Flaky:        "Tests are flaky: they both passed and failed on the same files",
	state.Unfinished:   "The tests could not be run to their end",
}

// evidenceApplies leaves a pull request that never had a record, such as a person's, to the other gates.
func (j inquiry) evidenceApplies() bool {
	return j.Merge.Evidence &&
		(j.standing.Record.Evidence != nil || cmp.Or(state.OverviewIn(j.Self, j.Comments).Review, &state.Review{}).Tested)
}

// judgeEvidence takes a record only for the change that it was made of. Like an approval, it outlasts the sweep's own update.
func (j inquiry) judgeEvidence() []Cause {
	if j.standing.Record.Evidence == nil {
		return []Cause{{
			Release: ByApproval, Reason: "The description has lost its record of the tests",
			Remedy: "Restore the description's first two lines from its edit history.",
		}}
	}
	record := *j.standing.Record.Evidence
	fix, again := markdown.Code(j.Grammar.Spell(command.Fix)), markdown.Code(j.Grammar.Spell(command.Resolve))+" runs the tests again."
	if !j.countsForHead(record.Head) || record.Target != j.Pull.Base.Branch {
		return []Cause{{Release: ByApproval, Reason: "The tests were run for another commit, or for another base", Remedy: again}}
	}
	remedies := map[state.GapKind]string{
		state.Failing:  fix + " works on the tests that fail.",
		state.NotShown: fix + " can ask for a test that fails without the change.",
		state.NoTests:  "For later changes, name the command that runs the tests in `checks.commands`.",
		state.Flaky:    again, state.Unfinished: again,
	}
	causes := Gaps(record)
	for i, gap := range record.Gaps {
		causes[i].Remedy = remedies[gap.Kind]
	}
	meant := Cause{Release: ByApproval, Reason: "The developer says that this is meant", Items: []string{record.Meant}}
	return append(causes, meant.when(len(causes) > 0 && record.Meant != "")...)
}

// Gaps has a cause for each gap in a record, even for a kind that only a later release knows.
func Gaps(record state.Evidence) (causes []Cause) {
	for _, gap := range record.Gaps {
		reason := cmp.Or(gapReasons[gap.Kind], "The tests leave a doubt, which the description gives")
		if gap.More > 0 {
			reason += fmt.Sprintf(" (%d in all)", len(gap.About)+gap.More)
		}
		causes = append(causes, Cause{Release: ByApproval, Reason: reason, Items: gap.About})
	}
	return causes
}

// AddEvidence completes the verdict of JudgeChange, for a description that gives the gaps already.
func (v *Verdict) AddEvidence(record state.Evidence) {
	v.add(EvidenceGate, Cause{Release: ByApproval, Reason: "The evidence above has a gap"}.when(len(record.Gaps) > 0))
}
