package gate

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

func (s *sweep) readQueue(ctx context.Context, f *facts) (err error) {
	if s.UsesQueue(f.Branch) || f.Pull.Labels.Has(state.QueuedLabel) && f.Pull.Open {
		f.Queue, err = s.github.QueuePlace(ctx, f.Pull)
	}
	return err
}

// enqueue hands the judged commit to the merge queue.
func (s *sweep) enqueue(ctx context.Context, d decision) (decision, error) {
	if !d.Pull.Labels.Has(state.QueuedLabel) {
		if err := s.github.AddLabels(ctx, d.Pull.Number, state.QueuedLabel); err != nil {
			return d, err
		}
		d.Pull.Labels = append(slices.Clone(d.Pull.Labels), state.QueuedLabel)
	}
	if !d.Queue.Queued {
		if err := s.github.Enqueue(ctx, d.Pull); err != nil {
			if place, unknown := s.github.QueuePlace(ctx, d.Pull); unknown != nil || !place.Queued { // The reply may be all that was lost.
				return s.enqueueRefused(ctx, d, errors.Join(err, unknown))
			}
		}
	}
	d.Queue.Queued = true
	return d.delayed("It passed the gates, and is in the merge queue"), nil
}

func (s *sweep) enqueueRefused(ctx context.Context, d decision, failure error) (decision, error) {
	refusal, answered := errors.AsType[*github.Error](failure)
	if !answered || refusal.Status != http.StatusUnprocessableEntity {
		return d, failure
	}
	now, err := s.reread(ctx, d.facts)
	if err != nil || now.Pull.Head != d.Pull.Head {
		return s.judge(now), err
	}
	d = d.heldByRefusal("GitHub refused to put it in the merge queue", refusal.Message,
		"Remove what GitHub objects to, then write any comment here to have it tried again.")
	// Putting the label may have started the very check that the queue waits for, so it stays for the second try.
	d.keepsQueuedLabel = d.retryWhenChanged == ""
	return d, nil
}

// followThrough announces a decision. If the pull request may no longer stay in the merge queue, it first takes it out.
func (s *sweep) followThrough(ctx context.Context, d decision) error {
	if !d.isWithdrawn() {
		return s.announce(ctx, d)
	}
	if err := s.leaveQueue(ctx, &d); err != nil {
		return err
	}
	var untidy error
	if d.Pull.Merged {
		untidy = s.tidyAfterMerge(ctx, d.facts)
	}
	d.Pull.Labels = d.Pull.Labels.Without(state.QueuedLabel)
	d.merged = d.merged || d.Pull.Merged && d.Hold.State.Head == d.Pull.Head.SHA
	if d.outcome() == rules.Held { // The label goes before the comment is written, or the next sweep would see a change.
		return errors.Join(s.github.RemoveLabel(ctx, d.Pull.Number, state.QueuedLabel), s.announce(ctx, d))
	}
	if err := errors.Join(untidy, s.announce(ctx, d)); err != nil {
		return err
	}
	return s.github.RemoveLabel(ctx, d.Pull.Number, state.QueuedLabel)
}

func (s *sweep) leaveQueue(ctx context.Context, d *decision) error {
	if !d.Queue.Queued {
		return nil
	}
	if err := s.github.Dequeue(ctx, d.Pull); err != nil {
		return err
	}
	place, err := s.github.QueuePlace(ctx, d.Pull)
	d.Queue, d.ownExit = place, place.Left.ID
	return err
}

// isWithdrawn reports whether a pull request that the sweep enqueued is done with the queue, or must leave it.
// It stays during a wait that ends by itself, such as for a check that being enqueued has started.
func (d decision) isWithdrawn() bool {
	stopped := d.outcome() == rules.Skipped || d.merged ||
		slices.ContainsFunc(d.verdict.Causes, func(c rules.Cause) bool { return c.NeedsPerson() || c.Kind == rules.CommandPending })
	return stopped && d.Pull.Labels.Has(state.QueuedLabel) && !d.keepsQueuedLabel
}
