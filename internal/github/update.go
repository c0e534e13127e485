package github

import (
	"context"
	"errors"

	rest "github.com/google/go-github/v62/github"
)

// signerLogin is the committer of what GitHub commits itself.
const signerLogin = "web-flow"

// Distance counts the commits that one side has and the other lacks.
type Distance struct{ Ahead, Behind int }

// Distance is how far a commit is from the tip that a branch has now.
func (r *Repo) Distance(ctx context.Context, branch, commit string) (Distance, error) {
	ref := "refs/heads/" + branch // A tag may have the same name.
	found, _, err := r.api.Repositories.CompareCommits(ctx, r.owner, r.name, ref, commit, &rest.ListOptions{PerPage: 1})
	err = needing("counts", found != nil && found.AheadBy != nil && found.BehindBy != nil, err)
	return Distance{found.GetAheadBy(), found.GetBehindBy()}, explain(err, "contents: read", "compare %.12s with %s", commit, branch)
}

// Origin is where a commit comes from.
type Origin struct {
	Parents  []string
	Message  string
	ByGitHub bool // GitHub committed and signed it
	Author   User // anyone's claim, unless ByGitHub
}

// Origin reads one commit.
func (r *Repo) Origin(ctx context.Context, commit string) (Origin, error) {
	found, _, err := r.api.Repositories.GetCommit(ctx, r.owner, r.name, commit, &rest.ListOptions{PerPage: 1})
	if err = needing("commit", found.GetCommit() != nil, err); err != nil {
		return Origin{}, explain(err, "contents: read", "read the commit %.12s", commit)
	}
	origin := Origin{
		ByGitHub: found.GetCommit().GetVerification().GetVerified() && found.GetCommitter().GetLogin() == signerLogin,
		Author:   UserFrom(found.GetAuthor(), ""),
		Message:  found.GetCommit().GetMessage(),
	}
	for _, parent := range found.Parents {
		origin.Parents = append(origin.Parents, parent.GetSHA())
	}
	return origin, nil
}

// UpdateBranch asks GitHub to merge the base into a pull request that is at head. GitHub does so a moment later.
func (r *Repo) UpdateBranch(ctx context.Context, number int, head string) error {
	_, _, err := r.api.PullRequests.UpdateBranch(ctx, r.owner, r.name, number, &rest.PullRequestBranchUpdateOptions{ExpectedHeadSHA: &head})
	if _, accepted := errors.AsType[*rest.AcceptedError](err); accepted {
		return nil
	}
	return explain(err, "contents: write` and `pull-requests: write", "update the branch of #%d", number)
}
