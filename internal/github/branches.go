package github

import (
	"context"
	"strings"

	rest "github.com/google/go-github/v62/github"
)

// BranchesStartingWith lists the names of the branches that have the prefix.
func (r *Repo) BranchesStartingWith(ctx context.Context, prefix string) ([]string, error) {
	name := func(ref *rest.Reference) string { return strings.TrimPrefix(ref.GetRef(), "refs/heads/") }
	branches, err := list(name, func(rest.ListOptions) ([]*rest.Reference, *rest.Response, error) {
		return r.api.Git.ListMatchingRefs(ctx, r.owner, r.name, &rest.ReferenceListOptions{Ref: "heads/" + prefix}) // It has no pages.
	})
	return branches, explain(err, "contents: read", "list the branches %s*", prefix)
}

// BranchTip is the commit that a branch is at, or "" if there is no such branch.
func (r *Repo) BranchTip(ctx context.Context, branch string) (string, error) {
	ref, _, err := r.api.Git.GetRef(ctx, r.owner, r.name, "heads/"+branch)
	err = needing("commit", ref.GetObject() != nil, err)
	return ref.GetObject().GetSHA(), goneAlready(explain(err, "contents: read", "read the branch %s", branch))
}
