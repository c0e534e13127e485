package github

import (
	"context"
	"errors"
)

// Settings are the repository's own.
type Settings struct {
	DefaultBranch string
	Organization  bool // an organization owns it
}

// Settings reads the repository's settings.
func (r *Repo) Settings(ctx context.Context) (Settings, error) {
	found, _, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	settings := Settings{DefaultBranch: found.GetDefaultBranch(), Organization: found.GetOwner().GetType() == "Organization"}
	err = needing("default branch", settings.DefaultBranch != "", err)
	return settings, explain(err, "contents: read", "read the repository %s", r.FullName())
}

// DeleteBranch removes a branch, if it is still there.
func (r *Repo) DeleteBranch(ctx context.Context, branch string) error {
	_, err := r.api.Git.DeleteRef(ctx, r.owner, r.name, "heads/"+branch)
	err = explain(err, "contents: write", "delete the branch %s", branch)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Message == "Reference does not exist" {
		return nil
	}
	return goneAlready(err)
}
