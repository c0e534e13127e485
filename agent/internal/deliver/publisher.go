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
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// maxMoves is how often one change follows a branch that people keep pushing to.
const maxMoves = 3

// Publisher gets a developer's work onto its branch. What people do meanwhile comes first.
type Publisher struct {
	Developer crew.Developer
	Branches  branch.Reader
	Foresight Foresight
	Pusher    branch.Pusher
	Pull      pull.Editor
	Issue     github.Issue // the one that names the branch
	Tips      branch.Tips
}

// begin comes after every other reason to refuse the command, and before any worker.
func (p Publisher) begin(ctx context.Context, w *branch.Work) error {
	if err := p.noteClosedIssue(ctx, w); err != nil {
		return err
	}
	if w.Pull != nil {
		p.Pusher.Record.InPull(w.Pull.Number)
	}
	if err := p.Pusher.CouldPush(ctx, w); err != nil {
		return err
	}
	return p.Pull.TakeOver(ctx, w)
}

// noteClosedIssue lets a command on a pull request go on after its issue was closed, unless that was dropped.
func (p Publisher) noteClosedIssue(ctx context.Context, w *branch.Work) error {
	if p.Issue.IsPull && w.Issue != p.Issue.Number {
		linked, err := issueOf(ctx, p.Pull.GitHub, w)
		if err != nil {
			return err
		}
		if linked.Dropped && p.Pull.IsOurs(w) {
			return outcome.Refuse("Reopen it first.", "#%d is closed as not planned", w.Issue)
		}
		w.IssueClosed = !linked.Open
	}
	return nil
}

// developAndPush publishes whatever the developer has made, finished or not.
// If the branch has moved, it takes the change to the new tip and checks it again.
func (p Publisher) developAndPush(
	ctx context.Context, w *branch.Work, session *crew.Session, brief prompt.Brief,
) (made crew.Attempt, pushed bool, err error) {
	defer func() {
		if err != nil || made.LeftOut != nil && made.LeftOut.AfterChecks {
			session.ForgetChecks()
		}
	}()
	if made, err = p.develop(ctx, session, brief); err != nil {
		return made, false, err
	}
	for moves := 0; ; moves++ {
		fetched := w.Tip
		tree, err := p.publishable(ctx, session, &made)
		if err != nil {
			return made, false, err
		}
		if pushed, err = p.push(ctx, w, tree, &made, nil); err == nil {
			return made, pushed, made.CutShort
		}
		if moves < maxMoves {
			err = p.follow(ctx, w, err)
		}
		if err == nil {
			made, err = p.moveToTip(ctx, w, session, brief, made, fetched, tree)
		}
		if err != nil {
			return made, false, errors.Join(p.Pusher.Keep(ctx, fetched, tree, err), made.CutShort)
		}
	}
}

// moveToTip takes the change from fetched to tree onto the work's new tip. One that conflicts there is made again.
func (p Publisher) moveToTip(
	ctx context.Context, w *branch.Work, session *crew.Session, brief prompt.Brief, made crew.Attempt, fetched, tree string,
) (crew.Attempt, error) {
	start := *w
	moved, err := p.Pusher.Store.Rebase(ctx, fetched, tree, w.Tip)
	if errors.Is(err, store.ErrConflict) && made.Finished() {
		session.Restart(start)
		again, err := p.develop(ctx, session, brief)
		return again, cmp.Or(err, again.CutShort)
	}
	if err == nil {
		start.Tip, err = p.Pusher.Store.Commit(ctx, store.Change{Parent: w.Tip, Tree: moved, Message: "The work so far"})
	}
	if err != nil {
		return made, err
	}
	session.Restart(start)
	made.Patch = nil
	return session.Verify(ctx, brief, made)
}

