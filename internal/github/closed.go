package github

import (
	"context"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// maxClosedPages bounds the search in a busy repository.
const maxClosedPages = 10

// ClosedPulls lists closed pull requests, the last changed first, until it has passed the time or read 1000.
func (r *Repo) ClosedPulls(ctx context.Context, backTo time.Time) ([]Pull, error) {
	pulls, err := list(pullFrom, func(page rest.ListOptions) ([]*rest.PullRequest, *rest.Response, error) {
		options := rest.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc", ListOptions: page}
		found, response, err := r.api.PullRequests.List(ctx, r.owner, r.name, &options)
		if err == nil && len(found) > 0 && (page.Page == maxClosedPages || found[len(found)-1].GetUpdatedAt().Before(backTo)) {
			response.NextPage = 0
		}
		return found, response, err
	})
	return pulls, explain(err, "pull-requests: read", "list closed pull requests")
}
