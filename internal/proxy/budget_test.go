package proxy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestASpentBudgetAnswers402WithNoRetry(t *testing.T) {
	r := newRig(t, 0.02, replying(`{"usage":{"input_tokens":0,"output_tokens":1000}}`))
	for range 2 {
		if reply := r.ask(t, question); reply.status != http.StatusOK {
			t.Fatalf("within the budget: %+v", reply)
		}
	}
	reply := r.ask(t, question)
	if reply.status != http.StatusPaymentRequired || reply.header.Get("X-Should-Retry") != "false" ||
		!strings.Contains(reply.body, "limits.usd_per_run") {
		t.Errorf("past the budget: %+v", reply)
	}
	if r.calls.Load() != 2 || !r.budget.Exhausted(0) {
		t.Errorf("%d calls cost $%g", r.calls.Load(), r.spent())
	}
}

func TestAWorkerCannotSpendWhatIsKeptForAnother(t *testing.T) {
	r := newRig(t, 0.1, replying(`{"usage":{"input_tokens":0,"output_tokens":1000}}`), func(m *Model) { m.KeptUSD = 0.02 })
	for range 10 {
		r.ask(t, question)
	}
	if expectMicrodollars(t, r.spent(), 90_000); !r.budget.Exhausted(0.02) || r.budget.Exhausted(0) {
		t.Error("the budget should be spent for this worker alone")
	}
}

func TestARequestWaitsForThoseInFlight(t *testing.T) {
	for cost, admitted := range map[float64]bool{0.5: true, 1: false} {
		synctest.Test(t, func(t *testing.T) {
			budget := NewBudget(1)
			settle, _ := budget.reserve(t.Context(), 1, 0)
			impatient, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			if _, err := budget.reserve(impatient, 1, 0); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("while the first may cost everything: %v", err)
			}
			time.AfterFunc(time.Hour, func() { settle(cost) })
			if _, err := budget.reserve(t.Context(), 1, 0); (err == nil) != admitted {
				t.Errorf("after the first cost $%g: %v", cost, err)
			}
		})
	}
}

func TestNothingStartsBesideAnOpenEndedRequest(t *testing.T) {
	for body, alone := range map[string]bool{
		question: false,
		saying(`{"type":"image","source":{"type":"base64"}}`):            true,
		`{"tools":[{"type":"web_search_20250305"}]}`:                     true,
		`{"context_management":{"edits":[{"type":"compact_20260112"}]}}`: true,
		`{"fallbacks":[{"model":"claude-fable-5"}]}`:                     true,
	} {
		var r *rig
		r = newRig(t, 1000, func(_ http.ResponseWriter, request *http.Request) {
			over, cancel := context.WithCancel(request.Context())
			cancel()
			if _, err := r.budget.reserve(over, 0, 0); (err != nil) != alone {
				t.Errorf("beside %s: %v", body, err)
			}
		}, func(m *Model) { m.AllowFetching = true })
		if reply := r.ask(t, body); reply.status != http.StatusOK {
			t.Errorf("%s: %+v", body, reply)
		}
	}
}

func TestConcurrentRequestsPassTheLimitByOneReplyAtMost(t *testing.T) {
	const usdPerToken = 15e-6
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit := (500 + 5000*random.Float64()) * usdPerToken
		var lock sync.Mutex
		var billed, dearest float64
		r := newRig(t, limit, func(w http.ResponseWriter, r *http.Request) {
			tokens, _ := strconv.Atoi(r.Header.Get("X-App"))
			lock.Lock()
			billed, dearest = billed+float64(tokens)*usdPerToken, max(dearest, float64(tokens)*usdPerToken)
			lock.Unlock()
			replying(start(`{"input_tokens":0}`)+end(fmt.Sprintf(`{"output_tokens":%d}`, tokens)))(w, r)
		})
		var requests sync.WaitGroup
		for range 24 { // Together they cost more than any of the limits.
			request := newCall(t.Context(), http.MethodPost, messagesPath, question)
			request.Header.Set("X-App", strconv.Itoa(500+random.IntN(501)))
			worker := Model{API: MessagesAPI(), BaseURL: r.upstream.URL, Budget: r.budget}.Handler(throwawayKey)
			requests.Go(func() { worker.ServeHTTP(httptest.NewRecorder(), request) })
		}
		requests.Wait()
		if billed < limit || billed > limit+dearest {
			t.Errorf("seed %d: billed $%g of $%g, with a dearest reply of $%g", seed, billed, limit, dearest)
		}
		expectMicrodollars(t, r.spent(), billed*1e6)
	}
}
