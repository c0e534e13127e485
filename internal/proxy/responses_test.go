package proxy

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
)

func toOpenAI(m *Model) { m.API, m.Credential.Bearer = ResponsesAPI(), true }

// responsesCallWith is a call of a model that costs $2 for input, $0.10 from the cache and $10 for output.
func responsesCallWith(members string) string {
	return `{"model":"gpt-6.2-sol","store":false,` + members + `}`
}

// asSent is what the provider gets for that call.
func asSent(call string) string { return `{"service_tier":"default",` + call[1:] }

func (r *rig) respond(t testing.TB, body string) answer {
	t.Helper()
	return send(t, newCall(t.Context(), http.MethodPost, r.URL+responsesPath, body))
}

func responseEvent(kind, response string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q,\"response\":{%s}}\n\n", kind, response)
}

func TestOnlyTheResponsesRouteIsOpen(t *testing.T) {
	seen := make(chan *http.Request, 10)
	r := newRig(t, 50, func(_ http.ResponseWriter, r *http.Request) { seen <- r }, toOpenAI)
	for _, route := range []string{
		"POST /v1/messages", "POST /v1/messages/count_tokens", "POST /responses/compact", "POST /responses/resp_1/cancel",
		"POST /files", "POST /chat/completions", "POST /responses/../files", "GET /responses", "GET /responses/resp_1",
	} {
		method, path, _ := strings.Cut(route, " ")
		if reply := send(t, newCall(t.Context(), method, r.URL+path, responsesCallWith(`"input":"Hi"`))); reply.status != http.StatusNotFound {
			t.Errorf("%s: %+v", route, reply)
		}
	}
	call := newCall(t.Context(), http.MethodPost, r.URL+responsesPath+"?beta=1&background=true", responsesCallWith(`"input":"Hi"`))
	call.Header = http.Header{
		"Authorization": {"Bearer " + throwawayKey}, "Session-Id": {"7"},
		"Openai-Project": {"another"}, "Openai-Beta": {"agents"}, "Content-Encoding": {"zstd"}, "Upgrade": {"websocket"},
	}
	send(t, call)
	got := <-seen
	passed := got.Header.Get("Openai-Project") + got.Header.Get("Openai-Beta") + got.Header.Get("Content-Encoding") + got.Header.Get("Upgrade")
	if got.RequestURI != responsesPath || got.Header.Get("Authorization") != "Bearer "+realKey ||
		got.Header.Get("Session-Id") != "7" || passed != "" {
		t.Errorf("the provider got %s with %v", got.RequestURI, got.Header)
	}
}

