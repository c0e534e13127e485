package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/autoducks-action/internal/state"
)

// announce makes the labels, the comment and Discord say what was decided. It writes only what differs.
// The hold label goes on first and comes off last, so that it brings the next sweep back if this one dies.
func (s *sweep) announce(ctx context.Context, d decision) error {
	number, isHeld, labelled := d.Pull.Number, d.outcome() == held, d.Pull.Labels.Has(s.Merge.HoldLabel)
	if d.replies.rejection.ID != "" {
		if err := s.github.RemoveLabel(ctx, number, s.Merge.ReadyLabel); err != nil {
			return err
		}
	}
	if isHeld && !labelled {
		if err := s.github.AddLabels(ctx, number, s.Merge.HoldLabel); err != nil {
			return err
		}
	}
	if err := s.updateNotice(ctx, d, s.chat.announce(ctx, d)); err != nil {
		return err
	}
	s.chat.acknowledge(ctx, d.replies)
	if !isHeld && labelled {
		return s.github.RemoveLabel(ctx, number, s.Merge.HoldLabel)
	}
	return nil
}

// deleteDuplicates leaves one comment where two sweeps at once each wrote one.
func (s *sweep) deleteDuplicates(ctx context.Context, f facts) error {
	for _, duplicate := range f.duplicates {
		if err := s.github.DeleteComment(ctx, duplicate.ID); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) updateNotice(ctx context.Context, d decision, discord state.HoldDiscord) error {
	if err := s.deleteDuplicates(ctx, d.facts); err != nil {
		return err
	}
	text := noticeText(d)
	record := d.notice.State
	if d.outcome() == held || d.outcome() == waiting { // A spell as a draft must not make an old label fresh.
		record = state.Hold{
			Head: d.Pull.Head.SHA, ReadyHead: d.ours.ReadyHead, LabelEvent: d.label.ID, LabelHead: d.standing(s.policy).LabelHead,
		}
	}
	record.Digest, record.Cache, record.Discord = digest(text), holdCacheOf(d, s.policy), discord
	record.Refused = slices.ContainsFunc(d.verdict.causes, func(c cause) bool { return c.refused })
	record.OwnExit = cmp.Or(d.ownExit, d.notice.State.OwnExit)
	body := state.HoldMarker.Stamp(record, text)
	switch {
	case d.notice.ID != 0 && record != d.notice.State:
		return s.github.EditComment(ctx, d.notice.ID, body)
	case d.notice.ID == 0 && deservesNotice(d, s.policy):
		_, err := s.github.CreateComment(ctx, d.Pull.Number, body)
		return err
	}
	return nil
}

// deservesNotice keeps quiet about a mere wait, unless the label's commit is on record nowhere else.
func deservesNotice(d decision, rules policy) bool {
	if d.outcome() == waiting {
		return slices.ContainsFunc(d.verdict.causes, cause.needsPerson) || !d.standing(rules).LabelIsOurs || d.queue.Queued
	}
	return d.outcome() == held || d.replies.rejection.ID != "" || d.ownExit != ""
}
