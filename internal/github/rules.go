package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	rest "github.com/google/go-github/v62/github"
)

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
