package gate

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// usesQueue is false with the workflow's token: no checks start for what it enqueues, which stalls the queue.
func (p policy) usesQueue(base github.BranchRules) bool {
	return base.MergeQueue && p.self != github.WorkflowLogin
}

func (s *sweep) readQueue(ctx context.Context, f *facts) (err error) {
	if s.usesQueue(f.branch) || f.Pull.Labels.Has(state.QueuedLabel) && f.Pull.Open {
		f.queue, err = s.github.QueuePlace(ctx, f.Pull)
	}
	return err
}

// queueMustTakeIt gives each ready label one try, so that neither a failure nor a person's dequeuing is overruled.
func queueMustTakeIt(f facts, rules policy) []cause {
	left := f.queue.Left
	return slices.Concat(
		cause{
			watch: fromRules, reason: "Its base requires a merge queue, which the workflow's token would stall",
			remedy: "Add it to the merge queue by hand. For the future, give the sweep a personal or an App's token as `github-token`.",
		}.when(f.branch.MergeQueue && !rules.usesQueue(f.branch)),
		cause{
			watch: fromEvents, reason: "It was taken out of the merge queue", items: []string{left.By + ": " + left.Reason},
			remedy: "See why in the timeline. To have it queued again, take " + markdown.Code(rules.Merge.ReadyLabel) + " off and put it on again.",
		}.when(!f.queue.Queued && left.ID != "" && left.ID != f.notice.State.OwnExit && !left.At.Before(f.label.At)),
	)
}

// enqueue hands the judged commit to the merge queue.
func (s *sweep) enqueue(ctx context.Context, d decision) (decision, error) {
	if !d.Pull.Labels.Has(state.QueuedLabel) {
		if err := s.github.AddLabels(ctx, d.Pull.Number, state.QueuedLabel); err != nil {
			return d, err
		}
		d.Pull.Labels = append(slices.Clone(d.Pull.Labels), state.QueuedLabel)
	}
	if !d.queue.Queued {
		if err := s.github.Enqueue(ctx, d.Pull); err != nil {
			if place, unknown := s.github.QueuePlace(ctx, d.Pull); unknown != nil || !place.Queued { // The reply may be all that was lost.
				return s.enqueueRefused(ctx, d, errors.Join(err, unknown))
			}
		}
	}
	d.queue.Queued = true
	return d.delayed("It passed the gates, and is in the merge queue"), nil
}

func (s *sweep) enqueueRefused(ctx context.Context, d decision, failure error) (decision, error) {
	refusal, answered := errors.AsType[*github.Error](failure)
	if !answered || refusal.Status != http.StatusUnprocessableEntity {
		return d, failure
	}
	now, err := s.reread(ctx, d.facts)
	if err != nil || now.Pull.Head != d.Pull.Head {
		return s.judgeSettled(now), err
	}
	refused := cause{
		gate: pullGate, reason: "GitHub refused to put it in the merge queue",
		remedy: "Remove what GitHub objects to, then write any comment here to have it tried again.",
	}.refusalOf(d.facts)
	// Putting the label may have started the very check that the queue waits for, so it stays for the second try.
	d.verdict.causes, d.keepsQueuedLabel = refused.about([]string{refusal.Message}), refused.watch == ""
	return d, nil
}

// followThrough announces a decision. If that ends what we began in the merge queue, it sees to the queue first.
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
	d.merged = d.merged || d.Pull.Merged && d.notice.State.Head == d.Pull.Head.SHA
	if d.outcome() == held { // The ready label brings the next sweep back, which would take a label changed after the notice for news.
		return errors.Join(s.github.RemoveLabel(ctx, d.Pull.Number, state.QueuedLabel), s.announce(ctx, d))
	}
	if err := errors.Join(untidy, s.announce(ctx, d)); err != nil {
		return err
	}
	return s.github.RemoveLabel(ctx, d.Pull.Number, state.QueuedLabel)
}

func (s *sweep) leaveQueue(ctx context.Context, d *decision) error {
	if !d.queue.Queued {
		return nil
	}
	if err := s.github.Dequeue(ctx, d.Pull); err != nil {
		return err
	}
	place, err := s.github.QueuePlace(ctx, d.Pull)
	d.queue, d.ownExit = place, place.Left.ID
	return err
}

// isWithdrawn is false for a wait that ends by itself, such as for a check that being enqueued has started.
func (d decision) isWithdrawn() bool {
	stopped := d.outcome() == skipped || d.merged ||
		slices.ContainsFunc(d.verdict.causes, func(c cause) bool { return c.needsPerson() || c.dequeues })
	return stopped && d.Pull.Labels.Has(state.QueuedLabel) && !d.keepsQueuedLabel
}
