package followup

import (
	"context"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Stop ends follow-ups until a later command. The number is our pull request's or its issue's, which need not have one yet.
// The record is a comment of its own, since a running command may be rewriting the pull request's body.
func Stop(ctx context.Context, api state.Conversations, self state.Self, number int, stop state.Command) error {
	text := markdown.Code(stop.By) + " stopped follow-ups, until the next command that changes the branch."
	_, err := state.StopMarker.Once(ctx, &state.Conversation{GitHub: api, Self: self, Number: number}, stop, text,
		func(earlier state.Found[state.Command]) bool { return !stop.After(earlier.State) })
	return err
}
