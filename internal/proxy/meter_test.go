package proxy

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
)

func event(kind, fields string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%q,%s}\n\n", kind, kind, fields)
}

func start(counts string) string { return event("message_start", `"message":{"usage":`+counts+`}`) }
func end(counts string) string   { return event("message_delta", `"usage":`+counts) }

// The question names a model that costs $3 and $15 for a million tokens in and out, and allows 1000 out.
const (
	mostOutput = 1000 * 15
	worstCase  = 1.1 * (float64(len(question))*2*3 + mostOutput)
)

func expectMicrodollars(t *testing.T, usd, want float64) {
	t.Helper()
	if math.Abs(usd*1e6-want) > 1e-3 {
		t.Errorf("cost %.1f millionths of a dollar, want %.1f", usd*1e6, want)
	}
}

func TestRepliesAreMetered(t *testing.T) {
	const counts = `{"input_tokens":100,"output_tokens":10}`
	begun, ended := start(`{"input_tokens":100,"output_tokens":1}`), end(`{"output_tokens":10}`)
	const delta = `"delta":{"text":"data: {\"type\":\"message_delta\",\"usage\":{\"output_tokens\":0}}"}`
	for name, c := range map[string]struct {
		reply string
		want  float64
	}{
		"plain":                    {`{"usage":` + counts + `}`, 450},
		"streamed":                 {begun + ended, 450},
		"with CRLF":                {strings.ReplaceAll(begun+ended, "\n", "\r\n"), 450},
		"totals, not sums":         {begun + end(`{"output_tokens":4}`) + end(counts), 450},
		"null keeps the count":     {begun + end(`{"input_tokens":null,"output_tokens":10}`), 450},
		"input told last":          {start(`null`) + end(counts), 450},
		"text that mimics a count": {begun + event("content_block_delta", delta) + end(`{}`), 300 + mostOutput},
		"cache reads":              {start(`{"input_tokens":0,"cache_read_input_tokens":1000}`) + ended, 300 + 150},
		"cache writes": {
			start(`{"input_tokens":0,"cache_creation_input_tokens":300,"cache_creation":{"ephemeral_1h_input_tokens":100}}`) + ended,
			200*3.75 + 100*6 + 150,
		},
		"searches":        {begun + end(`{"output_tokens":10,"server_tool_use":{"web_search_requests":2}}`), 450 + 20_000},
		"the dear region": {start(`{"input_tokens":100,"inference_geo":"us"}`) + ended, 495},
		"several passes": {
			begun + end(`{"output_tokens":10,"iterations":[`+counts+`,{"model":"claude-fable-5","input_tokens":100}]}`), 450 + 1000,
		},
		"a dearer model":   {`{"model":"claude-opus-4-5-20251101","usage":` + counts + `}`, 750},
		"a cheaper model":  {`{"model":"claude-haiku-4-5","usage":` + counts + `}`, 450},
		"a negative count": {`{"usage":{"input_tokens":-9999,"output_tokens":10}}`, 150},
		"no counts":        {`{"usage":{}}`, worstCase},
		"not JSON":         {"<html>", worstCase},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 5, replying(c.reply))
			if got := r.ask(t, question).body; got != c.reply {
				t.Errorf("the worker got %q", got)
			}
			expectMicrodollars(t, r.spent(), c.want)
		})
	}
}

func TestAnUnknownModelHasItsFamilysDearestPriceAsAGuess(t *testing.T) {
	for model, want := range map[string][2]float64{
		"claude-sonnet-6": {3, 15}, "claude-opus-10-20280101": {5, 25}, "claude-haiku-9-preview": {1, 5}, "anthropic/claude-sonnet-5.6": {3, 15},
		"claude-opus-4-1": {15, 75}, "claude-3-opus-latest": {15, 75}, "claude-haiku-4-5-turbo": {15, 75},
		"claude-pond-9": {15, 75}, "": {15, 75},
		"gpt-6.3-sol": {4, 20}, "gpt-7-luna": {0.2, 1.2}, "gpt-7": {5, 30}, "gpt-7-sol-pro": {30, 180}, "gpt-4": {30, 180},
	} {
		var charged Charge
		r := newRig(t, 5, replying(`{"usage":{"input_tokens":100,"output_tokens":10}}`), func(m *Model) {
			m.Metered = func(charge Charge) { charged = charge }
			if strings.HasPrefix(model, "gpt") {
				m.API.catalog = openAIPrices()
			}
		})
		r.ask(t, `{"model":"`+model+`"}`)
		expectMicrodollars(t, r.spent(), 100*want[0]+10*want[1])
		if charged.Unpriced != model || !strings.HasPrefix(charged.Guess, fmt.Sprintf("$%g ", want[0])) {
			t.Errorf("%s: %+v", model, charged)
		}
	}
}

