package github

import "context"

// ActionsMayCreatePulls reads the setting that lets a workflow's token open pull requests. Only an admin may.
func (r *Repo) ActionsMayCreatePulls(ctx context.Context) (bool, error) {
	found, _, err := r.api.Repositories.GetDefaultWorkflowPermissions(ctx, r.owner, r.name)
	return found.GetCanApprovePullRequestReviews(), explain(err, "", "read the repository's Actions settings")
}

// FindTeam fails, with IsNotFound, for a team that is missing or that the token cannot see.
func (r *Repo) FindTeam(ctx context.Context, org, slug string) error {
	_, _, err := r.org.Teams.GetTeamBySlug(ctx, org, slug)
	return explain(err, "", "read the team @%s/%s", org, slug)
}
