package github

import (
	"context"
	"errors"
	"slices"

	rest "github.com/google/go-github/v62/github"
)

// Merge describes the merge of one commit.
type Merge struct {
	Head           string // GitHub answers 409 if the pull request is at any other commit
	Method         string
	Title, Message string
}

// Merge merges a pull request. It is never retried: after an error the merge may have happened.
func (r *Repo) Merge(ctx context.Context, number int, merge Merge) error {
	if merge.Head == "" { // GitHub would merge whatever is there.
		return explain(errors.New("no head commit was named"), "", "merge #%d", number)
	}
	result, _, err := r.api.PullRequests.Merge(ctx, r.owner, r.name, number, merge.Message, &rest.PullRequestOptions{
		SHA: merge.Head, MergeMethod: merge.Method, CommitTitle: merge.Title, DontDefaultIfBlank: true,
	})
	if err == nil && !result.GetMerged() {
		err = errors.New("GitHub did not confirm it")
	}
	return explain(err, "contents: write", "merge #%d", number)
}

// MergeMethods says which of squash, merge and rebase the repository allows.
// GitHub tells only a token that can push; for any other the map is empty.
func (r *Repo) MergeMethods(ctx context.Context) (map[string]bool, error) {
	found, _, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return nil, explain(err, "contents: read", "read the repository %s", r.FullName())
	}
	allowed := map[string]bool{}
	told := map[string]*bool{"squash": found.AllowSquashMerge, "merge": found.AllowMergeCommit, "rebase": found.AllowRebaseMerge}
	for method, setting := range told {
		if setting != nil {
			allowed[method] = *setting
		}
	}
	return allowed, nil
}

// LatelyClosed lists the 30 closed pull requests that changed last: newest merge first, and those never merged last.
func (r *Repo) LatelyClosed(ctx context.Context) ([]Pull, error) {
	options := rest.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc", ListOptions: rest.ListOptions{PerPage: 30}}
	closed, _, err := r.api.PullRequests.List(ctx, r.owner, r.name, &options)
	slices.SortFunc(closed, func(a, b *rest.PullRequest) int { return b.GetMergedAt().Compare(a.GetMergedAt().Time) })
	var pulls []Pull
	for _, pull := range closed {
		pulls = append(pulls, pullFrom(pull))
	}
	return pulls, explain(err, "pull-requests: read", "list closed pull requests")
}
