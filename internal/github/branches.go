package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/lazy"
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
	err = requireField("commit", ref.GetObject() != nil, err)
	return ref.GetObject().GetSHA(), ignoreGone(explain(err, "contents: read", "read the branch %s", branch))
}

// DeleteBranch removes a branch, if it is still there.
func (r *Repo) DeleteBranch(ctx context.Context, branch string) error {
	_, err := r.api.Git.DeleteRef(ctx, r.owner, r.name, "heads/"+branch)
	err = explain(err, "contents: write", "delete the branch %s", branch)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Message == "Reference does not exist" {
		return nil
	}
	return ignoreGone(err)
}

// MergeBase is the last commit that a branch and a head have in common.
func (r *Repo) MergeBase(ctx context.Context, branch, head string) (string, error) {
	compared, _, err := r.api.Repositories.CompareCommits(ctx, r.owner, r.name, branch, head, &rest.ListOptions{PerPage: 1})
	base := compared.GetMergeBaseCommit().GetSHA()
	return base, explain(requireField("merge base", base != "", err), "contents: read", "find where %.12s left %s", head, branch)
}

// BranchRules are what the rulesets of a branch ask of a merge. Classic branch protection
// is not among them: only an administrator can read it.
type BranchRules struct {
	RequiredChecks []string
	MergeQueue     bool
	Signatures     bool
}

// rule stands in for go-github's type, which fails on any kind of rule newer than itself.
type rule struct {
	Type       string `json:"type"`
	Parameters struct {
		Checks []struct {
			Context string `json:"context"`
		} `json:"required_status_checks"`
	} `json:"parameters"`
}

// BranchRules reads the rules in force on a branch.
func (r *Repo) BranchRules(ctx context.Context, branch string) (BranchRules, error) {
	asItIs := func(same rule) rule { return same }
	found, err := list(asItIs, func(page rest.ListOptions) (rules []rule, response *rest.Response, err error) {
		response, err = r.getPage(ctx, "rules/branches/"+url.PathEscape(branch), url.Values{}, page, &rules)
		return rules, response, err
	})
	if err = explain(err, "", "read the rules of the branch %s", branch); err != nil && !hasNoRulesets(err) {
		return BranchRules{}, err
	}
	var rules BranchRules
	for _, rule := range found {
		rules.MergeQueue = rules.MergeQueue || rule.Type == "merge_queue"
		rules.Signatures = rules.Signatures || rule.Type == "required_signatures"
		for _, check := range rule.Parameters.Checks {
			rules.RequiredChecks = append(rules.RequiredChecks, check.Context)
		}
	}
	return rules, nil
}

// hasNoRulesets recognises a server, or a private repository's plan, without the feature.
func hasNoRulesets(err error) bool {
	return IsNotFound(err) || Status(err) == http.StatusForbidden && strings.Contains(err.Error(), "Upgrade to GitHub")
}

// signerLogin is the committer of what GitHub commits itself.
const signerLogin = "web-flow"

// Distance counts the commits that one side has and the other lacks.
type Distance struct{ Ahead, Behind int }

// Distance is how far a commit is from the tip that a branch has now.
func (r *Repo) Distance(ctx context.Context, branch, commit string) (Distance, error) {
	ref := "refs/heads/" + branch // A tag may have the same name.
	found, _, err := r.api.Repositories.CompareCommits(ctx, r.owner, r.name, ref, commit, &rest.ListOptions{PerPage: 1})
	err = requireField("counts", found != nil && found.AheadBy != nil && found.BehindBy != nil, err)
	return Distance{found.GetAheadBy(), found.GetBehindBy()}, explain(err, "contents: read", "compare %.12s with %s", commit, branch)
}

// Origin is a commit's parents and message, and who made it.
type Origin struct {
	Parents  []string
	Message  string
	ByGitHub bool // GitHub committed and signed it
	Author   User // anyone's claim, unless ByGitHub
}

// Origin reads one commit.
func (r *Repo) Origin(ctx context.Context, commit string) (Origin, error) {
	found, _, err := r.api.Repositories.GetCommit(ctx, r.owner, r.name, commit, &rest.ListOptions{PerPage: 1})
	if err = requireField("commit", found.GetCommit() != nil, err); err != nil {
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

// protectionQuery asks for the part of classic branch protection that binds the token, which takes no administrator.
const protectionQuery = `query($owner: String!, $name: String!, $ref: String!) {
	repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures } } } }`

var commitID = lazy.Regexp(`^[0-9a-f]{40,64}$`)

// RequiresSignatures reports whether a ruleset, or protection that the token can see, lets only verified commits into a branch.
func (r *Repo) RequiresSignatures(ctx context.Context, branch string) (bool, error) {
	if rules, err := r.BranchRules(ctx, branch); err != nil || rules.Signatures {
		return rules.Signatures, err
	}
	var data struct {
		Repository struct {
			Ref struct {
				RefUpdateRule struct{ RequiresSignatures bool }
			}
		}
	}
	err := r.graphQL(ctx, protectionQuery, map[string]any{"owner": r.owner, "name": r.name, "ref": "refs/heads/" + branch}, &data)
	err = explain(err, "contents: read", "read the protection of the branch %s", branch)
	if hidden := IsNotFound(err) || Status(err) == http.StatusForbidden && !IsTemporary(err); hidden {
		return false, nil
	}
	return data.Repository.Ref.RefUpdateRule.RequiresSignatures, err
}

// UnverifiedError says that GitHub made a commit, and does not show it as verified.
type UnverifiedError struct{ Reason string }

func (e UnverifiedError) Error() string {
	return fmt.Sprintf("GitHub did not sign the commit (%s); it signs only for the workflow's token or an App's, "+
		"and Enterprise Server only with web commit signing turned on", e.Reason)
}

// SignedCommit has GitHub commit a tree that it holds already, and moves no branch.
// It names no author or committer, since GitHub would not sign then.
func (r *Repo) SignedCommit(ctx context.Context, tree string, parents []string, message string) (string, error) {
	wanted := &rest.Commit{Message: &message, Tree: &rest.Tree{SHA: &tree}}
	for _, parent := range parents {
		wanted.Parents = append(wanted.Parents, &rest.Commit{SHA: &parent})
	}
	ctx = context.WithValue(idempotent(ctx), verbatimKey{}, true) // A commit whose reply was lost is on no branch.
	made, _, err := r.api.Git.CreateCommit(ctx, r.owner, r.name, wanted, nil)
	if err = requireField("commit", commitID().MatchString(made.GetSHA()), err); err != nil {
		return "", explain(err, "contents: write", "have a commit signed")
	}
	if !made.GetVerification().GetVerified() {
		return "", UnverifiedError{made.GetVerification().GetReason()}
	}
	return made.GetSHA(), nil
}
