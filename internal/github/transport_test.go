package github_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestOnlyWhatCannotHappenTwiceIsRepeated(t *testing.T) {
	t.Parallel()
	calls := map[string]func(context.Context, *world) error{
		"GET": func(ctx context.Context, w *world) error { _, err := w.repo.Issue(ctx, 1); return err },
		"PATCH": func(ctx context.Context, w *world) error {
			return w.repo.EditComment(ctx, w.Comment(1, fakehub.ActionsBot, "Hi"), "Hello")
		},
		"DELETE": func(ctx context.Context, w *world) error {
			return w.repo.DeleteComment(ctx, w.Comment(1, fakehub.ActionsBot, "Hi"))
		},
		"POST": func(ctx context.Context, w *world) error { _, err := w.repo.CreateComment(ctx, 1, "Hello"); return err },
		"PUT": func(ctx context.Context, w *world) error {
			number := w.SyntheticPull(fakehub.Pull{}, fakehub.Modified("a.go")...)
			return w.repo.Merge(ctx, number, github.Merge{Head: w.Pull(number).HeadSHA, Method: "squash"})
		},
	}
	for name, test := range map[string]struct {
		fault            fakehub.Fault
		repeated, failed string
	}{
		"502":          {fakehub.Fault{Status: 502}, "GET PATCH DELETE", "POST PUT"},
		"lost":         {fakehub.Fault{Kind: fakehub.LostReply}, "GET PATCH DELETE", "POST PUT"},
		"cut":          {fakehub.Fault{Kind: fakehub.CutBody}, "GET PATCH", "POST PUT"},
		"malformed":    {fakehub.Fault{Kind: fakehub.MalformedBody}, "GET PATCH", "POST PUT"},
		"turned away":  {fakehub.Fault{Kind: fakehub.SecondaryLimit}, "GET PATCH DELETE POST", "PUT"},
		"a long limit": {fakehub.Fault{Kind: fakehub.SecondaryLimit, RetryAfter: 3600}, "", "GET POST PUT"},
		"403":          {fakehub.Fault{Status: 403}, "", "GET PATCH DELETE POST PUT"},
	} {
		for method := range strings.FieldsSeq(test.repeated + " " + test.failed) {
			t.Run(name+" "+method, func(t *testing.T) {
				w := newWorld(t)
				w.useToken(t)
				test.fault.Times = 1
				w.Inject(test.fault)
				err := calls[method](t.Context(), w)
				repeated, requests := strings.Contains(test.repeated, method), len(w.Requests())
				if repeated && (err != nil || requests != 2) || !repeated && (err == nil || requests != 1) {
					t.Errorf("got %v after %d requests", err, requests)
				}
			})
		}
	}
}

func TestALastingFaultIsNamedAfterThreeAttempts(t *testing.T) {
	t.Parallel()
	for want, fault := range map[string]fakehub.Fault{
		"GitHub answered 503": {Status: 503},
		"cut short":           {Kind: fakehub.CutBody},
		"malformed":           {Kind: fakehub.MalformedBody},
		"try again later":     {Kind: fakehub.SecondaryLimit},
	} {
		w := newWorld(t)
		w.Inject(fault)
		_, err := w.repo.Issue(t.Context(), 1)
		if wantError(t, err, want); len(w.Requests()) != 3 {
			t.Errorf("%s: requests %v", want, w.Requests())
		}
	}
}

func TestAHangEndsAtTheTimeout(t *testing.T) {
	w := newWorld(t)
	w.connect(t, func(o *github.Options) { o.Timeout = 10 * time.Millisecond })
	w.Inject(fakehub.Fault{Kind: fakehub.Hang})
	_, err := w.repo.Issue(t.Context(), 1)
	wantError(t, err, "could not read #1: no answer within 10ms")
}

func TestCancellingEndsAPause(t *testing.T) {
	w := newWorld(t)
	w.connect(t, func(o *github.Options) { o.Timeout = time.Hour })
	w.Inject(fakehub.Fault{Kind: fakehub.SecondaryLimit, RetryAfter: 3600})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := w.repo.Issue(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestASpentHourIsNotWaitedFor(t *testing.T) {
	w := newWorld(t)
	if _, known := w.repo.RateLimitRemaining(); known {
		t.Error("the allowance is known before any request")
	}
	w.SetAllowance(0)
	_, err := w.repo.Issue(t.Context(), 1)
	if failure, ok := errors.AsType[*github.Error](err); !ok || !failure.RateLimited || strings.Contains(err.Error(), "permissions:") {
		t.Errorf("got %v", err)
	}
	if left, known := w.repo.RateLimitRemaining(); left != 0 || !known || len(w.Requests()) != 1 {
		t.Errorf("allowance %d, %v; requests %v", left, known, w.Requests())
	}
}

func TestOnlyRESTsAllowanceIsKept(t *testing.T) {
	w := newWorld(t)
	w.SetAllowance(30)
	testkit.Must(t, w.repo.ProveAccess(t.Context()))
	_, err := w.repo.Line(t.Context(), "main")
	if left, _ := w.repo.RateLimitRemaining(); left != 29 || err != nil {
		t.Errorf("allowance %d, %v", left, err)
	}
}

func TestTheTokenStaysWithItsHost(t *testing.T) {
	seen := make(chan string, 2)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header.Get("Authorization") }))
	defer elsewhere.Close()
	api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		http.Redirect(reply, r, elsewhere.URL, http.StatusFound)
	}))
	defer api.Close()
	w := newWorld(t)
	w.connect(t, func(o *github.Options) { o.APIURL = api.URL })
	if _, err := w.repo.File(t.Context(), "README.md"); err != nil {
		t.Fatal(err)
	}
	if first, second := <-seen, <-seen; first != "Bearer "+fakehub.WorkflowToken || second != "" {
		t.Errorf("the API got %q, and the other host %q", first, second)
	}
}

func TestAMergeWithoutAHeadIsNotSent(t *testing.T) {
	w := newWorld(t)
	wantError(t, w.repo.Merge(t.Context(), w.SyntheticPull(fakehub.Pull{}), github.Merge{}), "no head commit")
	if len(w.Requests()) > 0 {
		t.Errorf("requests: %v", w.Requests())
	}
}
