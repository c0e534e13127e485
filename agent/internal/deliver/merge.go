package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	resolveTask = "Resolve the CONFLICTS of a merge, and change nothing else. HEAD is the merge as git left it, markers and all: " +
		"HEAD^1 is this branch and HEAD^2 is its base. Keep what both sides meant, and remove every marker. Where one side deleted " +
		"or moved a file, decide whether it stays, and carry the other side's edit to where it belongs. " +
		"The other passages say what the branch is for. In your summary, say how you settled each conflict."
	byHand report.Hint = "Merge the base into the branch yourself."
)

// merged is what one command's merge came to.
type merged struct {
	pushed     bool
	byWorker   bool
	made       role.Attempt
	checked    string
	resolution string // the tree, if the worker changed anything
}

// checkpointAfter is what the merge needs to become ready, given what the commit before it needed. What a worker wrote needs a review.
func (m merged) checkpointAfter(before state.Checkpoint) *state.Checkpoint {
	if m.byWorker {
		return &state.Checkpoint{Merging: true, Checked: m.checked}
	}
	return &before
}

// mergeBase merges the base into the branch. It leaves the pull request as ready as it found it, and never more so.
func (d *delivery) mergeBase(ctx context.Context) (*report.Outcome, error) {
	if err := d.readLinkedIssue(ctx); err != nil {
		return nil, err
	}
	for moves := 0; ; moves++ {
		next := d.checkpointBeforeMerge(ctx)
		decided := next == nil && d.pull.isOurs() && d.pull.labelIsOffOnPurpose(ctx)
		done, err := d.mergeAndPush(ctx, next)
		if err == nil {
			return d.afterMerge(ctx, done, next, decided)
		}
		if moves < maxMoves {
			err = d.follow(ctx, err)
		}
		if done.resolution != "" && err != nil {
			err = d.keepPatch(ctx, d.work.Base, done.resolution, err)
		} else if done.resolution != "" {
			d.Record.Note("Someone pushed during the run, so the merge was made again. " +
				report.Of(d.keepPatch(ctx, d.work.Base, done.resolution, errLeftOut)).Detail)
		}
		if err != nil {
			return nil, err
		}
	}
}

// checkpointBeforeMerge says how the tip gets its ready label back. It is nil unless the tip is ready,
// or was ready until a /resolve that did not finish.
func (d *delivery) checkpointBeforeMerge(ctx context.Context) *state.Checkpoint {
	if d.pull.isReady() || d.pull.awaitsLabel(ctx) {
		return &state.Checkpoint{Merging: true, Reviewed: true}
	}
	for reached := d.pull.Changes.Checkpoint; reached != nil; reached = reached.IfPushed {
		if reached.Merging && reached.Head == d.work.Tip {
			next := *reached
			next.IfPushed = nil
			return &next
		}
	}
	return nil
}

func (d *delivery) mergeAndPush(ctx context.Context, next *state.Checkpoint) (done merged, err error) {
	merge, err := d.Clone.TryMerge(ctx, d.work.Tip, d.work.Base)
	switch {
	case err != nil || merge.Tree == "":
		return done, err
	case len(merge.ForAPerson) > 0:
		return done, &report.Error{
			Cause: errors.New("only a person can resolve a conflict in a workflow, a binary file, a link or a submodule"),
			Kind:  report.NeedsPerson, Detail: "Nothing was pushed. The files: " + report.List(merge.ForAPerson) + ".", Next: byHand,
		}
	}
	if err := d.Signing.Check(ctx, d.work); err != nil {
		return done, err
	}
	tree := merge.Tree
	done.made.Outcome, done.byWorker = "done", !merge.IsClean()
	if done.byWorker {
		tree, err = d.resolveConflicts(ctx, merge, &done)
	}
	if err == nil {
		err = d.pushMerge(ctx, tree, done, next)
	}
	if tree != merge.Tree {
		done.resolution = tree
	}
	done.pushed = err == nil
	return done, err
}

// resolveConflicts returns the worker's tree, also with the error that says why it must not be pushed.
// Half a resolution is never pushed: git would take every conflict for settled.
func (d *delivery) resolveConflicts(ctx context.Context, merge store.Merge, done *merged) (tree string, err error) {
	d.job.About, err = d.Sources.CommandOn(ctx, d.work.Issue)
	if err := errors.Join(err, d.couldPush(ctx)); err != nil {
		return "", err
	}
	session, err := d.sessionIn(ctx, merge)
	if err != nil {
		return "", err
	}
	defer session.Close()
	brief := prompt.Brief{Passages: d.job.About, AlsoAs: "resolve"}.With(resolveTask,
		prompt.Code("CONFLICTS", strings.Join(merge.Conflicts, "\n")))
	done.made, err = d.develop(ctx, session, brief)
	for tries := 1; err == nil; tries++ {
		if tree, err = d.publishable(ctx, session, &done.made); err != nil {
			break
		}
		done.checked = session.Checked()
		left, err := merge.Unresolved(ctx, tree)
		switch {
		case err != nil || done.made.Interrupted != nil:
			return tree, cmp.Or(done.made.Interrupted, err)
		case done.made.AsksForPerson():
			return tree, report.Question(markdown.Paragraphs(markdown.Quote(done.made.Summary), "Nothing was pushed."))
		case len(left) == 0:
			return tree, nil
		case tries == 2 || !done.made.Finished():
			return tree, &report.Error{
				Cause: errors.New("the worker left conflict markers, so nothing was pushed"), Detail: "They are in " + report.List(left) + ".",
				Next: "Say how to settle them after {resolve}, or merge the base into the branch yourself.",
			}
		}
		again := brief.With("Your work is in your clone already, but the files in UNRESOLVED still show a conflict.",
			prompt.Code("UNRESOLVED", strings.Join(left, "\n")))
		if done.made, err = session.Continue(ctx, again, done.made.Answer); err != nil {
			return tree, err
		}
	}
	return "", err
}

