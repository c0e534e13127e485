package deliver

import (
	"context"
	"errors"
	"slices"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// A round for failed CI may find nothing to mend, since a test can be flaky. So it spares the ready label until it has a reason
// to take it off, and the failure holds the merge meanwhile. A label that was taken off and put again would lose what the gates
// have tied to it, such as the approvals that count for an updated branch.

// labelCountsForTip is false for a label that was put on an earlier commit, unless the sweep has updated the branch since.
func (d *delivery) labelCountsForTip(ctx context.Context) bool {
	if ready := d.pull.isReady(); ready || !d.pull.hasReadyLabel() {
		return ready
	}
	facts, unread := d.pull.readFacts(ctx)
	history, unknown := d.Branches.History(ctx, d.work)
	if err := errors.Join(unread, unknown); err != nil {
		d.Log.WarnOf(err)
		return false
	}
	standing := d.pull.standing(facts)
	madeTheTip := func(update state.Found[state.Update]) bool {
		return update.State.LabelEvent == standing.Label.ID && len(history) > 1 && update.State.From == history[len(history)-2].SHA
	}
	updated := slices.ContainsFunc(state.UpdatesIn(d.Self, facts.Comments), madeTheTip)
	return standing.LabelTrusted && (standing.LabelHead == d.work.Tip || updated)
}

// withdrawLabel takes the ready label off. If it was spared, that also takes the pull request out of the merge queue.
func (d *delivery) withdrawLabel(ctx context.Context) error {
	if !d.spared {
		return d.pull.withdrawReady(ctx)
	}
	d.spared = false
	return d.pull.withdraw(ctx)
}

// settleSparedLabel takes the label off after all, if the worker found fault with the commit or a person has acted.
func (d *delivery) settleSparedLabel(ctx context.Context, ended error) error {
	if !d.spared {
		return nil
	}
	if err := d.pull.stillWanted(ctx); err != nil {
		return err
	}
	vetoed, err := d.pull.peoplesVeto(ctx)
	_, foundFault := errors.AsType[*report.Error](ended) // A model that fails or meets a limit has said nothing of the commit.
	if vetoed != nil || foundFault || d.work.Pull.Head.SHA != d.work.Tip || d.Stop.Check(ctx) != nil {
		return errors.Join(err, d.withdrawLabel(ctx))
	}
	if err == nil && d.pull.hasReadyLabel() {
		d.Record.Note("The commit is the same, so it keeps the ready label. The merge gates hold it until CI passes.")
	}
	return err
}

// rerunFailedJobs happens once for a commit, as its round does. A run of an older commit could cancel the newer one's.
func (d *delivery) rerunFailedJobs(ctx context.Context, retitled bool) {
	if len(d.FailedRuns) == 0 || d.work.Pull.Head.SHA != d.work.Tip || d.Stop.Check(ctx) != nil {
		return
	}
	var failures error
	for _, run := range d.FailedRuns {
		failures = errors.Join(failures, d.GitHub.RerunFailedJobs(ctx, run))
	}
	why := map[bool]string{false: "A test may be flaky", true: "The title has changed"}[retitled]
	if failures != nil {
		d.Record.Note(why + ", so re-run the failed jobs yourself. The action " + markdown.Line(failures.Error()) + ".")
		return
	}
	d.Record.Note(why + ", so the failed jobs are running again. If they fail again, no further round follows.")
}
