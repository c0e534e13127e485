package pull

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/internal/marker"
)

// IsReady reports whether the work was finished and labelled, and has not moved since.
func (e Editor) IsReady(w *branch.Work) bool {
	if w.Pull == nil {
		return false
	}
	state, _ := branch.StateOf(e.Self, *w.Pull)
	return state.ReadyHead == w.Tip && w.Pull.Labels.Has(e.ReadyLabel)
}

// MarkReady records the head and then labels it. The label is a signal to the merge gates, and counts for that head alone.
func (e Editor) MarkReady(ctx context.Context, w *branch.Work) error {
	err := e.edit(ctx, w, func(state *marker.Pull, text string) string {
		state.ReadyHead = w.Tip
		return text
	})
	if err != nil {
		return err
	}
	if err := e.WithdrawReady(ctx, w); err != nil { // The gates look at who put the label on last.
		return err
	}
	return e.GitHub.AddLabels(ctx, w.Pull.Number, e.ReadyLabel)
}

// WithdrawReady comes before each push, so that a label that a person gave to one commit never covers a worker's next.
func (e Editor) WithdrawReady(ctx context.Context, w *branch.Work) error {
	if w.Pull == nil {
		return nil
	}
	return e.GitHub.RemoveLabel(ctx, w.Pull.Number, e.ReadyLabel)
}
