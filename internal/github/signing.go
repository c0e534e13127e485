package github

import (
	"context"
	"fmt"
	"net/http"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/lazy"
)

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
	if hidden := IsNotFound(err) || Status(err) == http.StatusForbidden && !IsPassing(err); hidden {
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
	ctx = context.WithValue(idempotent(ctx), verbatim{}, true) // A commit whose reply was lost is on no branch.
	made, _, err := r.api.Git.CreateCommit(ctx, r.owner, r.name, wanted, nil)
	if err = needing("commit", commitID().MatchString(made.GetSHA()), err); err != nil {
		return "", explain(err, "contents: write", "have a commit signed")
	}
	if !made.GetVerification().GetVerified() {
		return "", UnverifiedError{made.GetVerification().GetReason()}
	}
	return made.GetSHA(), nil
}
