package fakemodel

import (
	"encoding/json"
	"net/http"
	"strings"
)

// Request is what a script sees of one call. Its slices and maps are shared with the log: do not change them.
type Request struct {
	Path       string
	Header     http.Header
	Body       []byte
	Authorized bool

	Model   string
	Stream  bool
	System  string
	Prompt  string          // the first user message, in which the CLI puts reminders of its own before the prompt
	Tools   []string        // the names of the tools on offer
	Schema  json.RawMessage // the StructuredOutput tool's schema, if there is one
	Turn    int             // how many replies the conversation has had: 0 at first
	Results []ToolResult    // oldest first
}

// ToolResult is the outcome of an earlier tool call.
type ToolResult struct {
	Tool, Text string
	IsError    bool
}

type block struct {
	Type, Text, ID, Name string
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	Content              content
}

// content is a list of blocks, for which the API also accepts a bare string.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if strings.HasSuffix(b.Type, "text") {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func parseRequest(r *http.Request, body []byte) (Request, error) {
	var in struct {
		Model    string
		Stream   bool
		System   content
		Messages []struct {
			Role    string
			Content content
		}
		Tools []struct {
			Name   string
			Schema json.RawMessage `json:"input_schema"`
		}
	}
	err := json.Unmarshal(body, &in)
	out := Request{Path: r.URL.Path, Header: r.Header.Clone(), Body: body, Model: in.Model, Stream: in.Stream, System: in.System.text()}
	for _, tool := range in.Tools {
		out.Tools = append(out.Tools, tool.Name)
		if tool.Name == structuredOutput {
			out.Schema = tool.Schema
		}
	}
	called := map[string]string{}
	for _, m := range in.Messages {
		if m.Role == "assistant" {
			out.Turn++
		} else if m.Role == "user" && out.Prompt == "" {
			out.Prompt = m.Content.text()
		}
		for _, b := range m.Content {
			switch b.Type {
			case "tool_use":
				called[b.ID] = b.Name
			case "tool_result":
				out.Results = append(out.Results, ToolResult{called[b.ToolUseID], b.Content.text(), b.IsError})
			}
		}
	}
	return out, err
}
