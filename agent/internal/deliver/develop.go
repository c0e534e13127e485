package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/evidence"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// maxMoves is how often one change follows a branch that people keep pushing to.
const maxMoves = 3

// runBrief has one developer do the job's brief.
func (d *delivery) runBrief(ctx context.Context) (*report.Outcome, error) {
	d.pull.wasReady = d.job.Awaited.Title != nil && d.labelCountsForTip(ctx)
	if err := d.begin(ctx); err != nil || d.resumes() {
		return nil, err
	}
	return d.finishWork(ctx, d.job.Brief)
}

// finishWork has the developer go on from the branch's tip. Only finished work whose checks pass goes on to the review.
func (d *delivery) finishWork(ctx context.Context, brief prompt.Brief) (*report.Outcome, error) {
	brief, err := d.withWorkSoFar(ctx, brief)
	if err != nil {
		return nil, err
	}
	made, pushed, err := d.developUnlessFinished(ctx, brief)
	if pushed {
		d.describeChange(ctx, made)
	} else if err == nil && d.work.Begun() { // A push would have asked.
		err = d.pull.stillWanted(ctx)
	}
	if err != nil {
		return nil, err
	}
	if !made.Finished() {
		if !made.AsksForPerson() && d.work.Begun() {
			err = d.open(ctx, made.TitleOr(d.issue.Title), markdown.Inert(made.PullText()), true)
			d.describeChecks(ctx, d.session.Checked(), made.LeftOut)
		}
		return nil, cmp.Or(err, d.whyUnfinished(ctx, made))
	}
	d.answerThreads(ctx, made.Answer, pushed)
	d.Record.Note(d.Labels.AddListed(ctx, d.job.Agent, made.Labels))
	return d.afterWork(ctx, made, pushed)
}

// afterWork ends the job, or leaves a checkpoint for the review.
func (d *delivery) afterWork(ctx context.Context, made role.Attempt, pushed bool) (*report.Outcome, error) {
	retitled, err := d.mendTitle(ctx, made, pushed)
	if err != nil {
		return nil, err
	}
	unchanged := changedNothing(made)
	if retitled {
		unchanged.Headline = "the worker mended the title, and changed no file."
		unchanged.Next = "If a check of the title does not run again by itself, re-run it."
	}
	if !pushed {
		d.rerunFailedJobs(ctx, retitled)
	}
	isAPersons := d.work.Pull != nil && !d.pull.isOurs()
	switch {
	case d.spared:
		return unchanged, nil
	case retitled && !isAPersons && d.pull.wasReady && d.work.Tip == d.job.Work.Tip: // The commit is the one that was reviewed.
		return d.readyAgain(ctx, *unchanged)
	case !pushed && (!d.work.Begun() || isAPersons || d.pull.labelIsOffOnPurpose(ctx)):
		return unchanged, nil
	case isAPersons: // Only they can call it ready.
		detail := markdown.Paragraphs(markdown.Quote(made.Summary), d.startCI(ctx))
		return &report.Outcome{Kind: report.Done, Headline: fmt.Sprintf("pushed %.12s.", d.work.Tip), Detail: detail}, nil
	case d.work.Pull != nil: // Otherwise the summary becomes the description.
		d.Record.Note(markdown.Quote(made.Summary))
	}
	d.saveCheckpoint(state.Checkpoint{Title: made.TitleOr(d.issue.Title), Summary: made.PullText(), Checked: d.session.Checked()})
	return nil, nil
}

func changedNothing(made role.Attempt) *report.Outcome {
	return &report.Outcome{Kind: report.NoChange, Headline: "the worker changed nothing.", Detail: markdown.Quote(made.Summary)}
}

func (d *delivery) withWorkSoFar(ctx context.Context, brief prompt.Brief) (prompt.Brief, error) {
	if !d.work.Begun() {
		return brief, nil
	}
	forkPoint, noForkPoint := d.Branches.ForkPoint(ctx, d.work)
	earlier, noReview := d.commenter().keptReview(ctx, d.work)
	task := fmt.Sprintf("`git diff %.12s HEAD` shows the branch's change so far.", forkPoint)
	return brief.With(task, prompt.Code("EARLIER_REVIEW", earlier)), errors.Join(noForkPoint, noReview)
}

