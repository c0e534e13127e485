package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

const repoUsage = "the repository, as owner/name (default: GITHUB_REPOSITORY, or the origin remote)"

// token is the user's own, in the variables that the gh CLI reads.
func (s *session) token() string {
	return strings.TrimSpace(cmp.Or(s.env["GH_TOKEN"], s.env["GITHUB_TOKEN"]))
}

// openRepo connects to the repository that --repo names, or else to the checkout's.
func (s *session) openRepo(ctx context.Context, name string) (*github.Repo, error) {
	token := s.token()
	if token == "" {
		return nil, errors.New("this needs a token: set GH_TOKEN, for example to the output of `gh auth token`")
	}
	if name = cmp.Or(name, s.env["GITHUB_REPOSITORY"]); name == "" {
		var host string
		if host, name = git.At(s.dir).Origin(ctx); name == "" {
			return nil, errors.New("there is no origin remote to tell the repository by; give --repo owner/name")
		} else if !strings.EqualFold(host, "github.com") && s.env["GITHUB_API_URL"] == "" { // The token may be another server's.
			return nil, errors.New("the origin remote is not on github.com; set GITHUB_API_URL, or give --repo owner/name")
		}
	}
	return github.Open(github.Options{
		APIURL: s.env["GITHUB_API_URL"], Repository: name, Token: token, OrgToken: s.env["AUTODUCKS_ORG_TOKEN"], Redactor: s.redactor,
		CountsOnlyUnedited: state.CountsOnlyUnedited,
	})
}
