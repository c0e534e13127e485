package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/markdown"
)

// quickAttempts is all that a request gets until OutlastFaults is called.
const quickAttempts = 3

// OutlastFaults is for work that costs money to do again. From now on a passing fault is retried for two request timeouts,
// and a rate limit is waited out if the context's deadline allows. No request may be under way.
func (r *Repo) OutlastFaults(logf func(format string, args ...any)) {
	r.traffic.retries = &RetryPolicy{Limit: 2 * r.traffic.timeout, Logf: logf}
	if r.orgTraffic.retries = r.traffic.retries; r.appTraffic != nil {
		r.appTraffic.retries = r.traffic.retries
	}
}

// idempotent marks the context of a POST that does no more when it is sent twice.
func idempotent(ctx context.Context) context.Context {
	return context.WithValue(ctx, idempotentKey{}, true)
}

type idempotentKey struct{}

// waiter returns what pauses between the attempts at one request, and reports whether to make another.
// It repeats only what cannot happen twice: a request that a rate limit turned away, or an idempotent one.
func (t *transport) waiter(request *http.Request) func(*http.Response, error) bool {
	ctx, method := request.Context(), request.Method
	if method == http.MethodPut { // That is how pull requests are merged, and a verdict must not go stale in a pause.
		return func(*http.Response, error) bool { return false }
	}
	wait := t.quickWait()
	if t.retries != nil {
		wait = t.retries.Start().Wait
	}
	repeatable := method != http.MethodPost || t.repeatsAll || t.retries != nil && ctx.Value(idempotentKey{}) != nil
	return func(response *http.Response, err error) bool {
		doing := method + " " + request.URL.Path
		if err != nil {
			// Asking for a token, and waiting for it to work, have had their own repeats.
			final := errors.Is(err, errReplyTooLarge) || errors.Is(err, errNoToken) || errors.Is(err, errNeverAccepted)
			return repeatable && !final && wait(ctx, 0, fmt.Sprintf("%s: %v", doing, err))
		}
		if retryAfter, limited := t.rateLimit(response); limited {
			return wait(ctx, retryAfter, doing+": waiting out GitHub's rate limit")
		}
		return repeatable && response.StatusCode >= http.StatusInternalServerError && wait(ctx, 0, doing+": "+response.Status)
	}
}

func (t *transport) quickWait() func(ctx context.Context, retryAfter time.Duration, fault string) bool {
	attempts := 0
	return func(ctx context.Context, retryAfter time.Duration, _ string) bool {
		if attempts++; attempts == quickAttempts || retryAfter > 3*t.timeout {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(max(retryAfter, t.timeout/100<<attempts)):
			return true
		}
	}
}

// rateLimit reports whether a rate limit turned the request away, and for how long.
func (t *transport) rateLimit(response *http.Response) (retryAfter time.Duration, limited bool) {
	reply, _ := io.ReadAll(response.Body) // It is in memory.
	response.Body = io.NopCloser(bytes.NewReader(reply))
	header, status, outlasting := response.Header, response.StatusCode, t.retries != nil
	hourSpent := header.Get("X-RateLimit-Remaining") == "0"
	graphQLRefused := hourSpent && strings.HasSuffix(response.Request.URL.Path, "/graphql") && bytes.Contains(reply, []byte(`"RATE_LIMIT`))
	if status != http.StatusForbidden && status != http.StatusTooManyRequests && !graphQLRefused {
		return 0, false
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return max(time.Duration(seconds)*time.Second, 0), true
	}
	if hourSpent {
		reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
		return max(time.Until(time.Unix(reset, 0)), 0), outlasting && err == nil
	}
	return 3 * t.timeout, status == http.StatusTooManyRequests || outlasting && bytes.Contains(reply, []byte("rate limit"))
}

// createOnce makes a write that must not happen twice. After OutlastFaults it repeats one that met a passing fault,
// unless existing lists something that isOurs: then the write took effect, and only its reply was lost.
func createOnce[T any](
	ctx context.Context, r *Repo, create func() (T, error), existing func() ([]T, error), isOurs func(T) bool,
) (T, error) {
	if r.traffic.retries == nil {
		return create()
	}
	for backoff := r.traffic.retries.Start(); ; {
		created, err := create()
		failure, _ := errors.AsType[*Error](err)
		if !IsPassing(err) || failure.RateLimited || !backoff.Wait(ctx, 0, err.Error()) { // The transport has waited for a rate limit.
			return created, err
		}
		found, unread := existing()
		if unread != nil {
			return created, err
		}
		for _, candidate := range slices.Backward(found) {
			if isOurs(candidate) {
				return candidate, nil
			}
		}
	}
}

// wrote reports whether a text on GitHub is one that we sent. Anyone can post the same words, so the author counts.
func (r *Repo) wrote(ctx context.Context, author User, stored, sent string) bool {
	login, _ := r.Login(ctx) // No author is "".
	return author.Is(login) && strings.TrimSpace(stored) == strings.TrimSpace(markdown.Cut(r.traffic.redactor.String(sent), MaxTextBytes))
}
