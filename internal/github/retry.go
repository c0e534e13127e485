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
	"sync"
	"time"

	"github.com/org/autoducks-action/internal/clock"
	"github.com/org/autoducks-action/internal/markdown"
)

// A failed request is repeated only if it cannot take effect twice, which retrier decides. By default it gets quickAttempts.
// After OutlastFaults it follows a RetryPolicy, which git and the ledger use too.

// A RetryPolicy is shared by all requests to one service. Once one request has waited for an outage in vain, the next ones give up quickly.
type RetryPolicy struct {
	Limit time.Duration // how long one request is repeated
	Until time.Time     // how long an outage is waited for, past that limit
	Logf  func(format string, args ...any)

	lock       sync.Mutex
	quickUntil time.Time
}

// A Backoff times the attempts at one request.
type Backoff struct {
	policy  *RetryPolicy
	quick   bool // another request has just waited in vain
	end     time.Time
	repeats int
	// IsOutage is asked each time that the limit would end the attempts. While it holds, they go on until the policy's Until.
	IsOutage func() bool
}

// Start is called before a request's first attempt.
func (p *RetryPolicy) Start() *Backoff {
	p.lock.Lock()
	defer p.lock.Unlock()
	if now := time.Now(); now.Before(p.quickUntil) {
		return &Backoff{policy: p, quick: true, end: now.Add(p.Limit / 100)}
	}
	return &Backoff{policy: p, end: time.Now().Add(p.Limit)}
}

func (p *RetryPolicy) giveUp() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.quickUntil = time.Now().Add(5 * p.Limit)
}

// Wait pauses after a failed attempt, and reports whether to make another.
// retryAfter is what a rate limit asks for. It does not count toward the limit, but must end before the context's deadline.
func (b *Backoff) Wait(ctx context.Context, retryAfter time.Duration, fault string) bool {
	limit, left := b.policy.Limit, time.Until(b.end)
	switch {
	case left > 0 || b.repeats == 0 && !b.quick: // An attempt that hangs can take all of the time, and still gets one repeat.
	case b.IsOutage != nil && time.Now().Before(b.policy.Until) && b.IsOutage():
		left, b.quick = time.Until(b.policy.Until), false
	case b.quick:
		return false
	default:
		b.policy.giveUp()
		return false
	}
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = time.Now().Add(2 * limit)
	}
	pause := retryAfter + min(limit/100<<min(b.repeats, 4), max(left, 0))
	if ctx.Err() != nil || pause > time.Until(deadline) {
		return false
	}
	b.repeats, b.end = b.repeats+1, b.end.Add(retryAfter)
	b.policy.Logf("Trying again in %s: %s", pause.Round(time.Millisecond), fault)
	return clock.Sleep(ctx, pause)
}

// quickAttempts is all that a request gets until OutlastFaults is called.
const quickAttempts = 3

// OutlastFaults is for work that costs money to do again. From now on a temporary fault is retried for two request timeouts,
// an outage until the time given, and a rate limit is waited out if the context's deadline allows. No request may be under way.
func (r *Repo) OutlastFaults(until time.Time, logf func(format string, args ...any)) {
	r.transport.retries = &RetryPolicy{Limit: 2 * r.transport.timeout, Until: until, Logf: logf}
	if r.orgTransport.retries = r.transport.retries; r.appTransport != nil {
		r.appTransport.retries = r.transport.retries
	}
}

// partialOutage is how many request timeouts, past the policy's limit, one request may fail while GitHub answers others.
// Such a request may be broken for good, and must not use up the run's time.
const partialOutage = 7

// backoff waits for as long as the API as a whole is away.
func (t *transport) backoff(ctx context.Context) *Backoff {
	b, window := t.retries.Start(), partialOutage*t.timeout
	var awayAt time.Time // An API that is coming back answers some requests and not others.
	b.IsOutage = func() bool {
		if !b.quick && time.Since(b.end) < window {
			return true
		}
		if t.isAway(ctx) {
			awayAt = time.Now()
		}
		return time.Since(awayAt) < window
	}
	return b
}

// isAway reports whether GitHub fails even to show the repository.
func (t *transport) isAway(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.repository, nil)
	if err != nil {
		return false
	}
	response, err := t.withToken(request, nil) //nolint:bodyclose // It is in memory.
	return err != nil || response.StatusCode >= http.StatusInternalServerError
}

// idempotent marks the context of a POST that does no more when it is sent twice.
func idempotent(ctx context.Context) context.Context {
	return context.WithValue(ctx, idempotentKey{}, true)
}

type idempotentKey struct{}

// retrier returns a function that pauses after an attempt at the request, and reports whether to make another.
// It repeats only a request that a rate limit turned away, or an idempotent one.
func (t *transport) retrier(request *http.Request) func(*http.Response, error) bool {
	ctx, method := request.Context(), request.Method
	if method == http.MethodPut { // A merge is a PUT, and the facts that allowed it could change during a pause.
		return func(*http.Response, error) bool { return false }
	}
	wait := t.quickWait()
	if t.retries != nil {
		wait = t.backoff(ctx).Wait
	}
	repeatable := method != http.MethodPost || t.repeatsAll || t.retries != nil && ctx.Value(idempotentKey{}) != nil
	return func(response *http.Response, err error) bool {
		doing := method + " " + request.URL.Path
		if err != nil {
			// Asking for a token, and waiting for it to work, have had their own repeats.
			final := errors.Is(err, ErrTooLarge) || errors.Is(err, errNoToken) || errors.Is(err, errNeverAccepted)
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
		return clock.Sleep(ctx, max(retryAfter, t.timeout/100<<attempts))
	}
}

// rateLimit reports whether a rate limit turned the request away, and for how long.
func (t *transport) rateLimit(response *http.Response) (retryAfter time.Duration, limited bool) {
	reply, _ := io.ReadAll(response.Body) // It is in memory.
	response.Body = io.NopCloser(bytes.NewReader(reply))
	header, status, outlasting := response.Header, response.StatusCode, t.retries != nil
	limitSpent := header.Get("X-RateLimit-Remaining") == "0"
	graphQLRefused := limitSpent && strings.HasSuffix(response.Request.URL.Path, "/graphql") && bytes.Contains(reply, []byte(`"RATE_LIMIT`))
	if status != http.StatusForbidden && status != http.StatusTooManyRequests && !graphQLRefused {
		return 0, false
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return max(time.Duration(seconds)*time.Second, 0), true
	}
	if limitSpent {
		reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
		return max(time.Until(time.Unix(reset, 0)), 0), outlasting && err == nil
	}
	return 3 * t.timeout, status == http.StatusTooManyRequests || outlasting && bytes.Contains(reply, []byte("rate limit"))
}

// createOnce makes a write that must not happen twice. After OutlastFaults it repeats a write that met a temporary fault,
// unless existing lists something that isOurs. In that case the write took effect, and only its reply was lost.
func createOnce[T any](
	ctx context.Context, r *Repo, create func() (T, error), existing func() ([]T, error), isOurs func(T) bool,
) (T, error) {
	if r.transport.retries == nil {
		return create()
	}
	for backoff := r.transport.backoff(ctx); ; {
		created, err := create()
		failure, _ := errors.AsType[*Error](err)
		if !IsTemporary(err) || failure.RateLimited || !backoff.Wait(ctx, 0, err.Error()) { // The transport has waited for a rate limit.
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
	return author.Is(login) && strings.TrimSpace(stored) == strings.TrimSpace(markdown.Cut(r.transport.redactor.String(sent), MaxTextBytes))
}