func TestCountingTokensIsFree(t *testing.T) {
	r := newRig(t, 5, replying(`{"input_tokens":100}`))
	reply := send(t, newCall(t.Context(), http.MethodPost, r.URL+countTokensPath, question))
	if reply.status != http.StatusOK || r.spent() != 0 {
		t.Errorf("%+v cost $%g", reply, r.spent())
	}
}

func TestHangingUpMidwayCostsTheLongestReply(t *testing.T) {
	begun := start(`{"input_tokens":100,"output_tokens":1}`)
	r := newRig(t, 5, func(w http.ResponseWriter, r *http.Request) {
		replying(begun)(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done() // The test ends only if the proxy streams, and hangs up in its turn.
	})
	reply, err := http.DefaultTransport.RoundTrip(newCall(t.Context(), http.MethodPost, r.URL+messagesPath, question))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(reply.Body, make([]byte, len(begun))); err != nil {
		t.Error(err)
	}
	reply.Body.Close()
	expectMicrodollars(t, r.spent(), 300+mostOutput)
}

func TestHangingUpBeforeTheReplyCostsTheWorstCase(t *testing.T) {
	withDocument := strings.Replace(question, `"Hi"`, `[{"type":"document","source":{"type":"base64","data":"AA=="}}]`, 1)
	for body, want := range map[string]float64{question: worstCase, withDocument: 1.1 * (mostInputTokens*2*3 + mostOutput)} {
		ctx, hangUp := context.WithCancel(t.Context())
		r := newRig(t, 5, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			hangUp()
			<-r.Context().Done()
		})
		if reply, err := http.DefaultTransport.RoundTrip(newCall(ctx, http.MethodPost, r.URL+messagesPath, body)); err == nil {
			reply.Body.Close()
		}
		expectMicrodollars(t, r.spent(), want)
	}
}

func TestTheMaintainersPriceComesBeforeTheTable(t *testing.T) {
	priced := func(m *Model) {
		m.Prices = map[string]config.Price{"claude-sonnet-4-5": {Input: 1, Output: 2}, "pond-9": {Input: 2, Output: 4}}
	}
	for answeredBy, want := range map[string]float64{"claude-sonnet-4-5-20250929": 120, "Pond-9": 240, "unpriced": 2250} {
		r := newRig(t, 5, replying(`{"model":"`+answeredBy+`","usage":{"input_tokens":100,"output_tokens":10}}`), priced)
		r.ask(t, question)
		expectMicrodollars(t, r.spent(), want)
	}
}

func TestAPriceMayHaveACloudsIDOrADate(t *testing.T) {
	for id, want := range map[string]float64{
		"us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0": 120, "claude-sonnet-4-5@20250929": 120, "claude-sonnet-4-5-20250929": 120,
		"claude-sonnet-4-5-20240101": 450, "claude-sonnet-4": 450,
	} {
		priced := func(m *Model) { m.Prices = map[string]config.Price{id: {Input: 1, Output: 2}} }
		r := newRig(t, 5, replying(`{"model":"claude-sonnet-4-5-20250929","usage":{"input_tokens":100,"output_tokens":10}}`), priced)
		r.ask(t, `{"model":"claude-sonnet-4-5"}`)
		expectMicrodollars(t, r.spent(), want)
	}
}

func TestACloudsIDIsPricedAsItsModel(t *testing.T) {
	regional := func(m *Model) {
		m.Regional = func(model string) bool { return strings.HasPrefix(model, "us.") }
		m.Prices = map[string]config.Price{"claude-pond-9": {Input: 2, Output: 4}}
	}
	for model, want := range map[string]float64{
		"global.anthropic.claude-sonnet-4-5-20250929-v1:0": 450,
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0":     495,
		"anthropic.claude-opus-4-6-v1":                     750,
		"claude-sonnet-4-5@20250929":                       450,
		"global.anthropic.claude-pond-9-20270101-v1:0":     240,
		"global.anthropic.claude-haiku-9":                  150,
	} {
		r := newRig(t, 5, replying(`{"usage":{"input_tokens":100,"output_tokens":10}}`), regional)
		r.ask(t, `{"model":"`+model+`"}`)
		expectMicrodollars(t, r.spent(), want)
	}
}
