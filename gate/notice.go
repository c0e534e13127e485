package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/marker"
)

// noticeState is what a sweep leaves for the next, in our one comment on the pull request.
type noticeState struct {
	Head       string `json:"head"`                 // the commit that was judged
	ReadyHead  string `json:"ready_head,omitempty"` // what the action had recorded by then
	LabelEvent int64  `json:"label_event"`          // the ready label that was seen
	LabelHead  string `json:"label_head"`           // the commit that this label counts for
	// Digest stands for the text, which may be redacted on its way and so cannot be compared.
	Digest string `json:"digest"`
}

// announce makes the comment and the hold label say what was decided. It writes only what differs.
func (s *sweep) announce(ctx context.Context, d decision) error {
	if err := s.updateNotice(ctx, d); err != nil {
		return err
	}
	isHeld, labelled := d.outcome() == held, d.pull.Labels.Has(s.Merge.HoldLabel)
	switch {
	case isHeld && !labelled:
		return s.github.AddLabels(ctx, d.pull.Number, s.Merge.HoldLabel)
	case !isHeld && labelled:
		return s.github.RemoveLabel(ctx, d.pull.Number, s.Merge.HoldLabel)
	}
	return nil
}

func (s *sweep) updateNotice(ctx context.Context, d decision) error {
	text := noticeText(d)
	state := d.notice.State
	if d.outcome() != skipped { // A spell as a draft must not make an old label fresh.
		state = noticeState{Head: d.pull.Head.SHA, ReadyHead: d.ours.ReadyHead, LabelEvent: d.label.ID, LabelHead: labelledHead(d.facts, s.self)}
	}
	state.Digest = fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
	body := marker.Stamp(marker.Hold, state, text)
	switch {
	case d.notice.ID != 0 && state != d.notice.State:
		return s.github.EditComment(ctx, d.notice.ID, body)
	case d.notice.ID == 0 && deservesNotice(d, s.self):
		_, err := s.github.CreateComment(ctx, d.pull.Number, body)
		return err
	}
	return nil
}

// deservesNotice keeps quiet about a mere wait, unless the label's commit is on record nowhere else.
func deservesNotice(d decision, self marker.Self) bool {
	if d.outcome() == waiting {
		return slices.ContainsFunc(d.verdict.causes, cause.needsPerson) || !labelIsTheActions(d.facts, self)
	}
	return d.outcome() == held
}
