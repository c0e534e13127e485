package github_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// fail is a request whose every attempt takes that long and fails. The clock is synctest's.
func fail(ctx context.Context, policy *github.RetryPolicy, attempt time.Duration) (took time.Duration) {
	start, backoff := time.Now(), policy.Start()
	for time.Sleep(attempt); backoff.Wait(ctx, 0, "502"); {
		time.Sleep(attempt)
	}
	return time.Since(start)
}

func TestAnOutageIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := &github.RetryPolicy{Limit: time.Minute, Logf: t.Logf}
		for i, step := range []struct{ idle, attempt, want time.Duration }{
			{0, 0, time.Minute},
			{0, 0, 600 * time.Millisecond},
			{0, 20 * time.Second, 20 * time.Second},
			{10 * time.Minute, 0, time.Minute},
			{10 * time.Minute, time.Minute, 2 * time.Minute},
		} {
			time.Sleep(step.idle)
			if took := fail(t.Context(), policy, step.attempt); took != step.want {
				t.Errorf("request %d took %s, want %s", i+1, took, step.want)
			}
		}
	})
}

func TestARateLimitIsWaitedOutIfTheDeadlineAllows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backoff := (&github.RetryPolicy{Limit: time.Minute, Logf: t.Logf}).Start()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		const wait = 40 * time.Minute
		unbounded, first := backoff.Wait(t.Context(), wait, "429"), backoff.Wait(ctx, wait, "429")
		if second, after := backoff.Wait(ctx, wait, "429"), backoff.Wait(ctx, 0, "502"); unbounded || !first || second || !after {
			t.Errorf("without a deadline %v, within it %v, past it %v, a fault afterwards %v", unbounded, first, second, after)
		}
	})
}

func TestCancellingEndsABackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(4*time.Second, cancel)
		if took := fail(ctx, &github.RetryPolicy{Limit: time.Minute, Logf: t.Logf}, 0); took != 4*time.Second {
			t.Errorf("it took %s", took)
		}
	})
}
