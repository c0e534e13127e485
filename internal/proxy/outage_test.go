package proxy

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/autoducks-action/internal/redact"
)

// An upstream answers one try. These tests run on synctest's clock, so an hour of waiting takes no time.
type upstream func(*http.Request) (*http.Response, error)

func (u upstream) RoundTrip(r *http.Request) (*http.Response, error) { return u(r) }

func failing(status int, body string, header ...string) upstream {
	return func(*http.Request) (*http.Response, error) {
		reply := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		for pair := range slices.Chunk(header, 2) {
			reply.Header.Set(pair[0], pair[1])
		}
		return reply, nil
	}
}

// streaming sends each string, sleeps for each duration, and breaks off at an error.
func streaming(steps ...any) upstream {
	return func(r *http.Request) (*http.Response, error) {
		body, provider := io.Pipe()
		go func() {
			defer provider.Close()
			for _, step := range steps {
				switch step := step.(type) {
				case string:
					_, _ = io.WriteString(provider, step)
				case error:
					provider.CloseWithError(step)
				case time.Duration:
					select {
					case <-time.After(step):
					case <-r.Context().Done():
						provider.CloseWithError(r.Context().Err())
					}
				}
			}
		}()
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: body}, nil
	}
}

func refusingToConnect(*http.Request) (*http.Response, error) {
	return nil, errors.New("connection refused")
}

func droppingAfter(pause time.Duration) upstream {
	return func(r *http.Request) (*http.Response, error) {
		httptrace.ContextClientTrace(r.Context()).GotConn(httptrace.GotConnInfo{})
		time.Sleep(pause)
		return nil, io.EOF
	}
}

// A badDay is the proxy of a run of an hour, in front of upstreams that answer in turn. The last one answers all further tries.
type badDay struct {
	Model
	ctx     context.Context
	handler http.Handler
	tries   []time.Time
	causes  []string
}

func newBadDay(t *testing.T, api API, script ...upstream) *badDay {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	t.Cleanup(cancel)
	d := &badDay{ctx: ctx}
	d.Model = Model{
		API: api, Budget: NewBudget(5), Redactor: redact.New(realKey), Stopped: ctx.Err,
		Transport: upstream(func(r *http.Request) (*http.Response, error) {
			d.tries = append(d.tries, time.Now())
			return script[min(len(d.tries), len(script))-1](r)
		}),
		Waiting: func(cause, said string) func() {
			d.causes = append(d.causes, cause+": "+said)
			return func() {}
		},
	}
	d.handler = d.Handler(throwawayKey)
	return d
}

func (d *badDay) ask(body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	d.handler.ServeHTTP(reply, newCall(d.ctx, http.MethodPost, d.API.paths[0], body))
	return reply
}

func inABubble(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func text(bytes int) string {
	return event("content_block_delta", `"delta":{"type":"text_delta","text":"`+strings.Repeat("x", bytes-2)+`"}`)
}

// These are the parts of a reply to the question, which costs 450 millionths of a dollar when it is whole.
func replyParts() (begun, ended, overloaded string) {
	return start(`{"input_tokens":100,"output_tokens":0}`), end(`{"output_tokens":10}`),
		event("error", `"error":{"type":"overloaded_error","message":"Overloaded"}`)
}

func TestAnOutageIsWaitedOutUnseenAndForFree(t *testing.T) {
	begun, ended, overloaded := replyParts()
	for cause, down := range map[string]upstream{
		"HTTP 529: Overloaded":              failing(529, `{"error":{"message":"Overloaded"}}`),
		"HTTP 429: slow down":               failing(429, "slow down, "+realKey),
		"HTTP 502: <html>":                  failing(502, "<html>"),
		"no answer: connection refused":     refusingToConnect,
		"no answer: EOF":                    droppingAfter(0),
		"an error in the reply: Overloaded": streaming(overloaded),
		"a reply that broke off":            streaming(ping, io.ErrUnexpectedEOF),
	} {
		inABubble(t, cause, func(t *testing.T) {
			good := streaming(begun, ended)
			d := newBadDay(t, MessagesAPI(), slices.Concat([]upstream{good}, slices.Repeat([]upstream{down}, 100), []upstream{good})...)
			d.ask(question)
			if reply := d.ask(question); reply.Code != http.StatusOK || reply.Body.String() != begun+ended {
				t.Fatalf("the worker got %d %s", reply.Code, reply.Body)
			}
			if len(d.causes) != 100 || !strings.HasPrefix(d.causes[0], cause) || strings.Contains(d.causes[0], realKey) {
				t.Errorf("it told of %q", d.causes)
			}
			if took := time.Since(d.tries[0]); took < 30*time.Minute {
				t.Errorf("a hundred tries came within %s", took)
			}
			expectMicrodollars(t, d.Budget.Spent(), 2*450)
		})
	}
}

func TestTheWaitLastsAsLongAsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newBadDay(t, MessagesAPI(), failing(529, ""))
		d.ask(question)
		if waited := time.Since(d.tries[0]); waited != time.Hour || d.Budget.Spent() != 0 {
			t.Errorf("it waited %s, for $%g", waited, d.Budget.Spent())
		}
	})
}

