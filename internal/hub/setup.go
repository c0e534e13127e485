package hub

import (
	"context"
	"errors"
)

// ActionsMayCreatePulls reads the setting that lets a workflow's token open pull requests. Only an admin may.
func (r *Repo) ActionsMayCreatePulls(ctx context.Context) (bool, error) {
	found, _, err := r.api.Repositories.GetDefaultWorkflowPermissions(ctx, r.owner, r.name)
	return found.GetCanApprovePullRequestReviews(), explain(err, "", "read the repository's Actions settings")
}

// AllowsMergeMethod takes squash, merge or rebase.
func (r *Repo) AllowsMergeMethod(ctx context.Context, method string) (bool, error) {
	found, _, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return false, explain(err, "contents: read", "read the repository %s", r.FullName())
	}
	allowed := map[string]*bool{"squash": found.AllowSquashMerge, "merge": found.AllowMergeCommit, "rebase": found.AllowRebaseMerge}[method]
	if allowed == nil {
		return false, errors.New("GitHub shows the allowed methods only to a token that can push")
	}
	return *allowed, nil
}

// HasBranch reports whether a branch has just that name.
func (r *Repo) HasBranch(ctx context.Context, branch string) (bool, error) {
	_, _, err := r.api.Git.GetRef(ctx, r.owner, r.name, "heads/"+branch)
	return err == nil, goneAlready(explain(err, "contents: read", "read the branch %s", branch))
}

// FindTeam fails, with IsNotFound, for a team that is missing or that the token cannot see.
func (r *Repo) FindTeam(ctx context.Context, org, slug string) error {
	_, _, err := r.org.Teams.GetTeamBySlug(ctx, org, slug)
	return explain(err, "", "read the team @%s/%s", org, slug)
}
