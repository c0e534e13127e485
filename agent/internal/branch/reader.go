package branch

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
)

// Pulls reads pull requests.
type Pulls interface {
	Pull(ctx context.Context, number int) (github.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
}

// Reader finds work, and reads its commits.
type Reader struct {
	Clone         *store.Clone
	Pulls         Pulls
	Self          state.Self
	Bases         Bases
	RepositoryURL string
	Redactor      *redact.Redactor
}

// History is the commits that the work has added.
func (r Reader) History(ctx context.Context, w *Work) (History, error) {
	if !w.Begun() {
		return nil, nil
	}
	return r.Clone.History(ctx, w.Base, w.Tip)
}

// ForkPoint is where the work left its base.
func (r Reader) ForkPoint(ctx context.Context, w *Work) (string, error) {
	return r.Clone.ForkPoint(ctx, w.Base, w.Tip)
}

// Paths lists the files that the work changes.
func (r Reader) Paths(ctx context.Context, w *Work) ([]string, error) {
	forkPoint, err := r.ForkPoint(ctx, w)
	if err != nil {
		return nil, err
	}
	files, err := r.Clone.Files(ctx, forkPoint, w.Tip)
	return store.Paths(files), err
}

// Change is the work as the merge gates will see it.
func (r Reader) Change(ctx context.Context, w *Work) (git.Change, error) {
	forkPoint, err := r.ForkPoint(ctx, w)
	if err != nil {
		return git.Change{}, err
	}
	return r.Clone.Between(ctx, forkPoint, w.Tip)
}
