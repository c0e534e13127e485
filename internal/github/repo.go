// Package github is the GitHub client: go-github behind plain types, with paging,
// deadlines, safe retries and errors that say what to do. It decides nothing.
// Each user of it declares the few methods that it needs as an interface.
package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/redact"
)

const (
	defaultTimeout = 20 * time.Second
	pageSize       = 100
	// maxPages keeps a list within 10,000 entries.
	maxPages     = 100
	maxListBytes = 64 << 20
)

// Options say which repository to talk to, and as whom.
type Options struct {
	APIURL     string // https://api.github.com when empty
	Repository string // owner/name
	Token      string
	OrgToken   string        // reads teams and members; Token when empty
	BotLogin   string        // the login of an App's token, which GitHub does not tell
	Timeout    time.Duration // for one attempt at one request; pauses scale with it
	Redactor   *redact.Redactor
	// CountsOnlyUnedited picks the comments, besides commands, that an edit makes void. For those, Edited is checked with GitHub.
	CountsOnlyUnedited func(Comment) bool
}

// Repo is one repository on GitHub. It is safe for concurrent use.
type Repo struct {
	owner, name             string
	api, org                *rest.Client
	transport, orgTransport *transport
	appTransport            *transport    // nil unless an App has signed in
	installation            *Installation // likewise
	hasOrgToken             bool
	connect                 func(tokenSource) (*rest.Client, *transport)
	countsOnlyUnedited      func(Comment) bool
	canReadFiles            atomic.Bool // the token has read something that takes `contents: read`

	identity   sync.Mutex
	knownLogin string
}

// Open returns a client for the repository. It makes no request.
func Open(options Options) (*Repo, error) {
	owner, name, _ := strings.Cut(options.Repository, "/")
	if owner == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("the repository is %q; write it as owner/name, in GITHUB_REPOSITORY or --repo", options.Repository)
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(options.APIURL, "https://api.github.com"), "/") + "/")
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("GITHUB_API_URL is %q, which is no URL", options.APIURL)
	}
	timeout := cmp.Or(options.Timeout, defaultTimeout)
	fresh := &newTokens{owner: base.JoinPath("repos", owner), patience: RetryPolicy{Limit: 2 * timeout, Logf: func(string, ...any) {}}}
	if IsInstallationToken(options.Token) {
		fresh.add(options.Token, name)
	}
	connect := func(token tokenSource) (*rest.Client, *transport) {
		t := newTransport(originOf(base), token, timeout, options.Redactor)
		t.newTokens, t.repository = fresh, fresh.owner.JoinPath(name).String()
		client := rest.NewClient(&http.Client{Transport: t})
		client.BaseURL, client.UserAgent = base, "autoducks-action"
		return client, t
	}
	repo := &Repo{
		owner: owner, name: name, knownLogin: loginOf(options), hasOrgToken: options.OrgToken != "", connect: connect,
		countsOnlyUnedited: options.CountsOnlyUnedited,
	}
	repo.api, repo.transport = connect(fixed(options.Token))
	repo.org, repo.orgTransport = connect(fixed(cmp.Or(options.OrgToken, options.Token)))
	return repo, nil
}

// FullName is owner/name.
func (r *Repo) FullName() string { return r.owner + "/" + r.name }

// Token is what git signs in with now. It replaces the one that GitHub has refused, if it can.
func (r *Repo) Token(ctx context.Context, refused string) (string, error) {
	return r.transport.token(ctx, refused)
}

// RateLimitRemaining is how many requests the token has left this hour, once GitHub has said.
func (r *Repo) RateLimitRemaining() (remaining int, known bool) {
	left := r.transport.remaining.Load()
	return int(left), left >= 0
}

// RateLimitReset is when the token's requests are renewed. It is long ago if GitHub has not said.
func (r *Repo) RateLimitReset() time.Time { return time.Unix(r.transport.reset.Load(), 0) }

