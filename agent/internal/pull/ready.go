package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

func (e Editor) standing(facts state.Facts) state.Standing {
	return state.Of(facts, e.Rules, time.Now())
}

// IsReady reports whether the work was finished and labelled, and has not moved since.
func (e Editor) IsReady(w *branch.Work) bool {
	return w.Pull != nil && e.standing(state.Facts{Pull: *w.Pull}).ReadyAt(w.Tip)
}

// WasDecided reports whether the work's tip was reviewed and lacks the label for a reason. In doubt it does.
func (e Editor) WasDecided(ctx context.Context, w *branch.Work) bool {
	if w.Pull == nil {
		return false
	}
	facts, err := state.Facts{Pull: *w.Pull}, error(nil)
	if e.standing(facts).Record.ReadyHead == w.Tip {
		facts.Events, err = e.GitHub.Events(ctx, w.Pull.Number)
	}
	return err != nil || e.standing(facts).DecidedAt(w.Tip)
}

// AwaitsLabel reports whether a run recorded the work's tip as ready, and then failed to put the label.
func (e Editor) AwaitsLabel(ctx context.Context, w *branch.Work) bool {
	return w.Pull != nil && e.standing(state.Facts{Pull: *w.Pull}).Record.ReadyHead == w.Tip && !e.WasDecided(ctx, w)
}

// Finish records the tip as ready or as withheld. A ready label of ours counts for no other commit.
// Once it is ready, the description makes a merge by hand close the issue.
func (e Editor) Finish(ctx context.Context, w *branch.Work, withheld, onlyOurs bool) error {
	return e.edit(ctx, w, func(record *state.Pull, text string) string {
		e.addCommand(record)
		if withheld {
			record.WithheldHead = w.Tip
			return text
		}
		record.ReadyHead, record.WithheldHead, record.WithdrawnHead, record.OnlyOurs = w.Tip, "", "", onlyOurs
		refs, closes := fmt.Sprintf("Refs #%d\n", w.Issue), fmt.Sprintf("Closes #%d\n", w.Issue)
		if w.IssueClosed || strings.Contains(text+"\n", closes) {
			return text
		}
		return strings.TrimSpace(strings.Replace(text+"\n", refs, refs+closes, 1))
	})
}

// MarkReady offers the pull request to the merge gates, unless a person has said no. Then it says who did what.
func (e Editor) MarkReady(ctx context.Context, w *branch.Work) (*Veto, error) {
	if err := e.WithdrawReady(ctx, w); err != nil { // The gates look at who put the label on last.
		return nil, err
	}
	if veto, err := e.vetoOf(ctx, w); veto != nil || err != nil {
		return veto, err
	}
	if w.Pull.Draft {
		if err := e.GitHub.SetDraft(ctx, *w.Pull, false); err != nil {
			return nil, err
		}
	}
	if !w.Pull.Author.Bot { // The owner of a personal token labels under our login.
		if err := e.recordOwn(ctx, w, github.Labeled); err != nil {
			return nil, err
		}
	}
	if err := e.GitHub.AddLabels(ctx, w.Pull.Number, e.ReadyLabel); err != nil {
		return nil, err
	}
	e.Record.Withdrew(0)
	return nil, nil
}

// TakeOver comes after the last reason to refuse a command, and before it changes anything.
// The gates wait for a command until it is recorded, so that is done only once nothing can merge.
func (e Editor) TakeOver(ctx context.Context, w *branch.Work) error {
	if w.Pull != nil {
		if err := e.withdraw(ctx, w); err != nil {
			return err
		}
	}
	return e.recordCommand(ctx, w)
}

// TakeOverFrom is TakeOver for a command that ended before it had the work. Only one that corrects the work takes the label off.
func (e Editor) TakeOverFrom(ctx context.Context, issue github.Issue, corrects bool) error {
	takeOver := e.recordCommand
	if corrects {
		takeOver = e.TakeOver
	}
	pulls, err := e.openPullsOf(ctx, issue)
	for _, pull := range pulls {
		err = errors.Join(err, takeOver(ctx, &branch.Work{Pull: &pull}))
	}
	return err
}

