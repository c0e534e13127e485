package followup

import (
	"context"
	"slices"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Conversations is where rounds, notices and stops are stored.
type Conversations interface {
	Comments(ctx context.Context, number int) ([]hub.Comment, error)
	CreateComment(ctx context.Context, number int, body string) (hub.Comment, error)
}

// Stop ends follow-ups until a later command. The number is our pull request's or its issue's, which need not have one yet.
// The record is a comment of its own, since a running command may be rewriting the pull request's body.
func Stop(ctx context.Context, github Conversations, self state.Self, number int, stop state.Command) error {
	comments, err := github.Comments(ctx, number)
	if err != nil || slices.ContainsFunc(state.StopMarker.Find(self, comments),
		func(earlier state.Found[state.Command]) bool { return !stop.After(earlier.State) }) {
		return err
	}
	text := markdown.Code(stop.By) + " stopped follow-ups, until the next command that changes the branch."
	_, err = github.CreateComment(ctx, number, state.StopMarker.Stamp(stop, text))
	return err
}

// Stopped reports whether the comments hold a stop that the command has not lifted.
func Stopped(self state.Self, comments []hub.Comment, last state.Command) bool {
	return slices.ContainsFunc(state.StopMarker.Find(self, comments),
		func(stop state.Found[state.Command]) bool { return !last.After(stop.State) })
}
