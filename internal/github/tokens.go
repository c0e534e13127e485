package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	errNoToken    = errors.New("the App has no token")
	errOutOfReach = fmt.Errorf("%w, as its installation lacks the repository or a permission", errNoToken)
)

// A tokenCache makes and renews an App's installation tokens for one repository.
type tokenCache struct {
	installation *Installation
	repository   string // without its owner

	lock        sync.Mutex
	permissions map[string]string
	issued      []issued // the last one is in use
	renewAt     time.Time
}

type issued struct {
	Token     string
	ExpiresAt time.Time `json:"expires_at"`
}

// token renews a token at half of its life. So what it returns outlasts a long transfer, and a failed renewal can be tried again later.
func (l *tokenCache) token(ctx context.Context, refused string) (string, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	current := l.current()
	usable := current.Token != refused && time.Now().Before(current.ExpiresAt)
	if usable && time.Now().Before(l.renewAt) {
		return current.Token, nil
	}
	if usable { // Git needs the token too, and must not wait for an outage of the API.
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, l.installation.repo.transport.timeout)
		defer stop()
	}
	if err := l.renew(ctx, l.permissions); err != nil && !usable {
		return "", withoutToken(err)
	} else if err != nil {
		l.renewAt = halfwayTo(current.ExpiresAt)
	}
	return l.current().Token, nil
}

// withoutToken does not wrap the cause, whose 404 must not pass for the answer to another request.
func withoutToken(cause error) error {
	kind := errNoToken
	if Status(cause) == http.StatusUnprocessableEntity {
		kind = errOutOfReach
	}
	return fmt.Errorf("%w: %s", kind, cause.Error())
}

func (l *tokenCache) current() (last issued) {
	if len(l.issued) > 0 {
		last = l.issued[len(l.issued)-1]
	}
	return last
}

func (l *tokenCache) renew(ctx context.Context, permissions map[string]string) error {
	if len(permissions) == 0 { // GitHub would give all that the App has.
		return errors.New("no permission was asked for")
	}
	i, made := l.installation, issued{}
	_, err := send(ctx, i.app, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", i.facts.ID),
		map[string]any{"repositories": []string{l.repository}, "permissions": permissions}, &made)
	if err = requireField("token", made.Token != "" && !made.ExpiresAt.IsZero(), err); err != nil {
		return explainAsApp(err, "make a token for the App "+i.facts.Slug)
	}
	i.onNewToken(made.Token)
	i.repo.transport.newTokens.add(made.Token, l.repository)
	l.permissions, l.issued, l.renewAt = permissions, append(l.issued, made), halfwayTo(made.ExpiresAt)
	return nil
}

func halfwayTo(end time.Time) time.Time { return time.Now().Add(time.Until(end) / 2) }

// Revoke ends every token that has not expired. It does so concurrently, since a cancelled job has little time.
func (i *Installation) Revoke(ctx context.Context) error {
	var revoking errgroup.Group
	all := slices.Concat(i.forRepo.drain(), i.forMembers.drain())
	for _, other := range i.forOthers.Range {
		all = append(all, other.(*tokenCache).drain()...)
	}
	for _, made := range all {
		if time.Now().After(made.ExpiresAt) {
			continue
		}
		revoking.Go(func() error {
			client, _ := i.repo.connect(fixed(made.Token))
			_, err := client.Apps.RevokeInstallationToken(ctx)
			if err = explain(err, "", "revoke the App's token, which expires within an hour"); Status(err) != http.StatusUnauthorized {
				return err
			}
			return nil // The token has expired or was revoked already.
		})
	}
	return revoking.Wait()
}

// drain returns the tokens that were made, and keeps the cache from making more.
func (l *tokenCache) drain() []issued {
	l.lock.Lock()
	defer l.lock.Unlock()
	all := l.issued
	l.issued, l.permissions = nil, nil
	return all
}

var errNeverAccepted = errors.New("GitHub shows the token nothing of this repository; check that it has access, and `contents: read`")

// newTokens are the installation tokens that GitHub has not accepted yet. For some seconds it can answer
// one with 401, 403 or 404, and a 404 would pass for "no such file" or "not on that team".
type newTokens struct {
	owner    *url.URL // where the addresses of its repositories start
	patience RetryPolicy
	untried  sync.Map // for each token, the address of a repository that it must be able to read
}

func (n *newTokens) add(token, repository string) {
	n.untried.Store(token, n.owner.JoinPath(repository).String())
}

// IsInstallationToken holds for a workflow's token too.
func IsInstallationToken(token string) bool { return strings.HasPrefix(token, "ghs_") }

// attemptOnceAccepted makes one attempt. If a new token is refused, it waits until that token can read the repository, and makes another.
func (t *transport) attemptOnceAccepted(request *http.Request, body []byte, token string) (*http.Response, error) {
	repository, isNew := t.newTokens.untried.Load(token)
	response, err := t.attempt(request, body, token)
	if !isNew || err != nil {
		return response, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		t.newTokens.untried.Delete(token)
	}
	if !t.refusesToken(response) || request.Method == http.MethodPut { // A merge never waits; see retrier.
		return response, nil
	}
	if t.awaitAcceptance(request.Context(), token, repository.(string)) {
		return t.attempt(request, body, token)
	} else if response.StatusCode == http.StatusNotFound {
		return nil, errNeverAccepted
	}
	return response, nil
}

func (t *transport) refusesToken(response *http.Response) bool {
	if response.StatusCode == http.StatusForbidden {
		_, limited := t.rateLimit(response)
		return !limited && response.Header.Get("X-RateLimit-Remaining") != "0"
	}
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusNotFound
}

func (t *transport) awaitAcceptance(ctx context.Context, token, repository string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, repository, nil)
	if err != nil {
		return false
	}
	for backoff := t.newTokens.patience.Start(); ; {
		response, err := t.attempt(request, nil, token) //nolint:bodyclose // It is in memory.
		if err == nil && response.StatusCode < http.StatusBadRequest {
			t.newTokens.untried.Delete(token)
			return true
		}
		if !backoff.Wait(ctx, 0, "") {
			return false
		}
	}
}
