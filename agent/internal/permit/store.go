package permit

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/comment"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// StoreVouch makes the command's --vouch last.
func (p Permit) StoreVouch(ctx context.Context) error {
	if !p.Command.Vouch || !p.Command.Verb.CallsModel() || !p.vouchingIsOn() || !p.needsVouch(ctx) {
		return nil
	}
	if err := p.storeVouch(ctx); err != nil {
		return &outcome.Error{Cause: err, Next: "When the cause is gone, repeat the command with its `--vouch`."}
	}
	return nil
}

func (p Permit) needsVouch(ctx context.Context) bool {
	return !p.Self.Wrote(p.Issue.Author, p.Issue.Body) && slices.ContainsFunc(command.All(), func(verb command.Verb) bool {
		trusted, _ := p.Trust.Trusts(ctx, p.Issue.Author, verb) // In doubt, a vouch does no harm.
		return verb.CallsModel() && !trusted
	})
}

func (p Permit) storeVouch(ctx context.Context) error {
	comments, err := p.GitHub.Comments(ctx, p.Issue.Number)
	if err != nil {
		return err
	}
	given := state.VouchFor(p.Issue, p.Actor)
	if given.Head, err = p.forkHead(ctx); err != nil {
		return err
	}
	if p.Command.Thread {
		given.AddThread(p.Issue.Author, comments, p.Cause)
	}
	where := &state.Conversation{GitHub: p.GitHub, Self: p.Self, Number: p.Issue.Number, Comments: comments}
	_, err = state.VouchMarker.Once(ctx, where, given, text(given),
		func(earlier state.Found[state.Vouch]) bool { return given.Repeats(earlier.State) })
	return err
}

// ExtendVouches lets what is vouched for in the issue hold for a body that we have made of it.
// A failure only warns, since it costs no more than another --vouch.
func (p Permit) ExtendVouches(ctx context.Context, from github.Issue, body string) {
	if !p.vouchingIsOn() || from.Body == body || !p.needsVouch(ctx) {
		return
	}
	to := from
	to.Body = body
	all, err := comment.Find(ctx, comment.NewPoster(p.GitHub, p.Self), from.Number, state.VouchMarker)
	p.Log.WarnOf(err)
	for _, found := range all {
		if found.State.Covers(from) && !found.State.Covers(to) {
			extended := found.State.Extended(to)
			p.Log.WarnOf(p.GitHub.EditComment(ctx, found.ID, state.VouchMarker.Stamp(extended, text(extended))))
		}
	}
}

func text(given state.Vouch) string {
	what := "the title and body"
	if len(given.Comments) > 0 {
		what += ", and for " + markdown.Count(len(given.Comments), "comment") + " by the author"
	}
	return fmt.Sprintf(
		"%s vouched for %s. That lasts until a person edits the text, or deletes this comment.", markdown.Code(given.Voucher), what)
}
