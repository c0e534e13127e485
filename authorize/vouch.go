package authorize

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Vouching stores a command's --vouch, and keeps earlier vouches valid when the action itself edits the issue.
type Vouching struct {
	Decision Decision
	GitHub   interface {
		Texts
		state.Comments
	}
	Self state.Self
	Log  *actions.Log
}

// Store records the command's --vouch in a comment, so that it also counts for later commands.
func (v Vouching) Store(ctx context.Context) error {
	d := v.Decision
	if !d.Command.Vouch || !d.Command.Verb.CallsModel() || !v.isNeeded(ctx) {
		return nil
	}
	comments, err := v.GitHub.Comments(ctx, d.Issue.Number)
	if err != nil {
		return err
	}
	given := state.VouchFor(d.Issue, d.Actor)
	if given.Head, err = forkHead(ctx, v.GitHub, d.Issue); err != nil {
		return err
	}
	if d.Command.Thread {
		given.AddThread(d.Issue.Author, comments, d.Trigger)
	}
	where := &state.Conversation{GitHub: v.GitHub, Self: v.Self, Number: d.Issue.Number, Comments: comments}
	_, err = state.VouchMarker.Once(ctx, where, given, describeVouch(given),
		func(earlier state.Found[state.Vouch]) bool { return given.Repeats(earlier.State) })
	return err
}

// Extend lets the vouches for an issue also cover a body that the action has made from it.
// A failure only warns, since it costs no more than another --vouch.
func (v Vouching) Extend(ctx context.Context, from github.Issue, body string) {
	if from.Body == body || !v.isNeeded(ctx) {
		return
	}
	to := from
	to.Body = body
	comments, err := v.GitHub.Comments(ctx, from.Number)
	v.Log.WarnOf(err)
	for _, found := range state.VouchMarker.Find(v.Self, comments) {
		if found.State.Covers(from) && !found.State.Covers(to) {
			extended := found.State.Extended(to)
			v.Log.WarnOf(v.GitHub.EditComment(ctx, found.ID, state.VouchMarker.Stamp(extended, describeVouch(extended))))
		}
	}
}

// isNeeded holds if some verb would not be given the author's text without a vouch.
func (v Vouching) isNeeded(ctx context.Context) bool {
	trust, issue := v.Decision.Trust, v.Decision.Issue
	return trust.vouchingIsOn() && !v.Self.Wrote(issue.Author, issue.Body) && slices.ContainsFunc(command.All(), func(verb command.Verb) bool {
		trusted, _ := trust.TrustsAuthor(ctx, issue.Author, verb) // In doubt, a vouch does no harm.
		return verb.CallsModel() && !trusted
	})
}

func describeVouch(given state.Vouch) string {
	what := "the title and body"
	if len(given.Comments) > 0 {
		what += ", and for " + markdown.Count(len(given.Comments), "comment") + " by the author"
	}
	return fmt.Sprintf(
		"%s vouched for %s. That lasts until a person edits the text, or deletes this comment.", markdown.Code(given.Voucher), what)
}