func TestRetryAfterIsObeyedIfTheRunHasTheTime(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"70": 70 * time.Second, "Sat, 01 Jan 2000 00:05:00 GMT": 5 * time.Minute, "7200": 0, "1e300": 0,
	} {
		inABubble(t, header, func(t *testing.T) {
			d := newBadDay(t, MessagesAPI(), failing(429, "Limit reached.", "Retry-After", header), failing(200, "{}"))
			said := d.ask(question).Body.String()
			if waited := time.Since(d.tries[0]); waited != want || strings.Contains(said, "the run has left: Limit reached.") != (want == 0) {
				t.Errorf("after %s, the worker got %s", waited, said)
			}
		})
	}
}

func TestAnErrorThatWouldComeAgainIsPassedOnAtOnce(t *testing.T) {
	for name, refusal := range map[string]upstream{
		"a wrong key":          failing(401, "Refused"),
		"a retired model":      failing(404, "Refused"),
		"not to be retried":    failing(500, "Refused", "X-Should-Retry", "false"),
		"no credit":            failing(429, `{"error":{"message":"Refused","code":"insufficient_quota"}}`),
		"the month's limit":    failing(429, `{"error":{"message":"Refused","details":{"error_code":"enforced_spend_limit_reached"}}}`),
		"in a stream":          streaming(event("error", `"error":{"type":"invalid_request_error","message":"Refused"}`)),
		"too large for a tier": streaming(event("error", `"error":{"code":"rate_limit_exceeded","message":"Refused: Request too large"}`)),
	} {
		inABubble(t, name, func(t *testing.T) {
			d := newBadDay(t, MessagesAPI(), refusal)
			if reply := d.ask(question); len(d.tries) != 1 || !strings.Contains(reply.Body.String(), "Refused") || d.Budget.Spent() != 0 {
				t.Errorf("%d tries cost $%g, and the worker got %s", len(d.tries), d.Budget.Spent(), reply.Body)
			}
		})
	}
}

func TestAnAddressThatNeverAnsweredIsSoonCalledWrong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newBadDay(t, MessagesAPI(), refusingToConnect)
		said := d.ask(question).Body.String()
		if waited := time.Since(d.tries[0]); waited < 30*time.Second || waited > time.Minute || !strings.Contains(said, "does not answer") {
			t.Errorf("after %s, the worker got %s", waited, said)
		}
	})
}

func TestAnAddressThatHasAnsweredIsWaitedFor(t *testing.T) {
	for name, first := range map[string]upstream{"with an error": failing(529, ""), "by taking the call": droppingAfter(0)} {
		inABubble(t, name, func(t *testing.T) {
			d := newBadDay(t, MessagesAPI(), first, refusingToConnect)
			d.ask(question)
			if waited := time.Since(d.tries[0]); waited != time.Hour {
				t.Errorf("it waited %s", waited)
			}
		})
	}
}

func TestWhatABrokenReplyCosts(t *testing.T) {
	begun, ended, overloaded := replyParts()
	created := responseEvent("response.created", `"usage":null`)
	written := `data: {"type":"response.output_text.delta","delta":"12345678"}` + "\n\n"
	long := responsesCallWith(`"input":"` + strings.Repeat("x", 400_000) + `"`)
	estimate := 2 * float64(len(asSent(long))/4)
	for name, c := range map[string]struct {
		call   string
		broken upstream
		want   float64
	}{
		"cut after the start":       {question, streaming(begun), 300},
		"cut midway":                {question, streaming(begun, text(40), io.ErrUnexpectedEOF), 300 + 40*15},
		"cut inside an event":       {question, streaming(begun, `data:{"type"`), 300 + 7*15},
		"cut after a first count":   {question, streaming(begun, ended, text(40)), 300 + 50*15},
		"overloaded midway":         {question, streaming(begun, text(40), overloaded), 300 + 40*15},
		"cut in hidden reasoning":   {question, streaming(begun, 3*time.Second), 300 + 600*15},
		"silent for ever":           {question, streaming(begun, 24*time.Hour), 300 + mostOutput},
		"a plain call that is lost": {question, droppingAfter(2 * time.Second), float64(len(question)/4)*3 + 400*15},

		"OpenAI cuts at once": {long, streaming(created), 0},
		"OpenAI cuts midway":  {long, streaming(created, written), estimate + 10*10},
		"OpenAI fails midway": {
			long, streaming(created, written, responseEvent("response.failed", `"error":{"code":"server_error"}`)), estimate + 10*10,
		},
		"a gateway fails": {long, streaming(created, `data: {"type":"error","code":502}`+"\n\n"), 0},
	} {
		inABubble(t, name, func(t *testing.T) {
			d := newBadDay(t, map[string]API{question: MessagesAPI(), long: ResponsesAPI()}[c.call], c.broken, failing(400, "Enough."))
			if reply := d.ask(c.call); c.call == long && reply.Body.String() != "Enough." {
				t.Errorf("the worker got a part of a reply whose input was not counted: %s", reply.Body)
			}
			expectMicrodollars(t, d.Budget.Spent(), c.want)
		})
	}
}

