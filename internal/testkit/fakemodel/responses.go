package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// This file plays the same scripts as OpenAI's Responses API: Bash becomes Codex's shell, and StructuredOutput the final message.

type responsesTool struct {
	Type, Name string
	Tools      []responsesTool
}

func namesOf(tools []responsesTool) (names []string) {
	for _, tool := range tools {
		names = append(append(names, cmp.Or(tool.Name, tool.Type)), namesOf(tool.Tools)...)
	}
	return names
}

func parseResponsesRequest(r *http.Request, body []byte) (Request, error) {
	var in struct {
		Model  string
		Stream bool
		Tools  []responsesTool
		Text   struct {
			Format struct{ Schema json.RawMessage }
		}
		Input []struct {
			Type, Role, Name string
			Content, Output  content
			Tools            []responsesTool
		}
	}
	err := json.Unmarshal(body, &in)
	out := Request{
		Path: r.URL.Path, Header: r.Header.Clone(), Body: body,
		Model: in.Model, Stream: in.Stream, Tools: namesOf(in.Tools), Schema: in.Text.Format.Schema,
	}
	called := ""
	for _, item := range in.Input {
		out.Tools = append(out.Tools, namesOf(item.Tools)...)
		switch {
		case item.Role == "developer":
			out.System += item.Content.text() + "\n"
		case item.Role == "user":
			out.Prompt = strings.TrimPrefix(out.Prompt+"\n"+item.Content.text(), "\n")
		case item.Role == "assistant" || strings.HasSuffix(item.Type, "_call"):
			out.Turn, called = out.Turn+1, item.Name
		case strings.HasSuffix(item.Type, "_output"):
			out.Results = append(out.Results, ToolResult{Tool: called, Text: item.Output.text()})
		}
	}
	if err == nil && out.Schema != nil {
		err = checkStrict(out.Schema)
	}
	return out, err
}

// checkStrict has the rules of the API's strict mode.
func checkStrict(text json.RawMessage) error {
	var schema struct {
		Type                 any
		Items                json.RawMessage
		AnyOf                []json.RawMessage
		Properties           map[string]json.RawMessage
		Required             []string
		AdditionalProperties *bool
	}
	err := json.Unmarshal(text, &schema)
	inner := schema.AnyOf
	switch {
	case schema.Type == nil && inner == nil:
		return fmt.Errorf("invalid schema: no type in %s", text)
	case schema.Type == "object" && (schema.AdditionalProperties == nil || *schema.AdditionalProperties):
		return fmt.Errorf("invalid schema: additionalProperties is not false in %s", text)
	case schema.Type == "array":
		inner = append(inner, schema.Items)
	}
	for name, property := range schema.Properties {
		if inner = append(inner, property); !slices.Contains(schema.Required, name) {
			return fmt.Errorf("invalid schema: %s is not required", name)
		}
	}
	for _, part := range inner {
		err = cmp.Or(err, checkStrict(part))
	}
	return err
}

// item is the reply as a model of that request gives it. Newer ones call their tools from a script.
func (r Reply) item(request Request, serial int) object {
	call := object{"id": fmt.Sprint("fc_", serial), "call_id": fmt.Sprint("call_", serial), "status": "completed"}
	switch r.Tool {
	case "", structuredOutput:
		text := r.Text
		if r.Tool != "" {
			text = encode(withNulls(r.Input, request.Schema))
		}
		return object{
			"type": "message", "id": fmt.Sprint("msg_", serial), "role": "assistant", "status": "completed", "phase": "final_answer",
			"content": []object{{"type": "output_text", "text": text, "annotations": []object{}, "logprobs": []object{}}},
		}
	case "tool_search":
		call["type"], call["execution"], call["arguments"] = "tool_search_call", "client", r.Input
		return call
	case "Bash":
		r.Tool, r.Input = "exec_command", object{"cmd": r.Input.(object)["command"], "yield_time_ms": 30_000}
	}
	script, isFreeform := r.Input.(string)
	switch {
	case r.Tool != "exec" && slices.Contains(request.Tools, "exec"):
		script = fmt.Sprintf("// @exec: {\"yield_time_ms\": 60000}\nconst r = await tools.%s(%s); r.image_url ? image(r) : text(r.output ?? r)",
			r.Tool, encode(r.Input))
		call["type"], call["name"], call["input"] = "custom_tool_call", "exec", script
	case isFreeform:
		call["type"], call["name"], call["input"] = "custom_tool_call", r.Tool, script
	default:
		call["type"], call["name"], call["arguments"] = "function_call", r.Tool, encode(r.Input)
	}
	return call
}

// withNulls fills in the fields that a script left out, since a model in strict mode gives them all.
func withNulls(result any, schema json.RawMessage) object {
	var form struct{ Required []string }
	_ = json.Unmarshal(schema, &form) // With no schema there is nothing to fill in.
	filled := object{}
	for _, name := range form.Required {
		filled[name] = nil
	}
	_ = json.Unmarshal([]byte(encode(result)), &filled)
	return filled
}

func (r Reply) writeResponse(w http.ResponseWriter, request Request, serial int) {
	if r.Status != 0 {
		w.Header().Set("X-Should-Retry", fmt.Sprint(r.Retry))
		writeJSON(w, r.Status, object{"error": object{"message": r.Text, "type": cmp.Or(r.Code, "invalid_request_error"), "code": r.Code}})
		return
	}
	u := cmp.Or(r.Usage, Usage{Input: 100, Output: 20})
	thought := object{"type": "reasoning", "id": fmt.Sprint("rs_", serial), "summary": []object{}, "encrypted_content": "c2VhbGVk"}
	id, item, input := fmt.Sprint("resp_", serial), r.item(request, serial), u.Input+u.CacheRead+u.CacheWrite
	whole := object{
		"id": id, "status": "completed", "model": request.Model, "service_tier": "default", "output": []object{thought, item},
		"usage": object{
			"input_tokens": input, "input_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
			"output_tokens": u.Output, "output_tokens_details": object{"reasoning_tokens": u.Output / 2}, "total_tokens": input + u.Output,
		},
	}
	if !request.Stream {
		writeJSON(w, http.StatusOK, whole)
		return
	}
	r.writeEvents(w, []object{
		{"type": "response.created", "response": object{"id": id, "status": "in_progress", "model": request.Model, "usage": nil}},
		{"type": "response.output_item.done", "output_index": 0, "item": thought},
		{"type": "response.output_item.done", "output_index": 1, "item": item},
		{"type": "response.completed", "response": whole},
	})
}
