package proxy

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func saying(block string) string {
	return `{"messages":[{"role":"user","content":[` + block + `]}]}`
}

func fetchingRequests() []string {
	return []string{
		`{"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]}`,
		`{"tools":[{"name":"Bash","input_schema":{}},{"name":"x","type":"not_invented_yet"}]}`,
		`{"t\u006fols":[{"\u0074ype":"web_search_\u00320250305"}]}`,
		"{ \"tools\"\r\n:\t[ {\"Type\" : \"mcp_toolset\"} ] }",
		`{"tools":[{"type":["custom"]}]}`,
		`{"mcp_servers":[{"type":"url","url":"https://pond.test"}]}`,
		`{"model":"m","mcp\u005fservers":[{"url":"https://pond.test"}],"max_tokens":1}`,
		`{"container":"c"}`,
		saying(`{"type":"image","source":{"type":"url","url":"https://pond.test"}}`),
		saying(`{"source":{"url":"https://pond.test","type":"\u0075rl"},"type":"document"}`),
		saying(`{"type":"image","source":{"type":"base64","url":"https://pond.test"}}`),
		saying(`{"type":"image","\u017Fource":{"TYPE":"URL"}}`),
		saying(`{"type":"document","source":{"type":"file","file_id":"f"}}`),
		saying(`{"type":"tool_result","content":[{"type":"image","source":{"type":"url"}}]}`),
		saying(`{"type":"document","source":{"type":"content","content":[{"type":"image","source":{"type":"url"}}]}}`),
		saying(`{"type":"tool_addition","tool":{"definition":{"type":"web_fetch_20250910"}}}`),
		`{"system":[{"type":"document","source":{"type":"url"}}]}`,
	}
}

func ordinaryRequests() []string {
	const words = `{"source":{"type":"url","url":"u"},"tools":[{"type":"web_fetch_20250910"}],"mcp_servers":[],"Model":1,"container":"c"}`
	return []string{
		question,
		`{"tools":[{"type":"custom","name":"web_fetch","input_schema":` + words + `},{"type":null}],"mcp_servers":null}`,
		`{"output_config":{"format":{"type":"json_schema","schema":` + words + `}}}`,
		`{"metadata":{"container":"c"},"thinking":{"max_tokens":"x"},"speed":"standard"}`,
		`{"context_management":{"edits":[{"type":"clear_thinking_20251015"}]}}`,
		saying(`{"type":"tool_use","name":"StructuredOutput","input":` + words + `}`),
		saying(`{"type":"tool_use","input":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`),
		saying(`{"type":"text","text":"\"mcp_servers\":[{\"type\":\"url\"}]"}`),
		saying(`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA=="}}`),
		saying(`{"type":"search_result","source":"https://pond.test","content":[]}`),
	}
}

func unreadableRequests() []string {
	return []string{
		``, `[]`, `"x"`, `{`, `{"a":[}`, `{"a":1,}`, `{} {"mcp_servers":[]}`, "\xef\xbb\xbf{}", "{\"to\xffols\":[]}",
		`{"tools":[{"type":"web_fetch_20250910"}],"tools":[]}`,
		`{"tools":[{"type":"custom","\u0074ype":"web_fetch_20250910"}]}`,
		`{"model":"claude-haiku-4-5","Model":"claude-fable-5"}`,
		`{"max_tokens":-1}`, `{"max_tokens":1e9}`, `{"max_tokens":[1]}`, `{"speed":"fast"}`, `{"speed":["fast"]}`,
		`{"a":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`,
	}
}

func TestTheProviderFetchesOnlyWhenEgressIsOpen(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { _ = r.Write(w) }
	for _, open := range []bool{false, true} {
		r := newRig(t, 1e6, echo, func(m *Model) { m.AllowFetching = open })
		expect := func(bodies []string, passes bool, reason string) {
			for _, body := range bodies {
				before := r.calls.Load()
				reply := r.ask(t, body)
				refused := reply.status == http.StatusBadRequest && strings.Contains(reply.body, reason) && r.calls.Load() == before
				if passes && !strings.HasSuffix(reply.body, body) || !passes && !refused {
					t.Errorf("open=%v: %s\n%d %s", open, body, reply.status, reply.body)
				}
			}
		}
		expect(ordinaryRequests(), true, "")
		expect(fetchingRequests(), open, "allowed_hosts")
		expect(unreadableRequests(), false, "the request")
	}
}

func TestOnlyTheTopLevelNamesTheModelAndItsLimit(t *testing.T) {
	asked, err := inspect([]byte(`{"model":"a","max_tokens":9,"metadata":{"model":"b"},"x":[{"max_tokens":1}]}`))
	if err != nil || asked.model != "a" || asked.maxTokens != 9 {
		t.Errorf("%+v, %v", asked, err)
	}
}

// FuzzInspect holds the reader against encoding/json, which stands for the API's parser.
func FuzzInspect(f *testing.F) {
	for _, body := range slices.Concat(ordinaryRequests(), fetchingRequests(), unreadableRequests()) {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		asked, err := inspect(body)
		if err != nil {
			return
		}
		if !json.Valid(body) {
			t.Fatal("passed what is not JSON")
		}
		var read struct {
			Model     string
			MaxTokens int   `json:"max_tokens"`
			Servers   []any `json:"mcp_servers"`
			Tools     []struct{ Type string }
			Messages  []struct {
				Content []struct{ Source struct{ Type string } }
			}
		}
		if json.Unmarshal(body, &read) != nil {
			return
		}
		fetches := len(read.Servers) > 0
		for _, tool := range read.Tools {
			fetches = fetches || tool.Type != "" && tool.Type != "custom"
		}
		for _, message := range read.Messages {
			for _, block := range message.Content {
				fetches = fetches || block.Source.Type == "url" || block.Source.Type == "file"
			}
		}
		if fetches && asked.fetching == "" || asked.model != read.Model || asked.maxTokens != read.MaxTokens {
			t.Errorf("we read %+v, and the API %+v", asked, read)
		}
	})
}
