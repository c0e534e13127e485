// Package github is the GitHub client: go-github behind plain types, with paging,
// deadlines, safe retries and errors that say what to do. It decides nothing.
// Each user of it declares the few methods that it needs as an interface.
package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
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
	// CountsOnlyUnedited tells the comments, besides commands, for which Edited must be exact.
	CountsOnlyUnedited func(Comment) bool
}

// Repo is one repository on GitHub. It is safe for concurrent use.
type Repo struct {
	owner, name         string
	api, org            *rest.Client
	traffic, orgTraffic *transport
	appTraffic          *transport    // nil unless an App has signed in
	installation        *Installation // likewise
	hasOrgToken         bool
	connect             func(tokenSource) (*rest.Client, *transport)
	countsOnlyUnedited  func(Comment) bool
	seesFiles           atomic.Bool // the token has read something that takes `contents: read`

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
		traffic := newTransport(originOf(base), token, timeout, options.Redactor)
		traffic.newTokens = fresh
		client := rest.NewClient(&http.Client{Transport: traffic})
		client.BaseURL, client.UserAgent = base, "autoducks-action"
		return client, traffic
	}
	repo := &Repo{
		owner: owner, name: name, knownLogin: loginOf(options), hasOrgToken: options.OrgToken != "", connect: connect,
		countsOnlyUnedited: options.CountsOnlyUnedited,
	}
	repo.api, repo.traffic = connect(fixed(options.Token))
	repo.org, repo.orgTraffic = connect(fixed(cmp.Or(options.OrgToken, options.Token)))
	return repo, nil
}

// FullName is owner/name.
func (r *Repo) FullName() string { return r.owner + "/" + r.name }

// Token is what git signs in with now. It replaces the one that GitHub has refused, if it can.
func (r *Repo) Token(ctx context.Context, refused string) (string, error) {
	return r.traffic.token(ctx, refused)
}

// Allowance is how many requests the token has left this hour, once GitHub has said.
func (r *Repo) Allowance() (remaining int, known bool) {
	left := r.traffic.remaining.Load()
	return int(left), left >= 0
}

// list reads every page and converts each entry.
func list[Theirs, Ours any](
	convert func(Theirs) Ours, fetch func(rest.ListOptions) ([]Theirs, *rest.Response, error),
) ([]Ours, error) {
	var all []Ours
	var size int64
	page := rest.ListOptions{PerPage: pageSize}
	for range maxPages {
		entries, response, err := fetch(page)
		if err = needing("list", entries != nil, err); err != nil {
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

// post is for a write that go-github lacks, and whose reply tells us nothing.
func (r *Repo) post(ctx context.Context, route string, body any) error {
	request, err := r.api.NewRequest(http.MethodPost, "repos/"+r.FullName()+"/"+route, body)
	if err == nil {
		_, err = r.api.Do(ctx, request, nil)
	}
	return err
}
