package hub

import (
	"context"
	"errors"

	"github.com/google/go-github/v62/github"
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
	result, _, err := r.api.PullRequests.Merge(ctx, r.owner, r.name, number, merge.Message, &github.PullRequestOptions{
		SHA: merge.Head, MergeMethod: merge.Method, CommitTitle: merge.Title, DontDefaultIfBlank: true,
	})
	if err == nil && !result.GetMerged() {
		err = errors.New("GitHub did not confirm it")
	}
	return explain(err, "contents: write", "merge #%d", number)
}
