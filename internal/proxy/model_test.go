package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/redact"
)

const (
	realKey      = "the-real-key-of-the-maintainer"
	throwawayKey = "the-key-of-the-worker"
	question     = `{"model":"claude-sonnet-4-5","max_tokens":1000,"messages":[{"role":"user","content":"Hi"}]}`
)

// A rig is the model proxy in front of an upstream, both on loopback.
type rig struct {
	*httptest.Server
	budget   *Budget
	upstream *httptest.Server
	calls    atomic.Int32 // that reached the upstream
}

func newRig(t testing.TB, usd float64, upstream http.HandlerFunc, changes ...func(*Model)) *rig {
	r := &rig{budget: NewBudget(usd)}
	r.upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.calls.Add(1)
		upstream(w, request)
	}))
	t.Cleanup(r.upstream.Close)
	model := Model{API: MessagesAPI(), BaseURL: r.upstream.URL, Credential: Credential{Secret: realKey}, Budget: r.budget,
		Redactor: redact.New(realKey)}
	for _, change := range changes {
		change(&model)
	}
	r.Server = httptest.NewServer(model.Handler(throwawayKey))
	t.Cleanup(r.Close)
	return r
}

// spent waits for the requests to end, and closes the proxy.
func (r *rig) spent() float64 {
	r.Close()
	return r.budget.Spent()
}

func newCall(ctx context.Context, method, address, body string) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	request.Header.Set("X-Api-Key", throwawayKey)
	return request
}

type answer struct {
	status int
	header http.Header
	body   string
}

func send(t testing.TB, request *http.Request) answer {
	t.Helper()
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer{reply.StatusCode, reply.Header, string(body)}
}

func (r *rig) ask(t testing.TB, body string) answer {
	t.Helper()
	return send(t, newCall(t.Context(), http.MethodPost, r.URL+messagesPath, body))
}

// replying answers with a stream when the body looks like one.
func replying(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.HasPrefix(body, "event:") {
			w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		}
		fmt.Fprint(w, body)
	}
}

func TestTheRealKeyReplacesTheThrowawayOne(t *testing.T) {
	for _, bearer := range []bool{false, true} {
		header, scheme, other := "X-Api-Key", "", "Authorization"
		if bearer { // OAuth and gateway tokens
			header, scheme, other = "Authorization", "Bearer ", "X-Api-Key"
		}
		seen := make(chan http.Header, 1)
		r := newRig(t, 5, func(w http.ResponseWriter, r *http.Request) {
			seen <- r.Header
			w.Header().Set("Set-Cookie", "session=1")
		}, func(m *Model) { m.Credential.Bearer = bearer })

		request := newCall(t.Context(), http.MethodPost, r.URL+messagesPath, question)
		request.Header = http.Header{header: {scheme + throwawayKey}, "Anthropic-Beta": {"oauth"}, "X-Forwarded-Host": {"elsewhere.test"}}
		if reply := send(t, request); reply.status != http.StatusOK || reply.header.Get("Set-Cookie") != "" {
			t.Fatalf("the worker got %+v", reply)
		}
		got := <-seen
		if got.Get(header) != scheme+realKey || got.Get("Anthropic-Beta") != "oauth" || got.Get(other)+got.Get("X-Forwarded-Host") != "" {
			t.Errorf("the upstream got %v", got)
		}
	}
}

func TestAnotherKeyIsRefused(t *testing.T) {
	r := newRig(t, 5, replying("{}"))
	for _, key := range []string{"", throwawayKey + "x", throwawayKey[:5], realKey} {
		request := newCall(t.Context(), http.MethodPost, r.URL+messagesPath, question)
		request.Header.Set("X-Api-Key", key)
		if reply := send(t, request); reply.status != http.StatusUnauthorized || r.calls.Load() != 0 {
			t.Errorf("%q: %+v", key, reply)
		}
	}
}

func TestOnlyTheMessagesEndpointsAreReachedBelowTheBaseURL(t *testing.T) {
	r := newRig(t, 5, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }, func(m *Model) { m.BaseURL += "/team/a/" })
	for call, want := range map[string]string{
		"POST /v1/messages":                        "/team/a/v1/messages",
		"POST /v1/%6dessages?beta=true&to=x":       "/team/a/v1/messages?beta=true",
		"POST /v1/messages/count_tokens?beta=true": "/team/a/v1/messages/count_tokens?beta=true",
		"GET /v1/messages":                         "",
		"POST /v1/messages/":                       "",
		"POST /v1/messages/batches":                "",
		"POST /v1/messages/../files":               "",
		"POST /v1/messages%2f..%2ffiles":           "",
		"POST /v1/organizations/api_keys":          "",
	} {
		method, path, _ := strings.Cut(call, " ")
		reply := send(t, newCall(t.Context(), method, r.URL+path, question))
		if want == "" && reply.status != http.StatusNotFound || want != "" && reply.body != want {
			t.Errorf("%s: %+v", call, reply)
		}
	}
}

func TestNoRedirectIsFollowedOrPassedOn(t *testing.T) {
	r := newRig(t, 5, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	if reply := r.ask(t, question); r.calls.Load() != 1 || reply.header.Get("Location") != "" {
		t.Errorf("%d calls, and %+v", r.calls.Load(), reply)
	}
}

func TestAnErrorIsFreeAndDoesNotQuoteTheKey(t *testing.T) {
	r := newRig(t, 5, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Request-Id", "7")
		http.Error(w, "not you, "+r.Header.Get("X-Api-Key"), http.StatusForbidden)
	})
	reply := r.ask(t, question)
	if reply.status != http.StatusForbidden || reply.header.Get("Request-Id") != "7" || !strings.HasPrefix(reply.body, "not you") {
		t.Errorf("the error was not relayed: %+v", reply)
	}
	if strings.Contains(reply.body, realKey) || r.spent() != 0 {
		t.Errorf("%q cost $%g", reply.body, r.spent())
	}
}

func TestAnOversizedRequestIsRefused(t *testing.T) {
	reply := httptest.NewRecorder()
	request := newCall(t.Context(), http.MethodPost, messagesPath, strings.Repeat(" ", maxRequestBytes+1))
	if (Model{API: MessagesAPI()}).Handler(throwawayKey).ServeHTTP(reply, request); reply.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("%d %s", reply.Code, reply.Body)
	}
}

func TestAnotherVersionOfTheAPIIsRefusedAndNotMisread(t *testing.T) {
	r := newRig(t, 50, replying(""))
	for _, path := range []string{messagesPath, countTokensPath} {
		for versions, want := range map[string]int{
			"": http.StatusOK, "2023-06-01": http.StatusOK,
			"2026-10-21": http.StatusBadRequest, "2023-06-01 2026-10-21": http.StatusBadRequest, "2023-06-01,2026-10-21": http.StatusBadRequest,
		} {
			call := newCall(t.Context(), http.MethodPost, r.URL+path, question)
			call.Header["Anthropic-Version"] = strings.Fields(versions)
			if reply := send(t, call); reply.status != want || (r.calls.Swap(0) == 1) != (want == http.StatusOK) {
				t.Errorf("%s with %q: %+v", path, versions, reply)
			}
		}
	}
}