func (e Editor) recordCommand(ctx context.Context, w *branch.Work) (err error) {
	if e.Command != nil && e.IsOurs(w) {
		err = e.edit(ctx, w, func(record *state.Pull, text string) string {
			e.addCommand(record)
			return text
		})
	}
	if err == nil {
		e.Record.TookOver()
	}
	return err
}

// addCommand makes the running command the one that the gates and follow-ups go by, unless a later one is on record.
func (e Editor) addCommand(record *state.Pull) {
	if e.Command != nil && (record.Command == nil || e.Command.After(*record.Command)) {
		record.Command = e.Command
	}
}

// StopMerge keeps the issue's pull request from being merged. A re-run of a stop leaves alone what a later command has made ready.
func (e Editor) StopMerge(ctx context.Context, issue github.Issue, stop state.Command) error {
	pulls, err := e.openPullsOf(ctx, issue)
	for _, pull := range pulls {
		if record, _ := state.PullOf(e.Self, pull); record.Command == nil || !record.Command.After(stop) {
			err = errors.Join(err, e.withdraw(ctx, &branch.Work{Pull: &pull}))
		}
	}
	return err
}

// openPullsOf is the pull request that a command is on, or ours for its issue.
func (e Editor) openPullsOf(ctx context.Context, issue github.Issue) (pulls []github.Pull, err error) {
	if issue.IsPull {
		pulls = make([]github.Pull, 1)
		pulls[0], err = e.GitHub.Pull(ctx, issue.Number)
	} else {
		pulls, err = e.GitHub.OpenPulls(ctx)
	}
	return slices.DeleteFunc(pulls, func(pull github.Pull) bool {
		record, _ := state.PullOf(e.Self, pull)
		return !pull.Open || pull.Fork || !issue.IsPull && record.Issue != issue.Number
	}), err
}

// withdraw also sees to the merge queue, which does not look at labels.
func (e Editor) withdraw(ctx context.Context, w *branch.Work) error {
	unlabelled := e.WithdrawReady(ctx, w)
	place, err := e.GitHub.QueuePlace(ctx, *w.Pull)
	if place.Queued {
		err = e.GitHub.Dequeue(ctx, *w.Pull)
	}
	if err != nil && (place.Queued || w.Pull.Labels.Has(state.QueuedLabel)) {
		e.Record.Note(fmt.Sprintf("**The merge queue may still merge #%d.** Take it out yourself: %s", w.Pull.Number, markdown.Line(err.Error())))
	}
	return unlabelled
}

// WithdrawReady takes the label off, so that it never covers a commit that is being corrected, or a worker's next.
func (e Editor) WithdrawReady(ctx context.Context, w *branch.Work) error {
	if w.Pull == nil || !w.Pull.Labels.Has(e.ReadyLabel) {
		return nil
	}
	unrecorded := e.recordOwn(ctx, w, github.Unlabeled)
	err := e.GitHub.RemovePresentLabel(ctx, w.Pull.Number, e.ReadyLabel)
	if err != nil && !github.IsNotFound(err) {
		return errors.Join(err, unrecorded)
	}
	w.Pull.Labels = w.Pull.Labels.Without(e.ReadyLabel)
	if err != nil && !w.Pull.Author.Bot { // Someone was quicker. With a personal token, only our record tells their event from ours.
		return e.disownUnlabel(ctx, w)
	}
	e.Record.Withdrew(w.Pull.Number)
	return unrecorded
}

// MakeDraft turns our pull request into a draft.
func (e Editor) MakeDraft(ctx context.Context, w *branch.Work) error {
	if w.Pull.Draft {
		return nil
	}
	if err := e.recordOwn(ctx, w, github.Drafted); err != nil || w.Pull.Draft {
		return err
	}
	w.Pull.Draft = true
	return e.GitHub.SetDraft(ctx, *w.Pull, true)
}
