package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	resolveTask = "Resolve the CONFLICTS of a merge, and change nothing else. HEAD is the merge as git left it, markers and all: " +
		"HEAD^1 is this branch and HEAD^2 is its base. Keep what both sides meant, and remove every marker. Where one side deleted " +
		"or moved a file, decide whether it stays, and carry the other side's edit to where it belongs. " +
		"The other passages say what the branch is for. In your summary, say how you settled each conflict."
	byHand outcome.Hint = "Merge the base into the branch yourself."
)

// Resolver merges the base into a pull request's branch.
type Resolver struct {
	Pipeline
	// About is what the workers are told of the branch. A clean merge never asks.
	About func(context.Context) ([]prompt.Passage, error)
}

// merged is what one command's merge came to.
type merged struct {
	pushed     bool
	byWorker   bool
	made       crew.Attempt
	checked    string
	resolution string // the tree, if the worker changed anything
}

// owes is what is owed to the merge, given what was owed to the commit before it. What a worker wrote needs a review.
func (m merged) owes(before state.Checkpoint) *state.Checkpoint {
	if m.byWorker {
		return &state.Checkpoint{Merging: true, Checked: m.checked}
	}
	return &before
}

// Resolve leaves the pull request as ready as it found it, and never more so.
func (r Resolver) Resolve(ctx context.Context, w *branch.Work) (outcome.Outcome, error) {
	if err := r.noteClosedIssue(ctx, w); err != nil {
		return outcome.Outcome{}, err
	}
	for moves := 0; ; moves++ {
		owed := r.owedTo(ctx, w)
		decided := owed == nil && r.Pull.IsOurs(w) && r.Pull.WasDecided(ctx, w)
		done, err := r.mergeAndPush(ctx, w, owed)
		if err == nil {
			return r.conclude(ctx, w, done, owed, decided)
		}
		if moves < maxMoves {
			err = r.follow(ctx, w, err)
		}
		if done.resolution != "" && err != nil {
			err = r.Pusher.Keep(ctx, w.Base, done.resolution, err)
		} else if done.resolution != "" {
			r.Record.Note("Someone pushed during the run, so the merge was made again. " +
				outcome.Of(r.Pusher.Keep(ctx, w.Base, done.resolution, errLeftOut)).Detail)
		}
		if err != nil {
			return outcome.Outcome{}, err
		}
	}
}

// owedTo is nil unless the tip is ready, or was until a /resolve that did not get to its end.
func (r Resolver) owedTo(ctx context.Context, w *branch.Work) *state.Checkpoint {
	if r.Pull.IsReady(w) || r.Pull.AwaitsLabel(ctx, w) {
		return &state.Checkpoint{Merging: true, Reviewed: true}
	}
	for reached := r.Record.Facts().Checkpoint; reached != nil; reached = reached.IfPushed {
		if reached.Merging && reached.Head == w.Tip {
			owed := *reached
			owed.IfPushed = nil
			return &owed
		}
	}
	return nil
}

func (r Resolver) mergeAndPush(ctx context.Context, w *branch.Work, owed *state.Checkpoint) (done merged, err error) {
	merge, err := store.TryMerge(ctx, r.Pusher.Store, w.Tip, w.Base)
	switch {
	case err != nil || merge.Tree == "":
		return done, err
	case len(merge.ForAPerson) > 0:
		return done, &outcome.Error{
			Cause: errors.New("only a person can resolve a conflict in a workflow, a binary file, a link or a submodule"),
			Kind:  outcome.NeedsPerson, Detail: "Nothing was pushed. The files: " + crew.ListPaths(merge.ForAPerson) + ".", Next: byHand,
		}
	}
	if err := r.Pusher.Signing.Check(ctx, w); err != nil {
		return done, err
	}
	tree := merge.Tree
	done.made.Outcome, done.byWorker = "done", !merge.IsClean()
	if done.byWorker {
		tree, err = r.resolveConflicts(ctx, w, merge, &done)
	}
	if err == nil {
		err = r.pushMerge(ctx, w, tree, done, owed)
	}
	if tree != merge.Tree {
		done.resolution = tree
	}
	done.pushed = err == nil
	return done, err
}

// resolveConflicts returns the worker's tree, also with the error that says why it must not be pushed.
// Half a resolution is never pushed: git would take every conflict for settled.
func (r Resolver) resolveConflicts(ctx context.Context, w *branch.Work, merge store.Merge, done *merged) (tree string, err error) {
	about, err := r.About(ctx)
	if err := errors.Join(err, r.Pusher.CouldPush(ctx, w)); err != nil {
		return "", err
	}
	session, err := r.sessionIn(ctx, w, merge)
	if err != nil {
		return "", err
	}
	defer session.Close()
	brief := prompt.Brief{Passages: about, AlsoAs: "resolve"}.With(resolveTask, prompt.Code("CONFLICTS", strings.Join(merge.Conflicts, "\n")))
	done.made, err = r.develop(ctx, session, brief)
	for tries := 1; err == nil; tries++ {
		if tree, err = r.publishable(ctx, session, &done.made); err != nil {
			break
		}
		done.checked = session.Checked()
		left, err := merge.Unresolved(ctx, tree)
		switch {
		case err != nil || done.made.CutShort != nil:
			return tree, cmp.Or(done.made.CutShort, err)
		case done.made.WantsPerson():
			return tree, outcome.Question(markdown.Paragraphs(markdown.Quote(done.made.Summary), "Nothing was pushed."))
		case len(left) == 0:
			return tree, nil
		case tries == 2 || !done.made.Finished():
			return tree, &outcome.Error{
				Cause: errors.New("the worker left conflict markers, so nothing was pushed"), Detail: "They are in " + crew.ListPaths(left) + ".",
				Next: "Say how to settle them after {resolve}, or merge the base into the branch yourself.",
			}
		}
		again := brief.With("Your work is in your clone already, but the files in UNRESOLVED still show a conflict.",
			prompt.Code("UNRESOLVED", strings.Join(left, "\n")))
		if done.made, err = session.Continue(ctx, again, done.made.Account); err != nil {
			return tree, err
		}
	}
	return "", err
}

