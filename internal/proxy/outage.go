package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/clock"
	"github.com/org/autoducks-action/internal/lazy"
)

const (
	firstPause, longestPause = time.Second, 30 * time.Second
	// An address that has never answered is more likely wrong than down.
	patienceWithANewAddress = 30 * time.Second
)

// An outage is a failure of the provider's that a later try may not meet.
type outage struct {
	cause      string // in a few words of our own
	said       string // by the provider or the network
	retryAfter time.Duration
}

// outlast repeats a call until the provider answers it, the budget is spent or the worker ends.
// The CLIs would give up within seconds, so they see none of this but a slow reply.
func (s *service) outlast(w http.ResponseWriter, c call) {
	ctx, began := c.Context(), time.Now()
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		out := &heldReply{to: w, header: http.Header{}}
		down := s.try(out, c)
		// Only the CLI can repeat a call whose reply it has begun to read. That repeat is held back whole, so it cannot fail in turn.
		if down == nil || out.begun {
			s.holdNext.Store(down != nil)
			out.release()
			return
		}
		if ctx.Err() != nil {
			return
		}
		down.said = s.Redactor.String(down.said)
		if why := s.whyNotWait(ctx, down, time.Since(began)); why != "" {
			refuse(w, http.StatusBadRequest, why+": "+down.said) // Codex would try again after any other status.
			return
		}
		s.wait(ctx, down, max(down.retryAfter, pause-rand.N(pause/4)))
	}
}

func (s *service) whyNotWait(ctx context.Context, down *outage, waited time.Duration) string {
	switch deadline, limited := ctx.Deadline(); {
	case limited && down.retryAfter > max(time.Until(deadline), longestPause):
		return fmt.Sprintf("the model's API asks for a wait of %s, which is more than the run has left", down.retryAfter.Round(time.Second))
	case !s.reached.Load() && s.Budget.Spent() == 0 && waited >= patienceWithANewAddress:
		return "the model's address does not answer; check it, and the runner's network"
	}
	return ""
}

func (s *service) wait(ctx context.Context, down *outage, pause time.Duration) {
	if s.Waiting != nil {
		defer s.Waiting(down.cause, down.said)()
	}
	clock.Sleep(ctx, pause)
}

// lastingLimit matches the errors that have a rate limit's status, but that no wait of minutes ends.
var lastingLimit = lazy.Regexp(`spend_limit|usage_limit|insufficient_quota|credit_balance|budget_exceeded|Request too large`)

// outageIn is nil for an HTTP error that would come again.
func outageIn(reply *http.Response, body []byte) *outage {
	if !isBusy(reply.StatusCode) || reply.Header.Get("X-Should-Retry") == "false" || lastingLimit().Match(body) {
		return nil
	}
	var parsed struct{ Error failure }
	_ = json.Unmarshal(body, &parsed) // A gateway may send a page.
	down := &outage{cause: fmt.Sprint("HTTP ", reply.StatusCode), said: cmp.Or(parsed.Error.Message, string(body))}
	if seconds, err := strconv.ParseFloat(reply.Header.Get("Retry-After"), 64); err == nil {
		down.retryAfter = time.Duration(min(seconds, 1e9) * float64(time.Second))
	} else if at, err := http.ParseTime(reply.Header.Get("Retry-After")); err == nil {
		down.retryAfter = time.Until(at)
	}
	return down
}

func isBusy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// failure is an error of either API, as it comes in a stream.
type failure struct {
	Type    string `json:"type"`
	Code    any    `json:"code"` // an HTTP status, from some gateways
	Message string `json:"message"`
}

func (f failure) isOutage() bool {
	code, _ := f.Code.(string)
	status, _ := f.Code.(float64)
	return !lastingLimit().MatchString(code+" "+f.Message) && (isBusy(int(status)) || slices.Contains([]string{
		"overloaded_error", "api_error", "rate_limit_error", "timeout_error",
		"server_error", "server_is_overloaded", "slow_down", "rate_limit_exceeded",
	}, cmp.Or(code, f.Type)))
}

// isProvoked holds where a safety check stopped the reply. A worker can bring that about after any amount of unseen reasoning.
func (f failure) isProvoked() bool {
	code, _ := f.Code.(string)
	return code == "invalid_prompt" || strings.Contains(code, "_policy")
}
