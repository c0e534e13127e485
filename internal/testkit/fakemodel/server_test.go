package fakemodel

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestServer(t *testing.T) {
	const history = `{"system":[{"type":"text","text":"rules"}],` +
		`"tools":[{"name":"StructuredOutput","input_schema":{"type":"object"}}],"messages":[
		{"role":"user","content":"task"},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"Bash"}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"oops","is_error":true}]}]}`
	s, err := Start("key", Steps(Bash("ls").WithUsage(Usage{Input: 7, Output: 9}), Error(529, "busy")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	for _, c := range []struct {
		name, header, key, path, body string
		status                        int
		want                          string
	}{
		{"second turn", "X-Api-Key", "key", "", history, 529, "overloaded_error"},
		{"plain", "X-Api-Key", "key", "", `{}`, 200, `"input":{"command":"ls"}`},
		{"stream", "Authorization", "Bearer key", "", `{"stream":true}`, 200, `"message_delta","usage":{"output_tokens":9}`},
		{"count", "X-Api-Key", "key", "/count_tokens", history, 200, `{"input_tokens":`},
		{"wrong key", "X-Api-Key", "other", "", `{}`, 401, "authentication_error"},
		{"wrong bearer", "Authorization", "Bearer other", "", `{}`, 401, "authentication_error"},
		{"bad body", "X-Api-Key", "key", "", `{`, 400, "invalid_request_error"},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/v1/messages"+c.path, strings.NewReader(c.body))
		request.Header.Set(c.header, c.key)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.want) {
			t.Errorf("%s: got %d %s, want %d with %s", c.name, response.StatusCode, body, c.status, c.want)
		}
	}
	got := s.Requests()[0]
	if got.System != "rules" || got.Prompt != "task" || got.Turn != 1 || string(got.Schema) != `{"type":"object"}` ||
		!slices.Equal(got.Results, []ToolResult{{"Bash", "oops", true}}) {
		t.Errorf("the history was read as %+v", got)
	}
}