// list reads every page and converts each entry.
func list[Theirs, Ours any](
	convert func(Theirs) Ours, fetch func(rest.ListOptions) ([]Theirs, *rest.Response, error),
) ([]Ours, error) {
	var all []Ours
	var size int64
	page := rest.ListOptions{PerPage: pageSize}
	for range maxPages {
		entries, response, err := fetch(page)
		if err = requireField("list", entries != nil, err); err != nil {
			return nil, err
		}
		if size += response.ContentLength; size > maxListBytes {
			return nil, fmt.Errorf("the list is over the limit of %d MB", maxListBytes>>20)
		}
		for _, entry := range entries {
			all = append(all, convert(entry))
		}
		if response.NextPage == 0 {
			return all, nil
		}
		page.Page = response.NextPage
	}
	return nil, fmt.Errorf("there are more than %d entries, which is the limit", maxPages*pageSize)
}

// send is for a request that go-github lacks. The reply is dropped if into is nil.
func send(ctx context.Context, client *rest.Client, method, route string, body, into any) (*rest.Response, error) {
	request, err := client.NewRequest(method, route, body)
	if err != nil {
		return nil, err
	}
	return client.Do(ctx, request, into)
}

func (r *Repo) post(ctx context.Context, route string, body, into any) error {
	_, err := send(ctx, r.api, http.MethodPost, "repos/"+r.FullName()+"/"+route, body, into)
	return err
}

// getPage reads one page of a list for which go-github's types will not do.
func (r *Repo) getPage(ctx context.Context, route string, query url.Values, page rest.ListOptions, into any) (*rest.Response, error) {
	query.Set("per_page", strconv.Itoa(page.PerPage))
	query.Set("page", strconv.Itoa(max(page.Page, 1)))
	return send(ctx, r.api, http.MethodGet, "repos/"+r.FullName()+"/"+route+"?"+query.Encode(), nil, into)
}

// Settings are the repository's own.
type Settings struct {
	DefaultBranch string
	Organization  bool // an organization owns it
	NoIssues      bool
}

// Settings reads the repository's settings.
func (r *Repo) Settings(ctx context.Context) (Settings, error) {
	found, _, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	settings := Settings{DefaultBranch: found.GetDefaultBranch(), Organization: found.GetOwner().GetType() == "Organization"}
	settings.NoIssues = found != nil && found.HasIssues != nil && !*found.HasIssues
	err = requireField("default branch", settings.DefaultBranch != "", err)
	return settings, explain(err, "contents: read", "read the repository %s", r.FullName())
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

// ActionsMayCreatePulls reads the setting that lets a workflow's token open pull requests. Only an admin may.
func (r *Repo) ActionsMayCreatePulls(ctx context.Context) (bool, error) {
	found, _, err := r.api.Repositories.GetDefaultWorkflowPermissions(ctx, r.owner, r.name)
	return found.GetCanApprovePullRequestReviews(), explain(err, "", "read the repository's Actions settings")
}

// graphQL is for the few things that REST cannot do. It may be repeated, so a mutation must be idempotent.
func (r *Repo) graphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	return r.graphQLOnce(idempotent(ctx), query, variables, data)
}

// graphQLOnce is for a mutation that must not be sent twice.
func (r *Repo) graphQLOnce(ctx context.Context, query string, variables map[string]any, data any) error {
	var reply struct {
		Data   json.RawMessage
		Errors []struct{ Type, Message string }
	}
	// The route is /graphql on github.com, and /api/graphql beside Enterprise Server's /api/v3.
	body := map[string]any{"query": query, "variables": variables}
	if _, err := send(ctx, r.api, http.MethodPost, "../graphql", body, &reply); err != nil {
		return err
	}
	switch {
	case len(reply.Errors) == 0 && len(reply.Data) == 0:
		return requireField("data", false, nil)
	case len(reply.Errors) == 0:
		return json.Unmarshal(reply.Data, data)
	case reply.Errors[0].Type == "FORBIDDEN": // It comes with status 200.
		return &rest.ErrorResponse{Response: &http.Response{StatusCode: http.StatusForbidden}, Message: reply.Errors[0].Message}
	case reply.Errors[0].Type == "UNPROCESSABLE":
		return &rest.ErrorResponse{Response: &http.Response{StatusCode: http.StatusUnprocessableEntity}, Message: reply.Errors[0].Message}
	case reply.Errors[0].Type == "NOT_FOUND":
		return unresolvedError(reply.Errors[0].Message)
	}
	return errors.New(reply.Errors[0].Message)
}