// sessionIn starts from a commit that only this clone has, so the worker's patch holds nothing of the base's.
func (d *delivery) sessionIn(ctx context.Context, merge store.Merge) (_ *role.Session, err error) {
	launcher := d.Developer.Launcher
	launcher.Alternates.Fetch(launcher.Working, d.work.Trusted, d.work.Tip,
		d.work.Trusted) // GitHub has no history for the commit that is made below.
	start := *d.work
	start.Tip, err = d.Clone.Commit(ctx, store.Change{Parent: d.work.Tip, Base: d.work.Base, Tree: merge.Tree, Message: "The merge so far"})
	return d.Developer.At(&start), err
}

// pushMerge takes the label off only now: until the push, it covers the commit that it was put on.
func (d *delivery) pushMerge(ctx context.Context, tree string, done merged, next *state.Checkpoint) error {
	if err := d.pull.stillWanted(ctx); err != nil {
		return err
	}
	if next != nil {
		d.saveCheckpoint(*next)
	}
	if err := d.pull.takeOver(ctx); err != nil {
		return err
	}
	done.made.Title = fmt.Sprintf("Merge %s into %s", d.work.Target, d.work.Branch)
	sent, err := d.push(ctx, store.Change{Base: d.work.Base, Tree: tree, Message: commitMessage(d.work, done.made, "")})
	if err != nil && sent != "" && next != nil && done.made.Finished() {
		inDoubt := *next
		inDoubt.IfPushed = done.checkpointAfter(*next)
		inDoubt.IfPushed.Head = sent
		d.saveCheckpoint(inDoubt)
	}
	return err
}

// afterMerge sends a resolution that a worker wrote on to the review, like any other code of a worker's.
func (d *delivery) afterMerge(ctx context.Context, done merged, next *state.Checkpoint, decided bool) (_ *report.Outcome, err error) {
	result := &report.Outcome{Kind: report.Done, Headline: fmt.Sprintf("merged %s in, as %.12s.", markdown.Code(d.work.Target), d.work.Tip)}
	switch {
	case !done.pushed && (next == nil || d.pull.isReady()):
		result.Headline = "the branch is up to date with " + markdown.Code(d.work.Target) + "."
		if result.Detail, err = d.renewEvidence(ctx); result.Detail == "" {
			result.Kind = report.NoChange
		}
		return result, err
	case !done.pushed:
		result.Headline = "the branch is up to date with " + markdown.Code(d.work.Target) + "."
	case done.byWorker:
		d.Record.Note(markdown.Paragraphs(fmt.Sprintf("A worker resolved the conflicts in %.12s:", d.work.Tip),
			markdown.Quote(done.made.Summary)))
		d.describeChecks(ctx, done.checked, done.made.LeftOut)
		if next != nil {
			next = done.checkpointAfter(*next)
		}
	case next == nil || !next.Reviewed:
		d.describeHolds(ctx)
	}
	d.pull.Changes.Checkpoint = nil
	switch {
	case done.pushed && !done.made.Finished():
		return nil, d.whyUnfinished(ctx, done.made)
	case next != nil && !next.Reviewed:
		d.saveCheckpoint(*next)
		d.job.About, err = d.Sources.CommandOn(ctx, d.work.Issue)
		return nil, err
	case next != nil:
		d.saveCheckpoint(*next)
		result.Detail = strings.TrimPrefix(d.startCI(ctx), ciDoesNotStart) // That stands under the review already.
		return d.readyAgain(ctx, *result)
	case decided: // Otherwise a later command would take the merge for work that still awaits its review.
		d.Log.WarnOf(d.pull.recordTip(ctx, true, false))
	}
	started := d.startCI(ctx)
	shown, err := d.renewEvidence(ctx)
	result.Detail = markdown.Paragraphs(shown, started)
	return result, err
}

// readyAgain needs no review, since git alone has joined reviewed work with the base. The tests may still tell another story.
func (d *delivery) readyAgain(ctx context.Context, result report.Outcome) (*report.Outcome, error) {
	if _, err := d.runTests(ctx, false, ""); err != nil {
		return nil, err
	}
	d.describeHolds(ctx)
	history, err := d.Branches.History(ctx, d.work)
	if err != nil {
		return nil, err
	}
	vetoed, err := d.markReady(ctx, history, nil)
	if err != nil {
		return nil, err
	}
	d.pull.Changes.Checkpoint = nil
	if vetoed != nil {
		result.Kind, result.Next = report.NeedsPerson, vetoed.next
		result.Headline += fmt.Sprintf(" #%d is not marked ready: %s.", d.work.Pull.Number, vetoed.why)
		return &result, nil
	}
	result.Headline += fmt.Sprintf(" #%d is marked ready again.", d.work.Pull.Number)
	return new(d.sayWhoMerges(ctx, result)), nil
}