func TestAGatewaysTimeoutIsChargedIfAModelMayHaveBeenWriting(t *testing.T) {
	for name, c := range map[string]struct {
		api    API
		call   string
		status int
		want   float64
	}{
		"a plain call":         {MessagesAPI(), question, 504, float64(len(question)/4)*3 + 400*15},
		"at Cloudflare":        {MessagesAPI(), question, 524, float64(len(question)/4)*3 + 400*15},
		"an overload":          {MessagesAPI(), question, 529, 0},
		"a stream":             {MessagesAPI(), `{"stream":true}`, 504, 0},
		"a stream of OpenAI's": {ResponsesAPI(), responsesCallWith(`"stream":true`), 504, 0},
	} {
		inABubble(t, name, func(t *testing.T) {
			d := newBadDay(t, c.api, func(r *http.Request) (*http.Response, error) {
				time.Sleep(2 * time.Second)
				return failing(c.status, "")(r)
			}, failing(400, ""))
			d.ask(c.call)
			if expectMicrodollars(t, d.Budget.Spent(), c.want); len(d.tries) != 2 {
				t.Errorf("%d tries", len(d.tries))
			}
		})
	}
}

func TestTheRepeatOfABrokenReplyComesWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begun, ended, _ := replyParts()
		cut := streaming(begun, text(10))
		d := newBadDay(t, MessagesAPI(), cut, cut, cut, streaming(begun, ended), cut)
		for _, want := range []string{begun + text(10), begun + ended, begun + text(10)} {
			if got := d.ask(question).Body.String(); got != want {
				t.Errorf("the worker got %q, want %q", got, want)
			}
		}
	})
}

func TestAReplyThatMayRunAModelAgainIsNeverReadInPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begun, ended, _ := replyParts()
		d := newBadDay(t, MessagesAPI(), streaming(begun, text(10)), streaming(begun, ended))
		if got := d.ask(`{"context_management":{"edits":[{"type":"compact_20260112"}]}}`).Body.String(); got != begun+ended {
			t.Errorf("the worker got %q", got)
		}
	})
}

func TestCutsEndWithTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newBadDay(t, MessagesAPI(), streaming(start(`{"input_tokens":400000}`)))
		d.ask(question)
		if reply := d.ask(question); reply.Code != http.StatusPaymentRequired || len(d.tries) != 5 {
			t.Errorf("after %d tries at $1.20, the worker got %d", len(d.tries), reply.Code)
		}
	})
}

func TestWhereverAStreamIsCutTheWorkerPaysForAllThatItRead(t *testing.T) {
	begun, ended, _ := replyParts()
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			whole := begun + strings.Repeat(text(2+random.IntN(200)), 1+random.IntN(4)) + ended
			d := newBadDay(t, MessagesAPI(), streaming(whole[:random.IntN(len(whole)-2)], io.ErrUnexpectedEOF), failing(400, ""))
			read := d.ask(question).Body.String()
			if least := 300 + 15*float64(strings.Count(read, "xx")*2); read != "" && d.Budget.Spent()*1e6 < least-1e-3 {
				t.Errorf("seed %d: $%g for %q", seed, d.Budget.Spent(), read)
			}
		})
	}
}

func TestTheEndOfTheRunIsNoHangUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begun, _, _ := replyParts()
		d := newBadDay(t, MessagesAPI(), streaming(begun, time.Minute))
		time.Sleep(time.Hour - 2*time.Second)
		d.ask(question)
		expectMicrodollars(t, d.Budget.Spent(), 300+400*15)
	})
}

// leavingAtAnError hangs up as Claude Code does, as soon as it reads an error.
type leavingAtAnError struct {
	*httptest.ResponseRecorder
	hangUp func()
}

func (l leavingAtAnError) Flush() {
	if strings.Contains(l.Body.String(), "event: error") {
		l.hangUp()
	}
}

func TestLeavingAtTheProvidersErrorIsNoHangUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begun, _, overloaded := replyParts()
		d := newBadDay(t, MessagesAPI(), streaming(begun, text(40), overloaded, time.Minute))
		ctx, hangUp := context.WithCancel(d.ctx)
		defer hangUp()
		reply := leavingAtAnError{httptest.NewRecorder(), hangUp}
		d.handler.ServeHTTP(reply, newCall(ctx, http.MethodPost, d.API.paths[0], question))
		if got := reply.Body.String(); got != begun+text(40)+overloaded {
			t.Errorf("the worker got %q", got)
		}
		expectMicrodollars(t, d.Budget.Spent(), 300+40*15)
	})
}

func TestASilentStreamIsKeptAliveBetweenItsEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begun, ended, _ := replyParts()
		d := newBadDay(t, MessagesAPI(), streaming(begun, ended[:30], 10*time.Minute+time.Second, ended[30:]))
		if got := d.ask(question).Body.String(); got != begun+strings.Repeat(ping, 40)+ended {
			t.Errorf("the worker got %q", got)
		}
	})
}
