package github

import (
	"context"

	rest "github.com/google/go-github/v62/github"
)

// Commit is one commit of a pull request. Its names and addresses are whatever its maker typed.
type Commit struct {
	Message           string
	Author, Committer Identity
	Account           User // the one that has the author's address, if any
	IsMerge           bool
}

// Identity is a person as git knows them.
type Identity struct{ Name, Email string }

func (i Identity) String() string { return i.Name + " <" + i.Email + ">" }

func commitFrom(theirs *rest.RepositoryCommit) Commit {
	commit := theirs.GetCommit()
	identity := func(person *rest.CommitAuthor) Identity { return Identity{person.GetName(), person.GetEmail()} }
	return Commit{
		Message: commit.GetMessage(), Author: identity(commit.GetAuthor()), Committer: identity(commit.GetCommitter()),
		Account: UserFrom(theirs.GetAuthor(), ""), IsMerge: theirs != nil && len(theirs.Parents) > 1,
	}
}

// PullCommits lists a pull request's commits, oldest first. GitHub's list ends at 250.
func (r *Repo) PullCommits(ctx context.Context, number int) ([]Commit, error) {
	commits, err := list(commitFrom, func(page rest.ListOptions) ([]*rest.RepositoryCommit, *rest.Response, error) {
		return r.api.PullRequests.ListCommits(ctx, r.owner, r.name, number, &page)
	})
	return commits, explain(err, "pull-requests: read", "list the commits of #%d", number)
}
