package github_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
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

func TestAnOutageIsOutlastedWhileTheRunHasTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		policy := &github.RetryPolicy{Limit: time.Minute, Until: start.Add(time.Hour), Logf: func(string, ...any) {}}
		for _, step := range []struct {
			isOutage bool
			ends     time.Duration
		}{{false, time.Minute}, {true, time.Hour}, {true, time.Hour + 600*time.Millisecond}} {
			backoff := policy.Start()
			for backoff.IsOutage = func() bool { return step.isOutage }; backoff.Wait(t.Context(), 0, "503"); {
				continue
			}
			if ended := time.Since(start); ended != step.ends {
				t.Errorf("%+v ended after %s", step, ended)
			}
		}
	})
}

func TestARateLimitThatOneRequestCannotWaitForDoesNotFailTheNext(t *testing.T) {
	w := newWorld(t)
	w.repo.OutlastFaults(time.Time{}, t.Logf)
	w.Inject(fakehub.Fault{Kind: fakehub.SecondaryLimit, RetryAfter: 3600, Times: 1})
	_, first := w.repo.Issue(t.Context(), 1)
	if _, next := w.repo.Issue(t.Context(), 1); !github.IsTemporary(first) || next != nil {
		t.Errorf("got %v, and then %v", first, next)
	}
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

func TestAWriteHappensOnceWhetherItOrItsReplyWasLost(t *testing.T) {
	writes := map[string]struct {
		make  func(context.Context, *world) error
		count func(*world) int
	}{
		"comment": {
			func(ctx context.Context, w *world) error {
				w.Comment(1, "mallory", "Hello")
				_, err := w.repo.CreateComment(ctx, 1, "Hello")
				return err
			},
			func(w *world) int { return len(w.Comments(1)) - 1 },
		},
		"issue": {
			func(ctx context.Context, w *world) error {
				_, err := w.repo.CreateIssue(ctx, "Loud", secret)
				return err
			},
			func(w *world) int { return len(w.Issues()) - 2 },
		},
		"pull request": {
			func(ctx context.Context, w *world) error {
				_, err := w.repo.CreatePull(ctx, github.NewPull{Title: "Greet", Body: "Refs #1", Head: "greet", Base: "main"})
				return err
			},
			func(w *world) int { return len(w.Pulls()) - 1 },
		},
		"review": {
			func(ctx context.Context, w *world) error {
				return w.repo.CommentOnDiff(ctx, 3, w.Pull(3).HeadSHA, "Fine", nil)
			},
			func(w *world) int { reviews, _ := w.repo.Reviews(context.Background(), 3); return len(reviews) },
		},
		"sub-issue": {
			func(ctx context.Context, w *world) error { return w.repo.AddSubIssue(ctx, 1, w.Issue(2).ID) },
			func(w *world) int { return len(w.Issue(1).SubIssues) },
		},
		"dispatch": {
			func(ctx context.Context, w *world) error {
				w.After(func(request fakehub.Request) {
					if request.IsWrite() && len(w.Dispatches()) > 0 {
						w.AddWorkflowRun(w.Head("greet"), fakehub.WorkflowRun{Path: ".github/workflows/ci.yml", Event: "workflow_dispatch"})
					}
				})
				return w.repo.StartWorkflow(ctx, "ci.yml", "greet")
			},
			func(w *world) int { return len(w.Dispatches()) },
		},
		"re-run": {
			func(ctx context.Context, w *world) error {
				return w.repo.RerunFailedJobs(ctx, w.AddWorkflowRun(w.Head("greet"), fakehub.WorkflowRun{Conclusion: "failure"}))
			},
			func(w *world) int { // A second is refused while the first runs.
				runs, _ := w.repo.WorkflowRuns(context.Background(), w.Head("greet"))
				return strings.Count(runs[0].State, "in_progress")
			},
		},
		"label": {
			func(ctx context.Context, w *world) error { return w.repo.AddLabels(ctx, 1, "loud") },
			func(w *world) int { return len(w.Issue(1).Labels) },
		},
	}
	for name, write := range writes {
		for _, fault := range []fakehub.Fault{{Status: 502, Times: 4}, {Kind: fakehub.LostReply, Status: 502, Times: 1}} {
			t.Run(fmt.Sprintf("%s, %d times", name, fault.Times), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.repo.OutlastFaults(time.Time{}, t.Logf)
				w.OpenIssue(fakehub.Issue{Author: "mia", Title: "A task"})
				if _, err := w.Commit("greet", "Greet", fakehub.Put("greeting.txt", "quack")); err != nil {
					t.Fatal(err)
				}
				if _, err := w.OpenPull(fakehub.Pull{Author: "mia", Head: "other"}, fakehub.Put("other.txt", "quack")); err != nil {
					t.Fatal(err)
				}
				fault.Match = "^POST"
				w.Inject(fault)
				if err := write.make(t.Context(), w); err != nil || write.count(w) != 1 {
					t.Errorf("got %v, and it happened %d times", err, write.count(w))
				}
			})
		}
	}
}

func TestARefusalAndAMergeAreNeverRepeated(t *testing.T) {
	for _, status := range []int{403, 404, 422} {
		w := newWorld(t)
		w.useToken(t)
		w.repo.OutlastFaults(time.Time{}, t.Logf)
		w.Inject(fakehub.Fault{Match: "^PUT", Status: 502})
		w.Inject(fakehub.Fault{Status: status})
		_, unread := w.repo.Issue(t.Context(), 1)
		_, unposted := w.repo.CreateComment(t.Context(), 1, "Hello")
		unmerged := w.repo.Merge(t.Context(), 1, github.Merge{Head: "abc"})
		if unread == nil || unposted == nil || unmerged == nil || len(w.Requests()) != 3 {
			t.Errorf("%d: requests %v", status, w.Requests())
		}
	}
}

func TestASpentHourIsWaitedOutIfTheDeadlineAllows(t *testing.T) {
	t.Parallel()
	for resetIn, waited := range map[time.Duration]bool{2 * time.Second: true, time.Hour: false} {
		reset := time.Now().Add(resetIn).Truncate(time.Second)
		var requests atomic.Int32
		api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
			reply.Header().Set("X-RateLimit-Remaining", "0")
			reply.Header().Set("X-RateLimit-Reset", fmt.Sprint(reset.Unix()))
			if requests.Add(1) > 1 && time.Now().Before(reset) { // The first request is the last of the allowance.
				reply.WriteHeader(http.StatusForbidden)
			}
			fmt.Fprint(reply, `{"number": 1, "message": "API rate limit exceeded"}`)
		}))
		defer api.Close()
		w, log := newWorld(t), ""
		w.connect(t, func(o *github.Options) { o.APIURL = api.URL })
		w.repo.OutlastFaults(time.Time{}, func(format string, args ...any) { log += fmt.Sprintf(format, args...) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, _ = w.repo.Issue(ctx, 1)
		if _, err := w.repo.Issue(ctx, 1); (err == nil) != waited || strings.Contains(log, "rate limit") != waited {
			t.Errorf("with a reset in %s: got %v, and the log %q", resetIn, err, log)
		}
	}
}
