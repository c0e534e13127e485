package deliver

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/org/autoducks-action/agent/internal/evidence"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	mendTask = "This branch implements the issue below. Its tests were run in three more ways, and EVIDENCE has a gap, " +
		"so the change will wait for a person. If an old test fails because of a fault, mend the source and put the test back. " +
		"If no test fails without the change, add one that does. If the issue means behaviour to change, or no test can show the change, " +
		"leave the work as it is and say why in `meant`. In your summary, say only what you changed this time."
	maxMeantBytes = 600
)

// hasEvidence reports whether this command has run the tests for the branch's tip.
func (d *delivery) hasEvidence() bool {
	return d.pull.evidence != nil && d.pull.evidence.Head == d.work.Tip
}

// prove finds what the tests show of the tip. Once in a command, the developer gets a round at a gap that it can mend.
func (d *delivery) prove(ctx context.Context) error {
	if d.hasEvidence() {
		return nil
	}
	found, err := d.runTests(ctx, !d.mended, "")
	if err != nil || d.mended || !found.Mendable() {
		return err
	}
	d.mended = true
	brief := prompt.Brief{Passages: d.job.About}.With(mendTask, prompt.Code("EVIDENCE", d.shown), role.Failures("OLD_TESTS", found.OldTests))
	made, pushed, err := d.developAndPush(ctx, brief)
	if pushed {
		d.describeChange(ctx, made)
	} else if errors.Is(err, role.ErrKeptForReview) { // The work is finished, and the gates will hold it for its gap.
		return nil
	}
	if err := cmp.Or(err, d.whyUnfinished(ctx, made)); err != nil {
		return err
	}
	_, err = d.runTests(ctx, false, markdown.Cut(made.Meant, maxMeantBytes))
	return err
}

// runTests makes the evidence for the tip, which the next edit of the pull request stores.
func (d *delivery) runTests(ctx context.Context, mayMend bool, meant string) (evidence.Report, error) {
	if !d.Config.Merge.Evidence {
		return evidence.Report{}, nil
	}
	change, err := d.Branches.Change(ctx, d.work)
	if err != nil {
		return evidence.Report{}, err
	}
	earlier := cmp.Or(d.pull.record().Evidence, &state.Evidence{})
	found, err := d.developer().Prove(*d.work, d.Config, change, mayMend)
	if err != nil {
		return found, err
	}
	// The developer's word holds for the same gaps after a review or a merge of the base, but not for another command's work.
	if found.Target = d.work.Target; (d.mended || d.job.Merge) && reflect.DeepEqual(found.Gaps, earlier.Gaps) {
		found.Meant = earlier.Meant
	}
	if len(found.Gaps) > 0 {
		found.Meant = cmp.Or(meant, found.Meant)
	}
	d.pull.evidence, d.shown = &found.Evidence, found.Text()
	if len(found.Gaps) > 0 { // If the run ends here and a person puts the label, the gates still know.
		d.describeHolds(ctx)
	}
	return found, nil
}

// renewEvidence is for a /resolve that marks nothing ready. It replaces a record that is for another commit, or that may be bad luck.
// It returns what to tell people, or "" if there was nothing to renew.
func (d *delivery) renewEvidence(ctx context.Context) (string, error) {
	record := d.pull.record().Evidence
	if record == nil || !d.Config.Merge.Evidence {
		return "", nil
	}
	unlucky := slices.ContainsFunc(record.Gaps, func(gap state.Gap) bool {
		return gap.Kind == state.Flaky || gap.Kind == state.Unfinished || gap.Kind == state.Failing
	})
	if record.Head == d.work.Tip && record.Target == d.work.Target && !unlucky {
		return "", nil
	}
	if _, err := d.runTests(ctx, false, ""); err != nil {
		return "", err
	}
	return d.shown, d.pull.edit(ctx, func(_ *state.Pull, text string) string { return d.withVerdicts(ctx, text) })
}