// push adds the attempt to the branch as one commit, if it has anything new. For a task, even an empty commit is the record of it.
// It looks at the issue and the pull request first: a push would bring back the branch of one that has ended.
func (p Publisher) push(ctx context.Context, w *branch.Work, tree string, made *crew.Attempt, task *github.Issue) (pushed bool, err error) {
	message := made.Message(cmp.Or(task, &p.Issue).Title)
	recordsTask := task != nil && made.Finished()
	if recordsTask {
		message.Trailers = append(message.Trailers, state.TaskTrailer(task.Number))
	}
	current, err := p.Pusher.Store.TreeOf(ctx, w.Tip)
	if nothingNew := current == tree && !recordsTask && (len(message.Trailers) == 0 || !w.Begun()); err != nil || nothingNew {
		return false, err
	}
	if err := p.Pull.StillWanted(ctx, w); err != nil {
		return false, err
	}
	if err := p.Pull.WithdrawReady(ctx, w); err != nil {
		return false, err
	}
	parent := w.Tip
	err = p.Pusher.Push(ctx, w, tree, message)
	unstored, isLFS := errors.AsType[*store.LFSError](err)
	if !isLFS {
		return w.Tip != parent, err
	}
	p.Pusher.Log.WarnOf(err)
	if tree, err = p.leaveOut(ctx, tree, made, unstored.Files, "Git LFS could not store %s"); err != nil {
		return false, err
	}
	made.LeftOut.AfterChecks = true
	return p.push(ctx, w, tree, made, task)
}

// follow brings the work up to date if a push was refused because its branch has moved. Otherwise it returns why the push failed.
func (p Publisher) follow(ctx context.Context, w *branch.Work, refusal error) error {
	if errors.As(refusal, new(*outcome.Error)) {
		return refusal
	}
	tip, err := p.Tips.BranchTip(ctx, w.Branch)
	switch {
	case err != nil || tip == w.Tip || tip == "" && w.IsNew():
		return refusal
	case tip == "":
		return cmp.Or(p.Pull.StillWanted(ctx, w), outcome.Overtaken("{execute} starts again.", "%s was deleted during the run", w.Branch))
	case w.IsNew(): // The name is taken, by another job of ours or by a person.
		now, err := p.Branches.OnIssue(ctx, p.Issue)
		if err == nil {
			*w = *now
		}
		return err
	}
	if err := p.Branches.Clone.FetchCommit(ctx, tip); err != nil {
		return err
	}
	w.Tip = tip
	return nil
}

// open opens the pull request, unless the issue has been closed meanwhile.
func (p Publisher) open(ctx context.Context, w *branch.Work, title, text string, draft bool) error {
	if w.Pull == nil {
		if err := p.Pull.StillWanted(ctx, w); err != nil {
			return outcome.WithDetail(err, "The work is on "+w.Link()+".")
		}
		text = p.Foresight.describe(ctx, w, text)
	}
	return p.Pull.Open(ctx, w, title, text, draft)
}

// describeHolds is for a push that changes nothing else in our description.
func (p Publisher) describeHolds(ctx context.Context, w *branch.Work) {
	if p.Pull.IsOurs(w) {
		p.Pusher.Log.WarnOf(p.Pull.Describe(ctx, w, func(text string) string { return p.Foresight.describe(ctx, w, text) }))
	}
}

// whyUnfinished is nil for an attempt that the work can go on from. A change whose checks fail is left as a draft.
func (p Publisher) whyUnfinished(ctx context.Context, w *branch.Work, made crew.Attempt) error {
	switch {
	case made.CutShort != nil:
		return made.CutShort
	case made.WantsPerson() && w.Begun():
		return outcome.Question(markdown.Paragraphs(markdown.Quote(made.Summary), "The work so far is on "+w.Link()+"."))
	case made.WantsPerson():
		return outcome.Question(markdown.Quote(made.Summary))
	case made.Finished():
		return nil
	}
	if p.Pull.IsOurs(w) {
		p.Pusher.Log.WarnOf(p.Pull.MakeDraft(ctx, w))
	}
	return outcome.Gravest(checksStillFail(w, made.Failing), partWasLeftOut(w, made.LeftOut))
}

func checksStillFail(w *branch.Work, failing []crew.FailedCheck) error {
	if len(failing) == 0 {
		return nil
	}
	var names, outputs []string
	for _, check := range failing {
		names = append(names, check.Name)
		outputs = append(outputs, markdown.Code(check.Name), markdown.Block("text", check.Output))
	}
	return &outcome.Error{
		Cause:  fmt.Errorf("the checks still fail: %s", strings.Join(names, ", ")),
		Detail: markdown.Paragraphs("The work is on "+w.Link()+", and is not marked ready.", markdown.Folded("Their output", outputs...)),
		Next:   "{fix} tries again.",
	}
}

// resumable tells people that the work survived the error.
func resumable(w *branch.Work, err error) error {
	if _, explained := errors.AsType[*outcome.Error](err); err == nil || explained || !w.Begun() {
		return err
	}
	return &outcome.Error{Cause: err, Detail: "The work so far is on " + w.Link() + ".", Next: "{fix} resumes it."}
}
