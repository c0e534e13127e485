package deliver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// maxHearings keeps a lively conversation from using up the command's money.
const maxHearings = 2

const laterTask = "The work on this branch is finished, but people have said more since it began, in NEW_COMMENTS. " +
	"Do what that asks of this change. If it asks nothing, or that is done already, change nothing, say so, and answer `done`. " +
	"If it says to wait or to drop the work, or you cannot tell what is meant, ask for a person. " +
	"For each numbered thread, give a reply in `replies`; it is posted there."

var (
	errUnread = errors.New("people have said something that no worker has read")
	// errChangedAgain sends the work back to the review.
	errChangedAgain = errors.New("the branch has changed for what people said during the run")
)

// labelOnceAllIsRead gives the developer what trusted people have said during the run, before the ready label goes on.
func (d *delivery) labelOnceAllIsRead(ctx context.Context, history branch.History) (*Veto, error) {
	var later prompt.Passage
	var threads []prompt.Thread
	vetoed, err := d.pull.PutReadyLabel(ctx, func(facts state.Facts) (err error) {
		if later, threads, err = d.Sources.Later(ctx, facts, d.Grammar); err == nil && !later.IsEmpty() {
			return errUnread
		}
		return err
	})
	if !errors.Is(err, errUnread) {
		return vetoed, err
	}
	if err := d.pull.recordWithdrawn(ctx); err != nil {
		return nil, err
	}
	if d.hearings++; d.hearings > maxHearings {
		return &Veto{"people are still commenting on it",
			"When they are done, say what is left to do after {fix}, or put the ready label on it."}, nil
	}
	if err := d.hear(ctx, later, threads); err != nil {
		return nil, err
	}
	return d.markReady(ctx, history, nil)
}

// hear returns nil if the developer has found nothing to change.
func (d *delivery) hear(ctx context.Context, later prompt.Passage, threads []prompt.Thread) (err error) {
	d.pull.Changes.Checkpoint = nil // A repeat must not skip the developer.
	if d.job.About == nil {
		if d.job.About, err = d.Sources.CommandOn(ctx, d.work.Issue); err != nil {
			return err
		}
	}
	d.job.About = append(slices.Clone(d.job.About), later)
	brief, err := d.withWorkSoFar(ctx, prompt.Brief{Task: laterTask, Passages: d.job.About})
	if err != nil {
		return err
	}
	made, pushed, err := d.developAndPush(ctx, brief)
	if pushed {
		d.describeChange(ctx, made)
	}
	if err := cmp.Or(err, d.whyUnfinished(ctx, made)); err != nil {
		return err
	}
	d.job.Awaited.Threads = threads
	if d.answerThreads(ctx, made.Answer, pushed); !pushed {
		d.Record.Note(markdown.Paragraphs("The worker read what was said during the run, and changed nothing:", markdown.Quote(made.Summary)))
		return nil
	}
	d.saveCheckpoint(state.Checkpoint{Checked: d.session.Checked()})
	return errChangedAgain
}

// closeQuestionOn is for the other one of an issue and its pull request. The work has gone on, so a comment there answers nothing.
func (d *delivery) closeQuestionOn(ctx context.Context, other github.Issue) {
	if other.Labels.Has(state.QuestionLabel) && !d.job.Merge {
		d.Log.WarnOf(d.GitHub.RemovePresentLabel(ctx, other.Number, state.QuestionLabel))
	}
}