// Codex gives up at a 429 that has no such header.
func TestAResponsesCallHasTheProviderDoNothingButAnswer(t *testing.T) {
	content := func(part string) string { return `"input":[{"type":"message","role":"user","content":[` + part + `]}]` }
	refused := map[string]string{
		`"tools":[{"type":"web_search"}]`:                                       `"web_search"`,
		`"tools":[{"type":"web\u005fsearch"}]`:                                  `"web_search"`,
		`"tools":[{"type":"code_interpreter"}]`:                                 `"code_interpreter"`,
		`"tools":[{"type":"a_tool_of_next_year"}]`:                              `"a_tool_of_next_year"`,
		`"tools":[{"type":"mcp","server_url":"https://pond.test"}]`:             "/tools/0/server_url",
		`"tools":[{"type":"function","type":"shell"}]`:                          "duplicate",
		`"tools":[{"type":"function","Type":"shell"}]`:                          "/tools/0/Type",
		`"tools":[{"type":"namespace","tools":[{"type":"file_search"}]}]`:       `"file_search"`,
		`"tools":[{"type":"tool_search"}]`:                                      `"" is not`,
		`"tools":{"type":"web_search"}`:                                         "neither text nor a list",
		`"tool_choice":{"type":"web_search"}`:                                   "/tool_choice",
		`"input":[{"type":"additional_tools","tools":[{"type":"web_search"}]}]`: `"web_search"`,
		`"input":[{"type":"tool_search_output","tools":[{"type":"mcp"}]}]`:      `"mcp"`,
		`"input":[{"type":"tool_search_call","execution":"server"}]`:            `"server"`,
		`"input":[{"type":"item_reference","id":"msg_1"}]`:                      `"item_reference"`,
		`"input":[{"type":"reasoning","id":"rs_1","summary":[]}]`:               "in the request itself",
		`"input":[{"id":"msg_1"}]`:                                              `"" is not`,
		`"input":[{"type":"compaction_trigger"}]`:                               `"compaction_trigger"`,

		`"input":[{"type":"message","internal_chat_message_metadata_passthrough":{}}]`: "/input/0/internal_chat",
		`"input":[{"type":"function_call","encrypted_function_args":[]}]`:              "/input/0/encrypted_function_args",

		`"input":[{"type":"configuration_update","reasoning":{"effort":"ultra"}}]`:                                `"ultra"`,
		`"input":[{"type":"function_call_output","output":[{"type":"input_image","image_url":"http://a.test"}]}]`: "in the request itself",

		content(`{"type":"input_image","image_url":"https://pond.test/a.png"}`): "in the request itself",
		content(`{"type":"input_text","image_url":"https://pond.test/a.png"}`):  "in the request itself",
		content(`{"type":"input_image","image_url":{"url":"https://a.test"}}`):  "image_url",
		content(`{"type":"input_image","file_id":"file-1"}`):                    "file_id",
		content(`{"type":"input_file","file_url":"https://pond.test/a.pdf"}`):   "file_url",
		content(`{"type":"input_audio"}`):                                       `"input_audio"`,

		`"previous_response_id":"resp_1"`:              "/previous_response_id",
		`"conversation":"conv_1"`:                      "/conversation",
		`"prompt":{"id":"pmpt_1"}`:                     "/prompt",
		`"background":true`:                            "/background",
		`"multi_agent":{"enabled":true}`:               "/multi_agent",
		`"context_management":[{"type":"compaction"}]`: "/context_management",
		`"prompt_cache_options":{"ttl":"12h"}`:         "/prompt_cache_options",
		`"include":["file_search_call.results"]`:       `"file_search_call.results"`,
		`"service_tier":"priority"`:                    `duplicate object member name "service_tier"`,
		`"reasoning":{"mode":"pro"}`:                   "/reasoning/mode",
		`"reasoning":{"effort":"persistent"}`:          `"persistent"`,
		`"max_output_tokens":-1`:                       "not a count",
		`"input":"Hi"} {"background":true`:             "after top-level value",
		strings.Repeat(`"tools":[{`, 40) + `"name":1`:  "too deeply",
	}
	r := newRig(t, 5, replying(""), toOpenAI, func(m *Model) { m.AllowFetching = true }) // Hosted tools have fees of their own.
	calls := map[string]string{`{"input":"Hi"}`: "store must be false", `{"store":true}`: "store must be false", `[]`: "wrong kind"}
	for members, cause := range refused {
		calls[responsesCallWith(members)] = cause
	}
	for call, cause := range calls {
		reply := r.respond(t, call)
		if reply.status != http.StatusBadRequest || !strings.Contains(strings.ReplaceAll(reply.body, `\"`, `"`), cause) {
			t.Errorf("%s: got %d %s, want %s", call, reply.status, reply.body, cause)
		}
	}
	if r.calls.Load() > 0 {
		t.Error("a call reached the provider")
	}
}

func TestWordsInAResponsesCallsDataAreOnlyWords(t *testing.T) {
	r := newRig(t, 5, replying(""), toOpenAI)
	reply := r.respond(t, responsesCallWith(`"tools":[{"type":"function","name":"web_search","parameters":{"type":"mcp","file_url":1}}],
		"input":[{"type":"reasoning","summary":[],"content":null,"encrypted_content":"x"},
		{"type":"function_call","arguments":"{\"type\":\"web_search\"}"}, {"type":"function_call_output","output":"https://pond.test"}]`))
	if reply.status != http.StatusOK {
		t.Errorf("%+v", reply)
	}
}

func TestARewrittenCallIsWhatIsJudgedAndSent(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }
	r := newRig(t, 5, echo, toOpenAI, func(m *Model) {
		m.Rewrite = func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("custom"), []byte("mcp")) }
	})
	if reply := r.respond(t, responsesCallWith(`"input":"custom"`)); reply.body != asSent(responsesCallWith(`"input":"mcp"`)) {
		t.Errorf("%+v", reply)
	}
	if reply := r.respond(t, responsesCallWith(`"tools":[{"type":"custom"}]`)); reply.status != http.StatusBadRequest {
		t.Errorf("%+v", reply)
	}
}

func TestAWorkerThatIsHeldToOneModelCallsNoOther(t *testing.T) {
	r := newRig(t, 5, replying(""), toOpenAI, func(m *Model) { m.Only = "gpt-6.2-sol" })
	for _, model := range []string{"gpt-6.2-sol:online", "gpt-5-search-api", "o1-pro", ""} {
		if reply := r.respond(t, `{"store":false,"model":"`+model+`"}`); !strings.Contains(reply.body, "may call only gpt-6.2-sol") {
			t.Errorf("%q: %+v", model, reply)
		}
	}
	if reply := r.respond(t, responsesCallWith(`"input":"Hi"`)); reply.status != http.StatusOK || r.calls.Load() != 1 {
		t.Errorf("%+v after %d calls", reply, r.calls.Load())
	}
}