// sessionIn starts from a commit that only this clone has, so the worker's patch holds nothing of the base's.
func (r Resolver) sessionIn(ctx context.Context, w *branch.Work, merge store.Merge) (_ *crew.Session, err error) {
	launcher := r.Developer.Launcher
	launcher.Clone.Loan(launcher.Working, w.Trusted, w.Tip, w.Trusted) // The history comes from GitHub, which knows only the tip.
	start := *w
	start.Tip, err = r.Pusher.Store.Commit(ctx, store.Change{Parent: w.Tip, Base: w.Base, Tree: merge.Tree, Message: "The merge so far"})
	return r.Developer.At(&start), err
}

// pushMerge takes the label off only now: until the push, it covers the commit that it was put on.
func (r Resolver) pushMerge(ctx context.Context, w *branch.Work, tree string, done merged, owed *state.Checkpoint) error {
	if err := r.Pull.StillWanted(ctx, w); err != nil {
		return err
	}
	if owed != nil {
		r.reach(w, *owed)
	}
	if err := r.Pull.TakeOver(ctx, w); err != nil {
		return err
	}
	done.made.Title = fmt.Sprintf("Merge %s into %s", w.Target, w.Branch)
	sent, err := r.Pusher.PushMerge(ctx, w, tree, done.made.Message(""))
	if err != nil && sent != "" && owed != nil && done.made.Finished() {
		inDoubt := *owed
		inDoubt.IfPushed = done.owes(*owed)
		inDoubt.IfPushed.Head = sent
		r.reach(w, inDoubt)
	}
	return err
}

func (r Resolver) conclude(
	ctx context.Context, w *branch.Work, done merged, owed *state.Checkpoint, decided bool,
) (outcome.Outcome, error) {
	result := outcome.Outcome{Kind: outcome.Done, Headline: fmt.Sprintf("merged %s in, as %.12s.", markdown.Code(w.Target), w.Tip)}
	switch {
	case !done.pushed && (owed == nil || r.Pull.IsReady(w)):
		return outcome.Outcome{Kind: outcome.NoChange, Headline: "the branch is up to date with " + markdown.Code(w.Target) + "."}, nil
	case !done.pushed:
		result.Headline = "the branch is up to date with " + markdown.Code(w.Target) + "."
	case done.byWorker:
		r.Record.Note(markdown.Paragraphs(fmt.Sprintf("A worker resolved the conflicts in %.12s:", w.Tip), markdown.Quote(done.made.Summary)))
		r.describeChecks(ctx, w, done.checked, done.made.LeftOut)
		if owed != nil {
			owed = done.owes(*owed)
		}
	default:
		r.describeHolds(ctx, w)
	}
	r.Record.Reached(nil)
	switch {
	case done.pushed && !done.made.Finished():
		return outcome.Outcome{}, r.whyUnfinished(ctx, w, done.made)
	case owed != nil && !owed.Reviewed:
		return r.reviewResolution(ctx, w, *owed)
	case owed != nil:
		r.reach(w, *owed)
		result.Detail = r.Requester.StartCI(ctx, w)
		return r.readyAgain(ctx, w, result)
	case decided: // So that no later command takes the merge for work that still awaits its review.
		r.Log.WarnOf(r.Pull.Finish(ctx, w, true, false))
	}
	result.Detail = r.Requester.StartCI(ctx, w)
	return result, nil
}

// reviewResolution treats what a worker wrote in a merge like any other code of a worker's.
func (r Resolver) reviewResolution(ctx context.Context, w *branch.Work, at state.Checkpoint) (outcome.Outcome, error) {
	r.reach(w, at)
	about, err := r.About(ctx)
	if err != nil {
		return outcome.Outcome{}, err
	}
	session := r.Developer.At(w)
	defer session.Close()
	return r.reviewAndRelease(ctx, w, session, at, about)
}

// readyAgain needs no review, since git alone has joined reviewed work with the base.
func (r Resolver) readyAgain(ctx context.Context, w *branch.Work, result outcome.Outcome) (outcome.Outcome, error) {
	history, err := r.Branches.History(ctx, w)
	if err = cmp.Or(err, r.Stopped(ctx)); err == nil {
		err = r.Pull.Finish(ctx, w, false, history.IsOnlyOurs(w.Issue))
	}
	if err != nil {
		return outcome.Outcome{}, err
	}
	tip, err := r.Tips.BranchTip(ctx, w.Branch)
	if err := cmp.Or(err, r.Pull.StillWanted(ctx, w)); err != nil {
		return outcome.Outcome{}, err
	}
	veto := &pushedMeanwhile
	if tip == w.Tip {
		if veto, err = r.Pull.MarkReady(ctx, w); err != nil {
			return outcome.Outcome{}, err
		}
	}
	r.Record.Reached(nil)
	if veto != nil {
		result.Kind, result.Next = outcome.NeedsPerson, veto.Lift
		result.Headline += fmt.Sprintf(" #%d is not marked ready: %s.", w.Pull.Number, veto.Act)
	} else {
		result.Headline += fmt.Sprintf(" #%d is marked ready again.", w.Pull.Number)
		result = r.Foresight.callForApproval(ctx, w, result)
	}
	return result, nil
}
