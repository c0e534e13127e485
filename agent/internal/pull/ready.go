package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/state"
)

func (e Editor) stateOf(w *branch.Work) (record state.Pull) {
	if w.Pull != nil {
		record, _ = state.PullOf(e.Self, *w.Pull)
	}
	return record
}

// IsReady reports whether the work was finished and labelled, and has not moved since.
func (e Editor) IsReady(w *branch.Work) bool {
	return e.stateOf(w).ReadyHead == w.Tip && w.Pull.Labels.Has(e.ReadyLabel) && !w.Pull.Draft
}

// WasDecided reports whether the work's tip was reviewed and is without the label for a reason, which only a change or a person removes.
// That is not so if a run died just before labelling it.
func (e Editor) WasDecided(ctx context.Context, w *branch.Work) bool {
	record := e.stateOf(w)
	if record.WithheldHead == w.Tip || record.WithdrawnHead == w.Tip {
		return true
	}
	if record.ReadyHead != w.Tip {
		return false
	}
	veto, err := e.vetoOf(ctx, w)
	return veto != nil || err != nil
}

// Finish records the tip as ready or as withheld. A ready label of ours counts for no other commit.
// Once it is ready, the description makes a merge by hand close the issue.
func (e Editor) Finish(ctx context.Context, w *branch.Work, withheld, onlyOurs bool) error {
	return e.edit(ctx, w, func(record *state.Pull, text string) string {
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
	if err := e.GitHub.AddLabels(ctx, w.Pull.Number, e.ReadyLabel); err != nil {
		return nil, err
	}
	e.Record.Withdrew(0)
	return nil, nil
}

// WithdrawReadyOf takes the label off the pull request that a command is on, or off ours for its issue.
// It needs no clone, so it can come first, and hold whatever else fails.
func (e Editor) WithdrawReadyOf(ctx context.Context, issue hub.Issue) error {
	pulls, err := e.openPullsOf(ctx, issue)
	for _, pull := range pulls {
		err = errors.Join(err, e.WithdrawReady(ctx, &branch.Work{Pull: &pull}))
	}
	return err
}

// WithdrawReadyAt is WithdrawReadyOf for a stop. A re-run of that leaves alone what a later command has made ready.
func (e Editor) WithdrawReadyAt(ctx context.Context, issue hub.Issue, stop state.Command) error {
	pulls, err := e.openPullsOf(ctx, issue)
	for _, pull := range pulls {
		w := &branch.Work{Pull: &pull}
		if last := e.stateOf(w).Command; last == nil || !last.After(stop) {
			err = errors.Join(err, e.WithdrawReady(ctx, w))
		}
	}
	return err
}

// openPullsOf is the pull request that a command is on, or ours for its issue.
func (e Editor) openPullsOf(ctx context.Context, issue hub.Issue) (pulls []hub.Pull, err error) {
	if issue.IsPull {
		pulls = make([]hub.Pull, 1)
		pulls[0], err = e.GitHub.Pull(ctx, issue.Number)
	} else {
		pulls, err = e.GitHub.OpenPulls(ctx)
	}
	return slices.DeleteFunc(pulls, func(pull hub.Pull) bool {
		record, ours := state.PullOf(e.Self, pull)
		return !pull.Open || pull.Fork || !issue.IsPull && (!ours || record.Issue != issue.Number)
	}), err
}

// WithdrawReady takes the label off, so that it never covers a commit that is being corrected, or a worker's next.
func (e Editor) WithdrawReady(ctx context.Context, w *branch.Work) error {
	if w.Pull == nil || !w.Pull.Labels.Has(e.ReadyLabel) {
		return nil
	}
	unrecorded := e.recordOwn(ctx, w, hub.Unlabeled)
	err := e.GitHub.RemovePresentLabel(ctx, w.Pull.Number, e.ReadyLabel)
	if err != nil && !hub.IsNotFound(err) {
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
	if err := e.recordOwn(ctx, w, hub.Drafted); err != nil || w.Pull.Draft {
		return err
	}
	w.Pull.Draft = true
	return e.GitHub.SetDraft(ctx, *w.Pull, true)
}
