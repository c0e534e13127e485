package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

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

// onceAccepted makes one attempt. If a new token is refused, it waits until that token can read the repository, and makes another.
func (t *transport) onceAccepted(request *http.Request, body []byte, token string) (*http.Response, error) {
	repository, isNew := t.newTokens.untried.Load(token)
	response, err := t.attempt(request, body, token)
	if !isNew || err != nil {
		return response, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		t.newTokens.untried.Delete(token)
	}
	if !t.refusesToken(response) || request.Method == http.MethodPut { // A merge's verdict must not go stale in a pause.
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
