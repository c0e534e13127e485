package github

import (
	"context"
	"sync"
	"time"
)

// RetryPolicy is shared by all requests to one service, so that a lasting outage is waited for once, and not by each of them.
type RetryPolicy struct {
	Limit time.Duration // how long one request is repeated
	Logf  func(format string, args ...any)

	lock       sync.Mutex
	quickUntil time.Time
}

// Backoff is the course of one request.
type Backoff struct {
	policy  *RetryPolicy
	quick   bool // another request has just waited in vain
	end     time.Time
	repeats int
}

// Start comes before a request's first attempt.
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
	case left <= 0 && b.quick:
		return false
	case left <= 0 && b.repeats > 0: // An attempt that hangs can take all of the time, and still gets one repeat.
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
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