// developUnlessFinished only checks what an earlier run has finished, and counts that run's push as its own.
func (d *delivery) developUnlessFinished(ctx context.Context, brief prompt.Brief) (role.Attempt, bool, error) {
	said, finished := d.finishedEarlier(ctx)
	if !finished {
		d.pull.Changes.Checkpoint = nil
		return d.developAndPush(ctx, brief)
	}
	d.pull.Changes.Branch = d.work.Branch
	made, _, err := d.makeAndPush(ctx, brief, func(ctx context.Context, s *role.Session, brief prompt.Brief) (role.Attempt, error) {
		return s.Verify(ctx, brief, role.Attempt{Answer: said})
	})
	return made, true, err
}

// developAndPush publishes whatever the developer has made, finished or not.
func (d *delivery) developAndPush(ctx context.Context, brief prompt.Brief) (made role.Attempt, pushed bool, err error) {
	d.Sources.Heard.Give()
	return d.makeAndPush(ctx, brief, d.develop)
}

// makeAndPush takes the change to the new tip and checks it again, if the branch has moved.
func (d *delivery) makeAndPush(
	ctx context.Context, brief prompt.Brief, attempt func(context.Context, *role.Session, prompt.Brief) (role.Attempt, error),
) (made role.Attempt, pushed bool, err error) {
	session := d.developer()
	defer func() {
		if err != nil || made.LeftOut != nil && made.LeftOut.AfterChecks {
			session.ForgetChecks()
		}
	}()
	if made, err = attempt(ctx, session, brief); err != nil {
		return made, false, err
	}
	for moves := 0; ; moves++ {
		fetched := d.work.Tip
		tree, err := d.publishable(ctx, session, &made)
		if err != nil {
			return made, false, err
		}
		if pushed, err = d.pushAttempt(ctx, tree, &made, nil); err == nil {
			return made, pushed, cmp.Or(d.askAfterPush(ctx), made.Interrupted)
		}
		if moves < maxMoves {
			err = d.follow(ctx, err)
		}
		if err == nil {
			made, err = d.moveToTip(ctx, brief, made, fetched, tree)
		}
		if err != nil {
			return made, false, errors.Join(d.keepPatch(ctx, fetched, tree, err), made.Interrupted)
		}
	}
}

// moveToTip rebases the change from fetched to tree onto the branch's new tip. One that conflicts there is made again.
func (d *delivery) moveToTip(ctx context.Context, brief prompt.Brief, made role.Attempt, fetched, tree string) (role.Attempt, error) {
	start := *d.work
	moved, err := d.Clone.Rebase(ctx, fetched, tree, start.Tip)
	if errors.Is(err, store.ErrConflict) && made.Finished() {
		d.session.Restart(start)
		again, err := d.develop(ctx, d.session, brief)
		return again, cmp.Or(err, again.Interrupted)
	}
	if err == nil {
		start.Tip, err = d.Clone.Commit(ctx, store.Change{Parent: start.Tip, Tree: moved, Message: "The work so far"})
	}
	if err != nil {
		return made, err
	}
	d.session.Restart(start)
	made.Patch = nil
	return d.session.Verify(ctx, brief, made)
}

// whyUnfinished is nil for an attempt that the work can go on from. A change whose checks fail is left as a draft.
func (d *delivery) whyUnfinished(ctx context.Context, made role.Attempt) error {
	switch {
	case made.Interrupted != nil:
		return made.Interrupted
	case made.AsksForPerson() && d.work.Begun():
		return report.Question(markdown.Paragraphs(markdown.Quote(made.Summary), "The work so far is on "+d.work.Link()+"."))
	case made.AsksForPerson():
		return report.Question(markdown.Quote(made.Summary))
	case made.Finished():
		return nil
	}
	if d.pull.isOurs() {
		d.Log.WarnOf(d.pull.makeDraft(ctx))
	}
	return report.Gravest(checksStillFail(d.work, made.Failing), partWasLeftOut(d.work, made.LeftOut))
}

func checksStillFail(w *branch.Work, failing []evidence.Run) error {
	if len(failing) == 0 {
		return nil
	}
	var names, outputs []string
	for _, check := range failing {
		names = append(names, strings.TrimSpace(check.Name+" "+check.Stopped))
		outputs = append(outputs, markdown.Code(check.Name), markdown.Block("text", check.Output))
	}
	return &report.Error{
		Cause:  fmt.Errorf("the checks still fail: %s", strings.Join(names, ", ")),
		Detail: markdown.Paragraphs("The work is on "+w.Link()+", and is not marked ready.", markdown.Folded("Their output", outputs...)),
		Next:   "{fix} tries again.",
	}
}
