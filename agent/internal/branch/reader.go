package branch

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
)

// Clone is the dispatcher's clone, less the means to push.
type Clone interface {
	BranchNames(ctx context.Context) ([]string, error)
	Fetch(ctx context.Context, patterns ...string) ([]store.Branch, error)
	FetchCommit(ctx context.Context, sha string) error
	ForkPoint(ctx context.Context, base, head string) (string, error)
	History(ctx context.Context, base, head string) ([]store.Commit, error)
	Files(ctx context.Context, from, to string) ([]store.File, error)
	Diff(ctx context.Context, from, to string) (string, error)
	Between(ctx context.Context, from, to string) (git.Change, error)
}

// Pulls reads pull requests.
type Pulls interface {
	Pull(ctx context.Context, number int) (github.Pull, error)
	PullsFrom(ctx context.Context, branch string) ([]github.Pull, error)
}

// Reader finds work, and reads its commits.
type Reader struct {
	Clone         Clone
	Pulls         Pulls
	Self          state.Self
	Bases         Bases
	RepositoryURL string
	Redactor      *redact.Redactor
	Record        *outcome.Record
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
	return pathsOf(files), err
}

// Change is the work as the merge gates will see it.
func (r Reader) Change(ctx context.Context, w *Work) (git.Change, error) {
	forkPoint, err := r.ForkPoint(ctx, w)
	if err != nil {
		return git.Change{}, err
	}
	return r.Clone.Between(ctx, forkPoint, w.Tip)
}

func pathsOf(files []store.File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}
