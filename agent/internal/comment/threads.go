package comment

import (
	"context"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/state"
)

// Replying is what Threads asks of the repository.
type Replying interface {
	Remarks(ctx context.Context, number int) ([]hub.Remark, error)
	Reply(ctx context.Context, number int, thread int64, body string) error
}

// Threads replies to a pull request's inline comments, and does nothing else.
type Threads struct {
	github Replying
	self   state.Self
}

// NewThreads replies as self.
func NewThreads(github Replying, self state.Self) Threads { return Threads{github, self} }

// ReplyOnce posts the body, unless we have said just that in the thread.
func (t Threads) ReplyOnce(ctx context.Context, pull int, thread int64, body string) error {
	remarks, err := t.github.Remarks(ctx, pull)
	isTheSame := func(said hub.Remark) bool {
		return said.Thread() == thread && t.self.Wrote(said.Author, said.Body) && strings.TrimSpace(said.Body) == strings.TrimSpace(body)
	}
	if err != nil || slices.ContainsFunc(remarks, isTheSame) {
		return err
	}
	return t.github.Reply(ctx, pull, thread, body)
}