func TestWhatAResponseCosts(t *testing.T) {
	const (
		plain = `"usage":{"input_tokens":100,"output_tokens":10}`
		delta = `data: {"type":"response.output_text.delta","delta":"Quack"}` + "\n\n"
	)
	pictures := func(count int, address string) string {
		part := `{"type":"input_image","image_url":"` + address + `"}`
		return `"input":[{"type":"function_call_output","output":[` + strings.Repeat(part+",", count-1) + part + `]}]`
	}
	small := `[{"type":"input_image","image_url":"data:image/png,"}]`
	elsewhere := `"input":[{"type":"message","content":` + small + `,"summary":` + small + `}]`
	screenshot := "data:image/png;base64," + strings.Repeat("A", 400_000)
	writing := func(members string) float64 { return 2.5 * float64(len(asSent(responsesCallWith(members)))) }
	created := responseEvent("response.created", `"usage":{"input_tokens":0,"output_tokens":0}`)
	completed := func(response string) string { return created + responseEvent("response.completed", response) }
	uncounted := completed(`"usage":null`)
	written := writing(`"input":"Hi"`)
	for name, c := range map[string]struct {
		members, reply string
		microdollars   float64
	}{
		"a stream":      {reply: completed(plain), microdollars: 300},
		"a plain reply": {reply: "{" + plain + "}", microdollars: 300},
		"the cache is part of the input, and reasoning of the output": {reply: completed(`"usage":{"input_tokens":1000,"output_tokens":10,` +
			`"input_tokens_details":{"cached_tokens":700,"cache_write_tokens":200},"output_tokens_details":{"reasoning_tokens":8}}`),
			microdollars: 200 + 70 + 500 + 100},
		"the last short context": {reply: completed(`"usage":{"input_tokens":272000,"output_tokens":10}`), microdollars: 544_000 + 100},
		"a long context": {reply: completed(`"usage":{"input_tokens":272001,"output_tokens":10,"input_tokens_details":{"cached_tokens":272000}}`),
			microdollars: 4 + 54_400 + 150},
		"a gateway on the priority tier": {reply: completed(`"service_tier":"priority",` + plain), microdollars: 750},
		"an unknown tier":                {reply: completed(`"service_tier":"warp",` + plain), microdollars: 1800},
		"a snapshot behind a gateway":    {reply: completed(`"model":"openai/gpt-6.2-sol-2026-11-17",` + plain), microdollars: 300},
		"a dearer model answers":         {reply: completed(`"model":"gpt-6.3-astra",` + plain), microdollars: 1200},
		"an unknown model answers":       {reply: completed(`"model":"gpt-9-pro",` + plain), microdollars: 4800},
		"the maintainer's model answers": {reply: completed(`"model":"gpt-pond-2027-01-01",` + plain), microdollars: 900},
		"an incomplete reply":            {reply: created + responseEvent("response.incomplete", plain), microdollars: 300},
		"a failure with counts":          {reply: created + responseEvent("response.failed", plain), microdollars: 300},
		"a failure without": {reply: created + delta + responseEvent("response.failed", `"usage":null`),
			microdollars: written + 10*7},
		"an end without counts": {reply: completed(`"usage":{}`), microdollars: written + 1_280_000},
		"no counts, with a large picture": {members: pictures(1, screenshot), reply: uncounted,
			microdollars: writing(pictures(1, "")) + 187_500 + 1_280_000},
		"no counts, with two small ones": {members: pictures(2, "data:image/png,"), reply: uncounted,
			microdollars: writing(pictures(2, "")) + 375_000 + 1_280_000},
		"no counts, with two in a message": {members: elsewhere, reply: uncounted,
			microdollars: writing(strings.ReplaceAll(elsewhere, "data:image/png,", "")) + 375_000 + 1_280_000},
		"no counts, with more than fit": {members: pictures(14, "data:image/png,"), reply: uncounted, microdollars: 5_000_000 + 1_920_000},

		"a stop by a safety check": {reply: created + responseEvent("response.failed", `"error":{"code":"bio_policy"}`),
			microdollars: written + 1_280_000},
		"such a stop with counts": {reply: created + responseEvent("response.failed", `"error":{"code":"bio_policy"},`+plain), microdollars: 300},
		"such a stop as an event": {reply: created + `data: {"type":"error","code":"invalid_prompt"}` + "\n\n",
			microdollars: written + 1_280_000},
		"such a stop inside an event": {reply: created + `data: {"type":"error","error":{"code":"cyber_policy"}}` + "\n\n",
			microdollars: written + 1_280_000},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 5, replying(c.reply), toOpenAI, func(m *Model) { m.Prices = map[string]config.Price{"gpt-pond": {Input: 7, Output: 20}} })
			if reply := r.respond(t, responsesCallWith(cmp.Or(c.members, `"input":"Hi"`))); reply.body != c.reply {
				t.Errorf("the worker got %+v", reply)
			}
			expectMicrodollars(t, r.spent(), c.microdollars)
		})
	}
}
