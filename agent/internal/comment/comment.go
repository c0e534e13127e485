// Package comment posts our comments so that a repeat of a command edits them, and never doubles them.
package comment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// ErrAnotherLogin stops a run that could not know its own comments and pull requests again.
var ErrAnotherLogin = errors.New("github-token belongs to an App")

// GitHub is what a Poster asks of the repository.
type GitHub interface {
	Comments(ctx context.Context, number int) ([]github.Comment, error)
	CreateComment(ctx context.Context, number int, body string) (github.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
}

// Poster comments on issues and pull requests, and does nothing else.
type Poster struct {
	github GitHub
	self   state.Self
}

// NewPoster posts as self.
func NewPoster(api GitHub, self state.Self) Poster { return Poster{api, self} }

// Draft is a comment with its state.
type Draft[State any] struct {
	On    int   // the issue or pull request
	ID    int64 // the comment to edit, if it is known
	Kind  state.Marker[State]
	State State
	Text  string
	// Replaces picks an earlier comment of the kind to edit.
	Replaces func(earlier State) bool
}

// Post edits the comment that the draft replaces, or else makes a new one. It returns the comment's id.
func Post[State any](ctx context.Context, p Poster, draft Draft[State]) (int64, error) {
	body := draft.Kind.Stamp(draft.State, draft.Text)
	if draft.ID != 0 {
		if err := p.github.EditComment(ctx, draft.ID, body); !github.IsNotFound(err) {
			return draft.ID, err
		}
	}
	ours, err := Find[State](ctx, p, draft.On, draft.Kind)
	if err != nil {
		return 0, err
	}
	for _, earlier := range slices.Backward(ours) {
		if draft.Replaces(earlier.State) {
			return earlier.ID, p.github.EditComment(ctx, earlier.ID, body)
		}
	}
	posted, err := p.github.CreateComment(ctx, draft.On, body)
	if err == nil && posted.Author.Bot && !posted.Author.Is(string(p.self)) {
		err = fmt.Errorf("%w: set the bot-login input to %s", ErrAnotherLogin, posted.Author.Login)
	}
	return posted.ID, err
}

// Find returns our comments of one kind, oldest first.
func Find[State any](ctx context.Context, p Poster, number int, kind state.Marker[State]) ([]state.Found[State], error) {
	comments, err := p.github.Comments(ctx, number)
	return kind.Find(p.self, comments), err
}

// OthersAfter returns the comments that are not ours and came after one.
func (p Poster) OthersAfter(ctx context.Context, number int, id int64) ([]github.Comment, error) {
	comments, err := p.github.Comments(ctx, number)
	return slices.DeleteFunc(comments, func(c github.Comment) bool { return c.ID <= id || p.self.Wrote(c.Author, c.Body) }), err
}
