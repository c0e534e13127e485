package fakemodel

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
)

const structuredOutput = "StructuredOutput"

// Reply is a script's answer: text, a call of Tool or, when Status is set, an HTTP error with Text as its message.
type Reply struct {
	Text   string
	Tool   string
	Input  any
	Status int
	Code   string // of an error of the Responses API
	Retry  bool   // invite the client to retry an error
	Cut    bool   // a stream lacks its last two events
	Usage  Usage  // 100 tokens in and 20 out when zero
}

// Usage is the tokens that a reply is billed for.
type Usage struct{ Input, Output, CacheRead, CacheWrite int }

// Text ends the turn with a message.
func Text(text string) Reply { return Reply{Text: text} }

// Call calls a tool with input, which is encoded as JSON.
func Call(tool string, input any) Reply { return Reply{Tool: tool, Input: input} }

// Bash runs a shell command.
func Bash(command string) Reply { return Call("Bash", object{"command": command}) }

// StructuredOutput hands over the result that the CLI's --json-schema asks for.
func StructuredOutput(result any) Reply { return Call(structuredOutput, result) }

// Error fails the request, and tells the client not to retry.
func Error(status int, message string) Reply { return Reply{Status: status, Text: message} }

// WithUsage sets what the reply costs.
func (r Reply) WithUsage(u Usage) Reply {
	r.Usage = u
	return r
}

// Steps is a script that gives one reply a turn, and then says that it is done.
func Steps(replies ...Reply) func(Request) Reply {
	return func(r Request) Reply {
		if r.Turn < len(replies) {
			return replies[r.Turn]
		}
		return Text("Done.")
	}
}

func writeError(w http.ResponseWriter, r Reply) {
	kinds := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}
	w.Header().Set("X-Should-Retry", strconv.FormatBool(r.Retry))
	writeJSON(w, r.Status, object{"type": "error", "error": object{"type": cmp.Or(kinds[r.Status], "api_error"), "message": r.Text}})
}

// block returns the reply's content whole, and as the empty start and the delta that a stream sends.
func (r Reply) block(serial int) (whole, start, delta object, stopReason string) {
	if r.Tool == "" {
		return object{"type": "text", "text": r.Text}, object{"type": "text", "text": ""},
			object{"type": "text_delta", "text": r.Text}, "end_turn"
	}
	call := func(input any) object {
		return object{"type": "tool_use", "id": fmt.Sprint("toolu_", serial), "name": r.Tool, "input": input}
	}
	if r.Input == nil {
		r.Input = object{}
	}
	return call(r.Input), call(object{}), object{"type": "input_json_delta", "partial_json": encode(r.Input)}, "tool_use"
}

func (r Reply) write(w http.ResponseWriter, request Request, serial int) {
	if r.Status != 0 {
		writeError(w, r)
		return
	}
	u := cmp.Or(r.Usage, Usage{Input: 100, Output: 20})
	whole, start, delta, stopReason := r.block(serial)
	message := func(content []object, stopReason any, output int) object {
		return object{
			"id": fmt.Sprint("msg_", serial), "type": "message", "role": "assistant", "model": request.Model,
			"content": content, "stop_reason": stopReason, "stop_sequence": nil,
			"usage": object{
				"input_tokens": u.Input, "output_tokens": output,
				"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
			},
		}
	}
	if !request.Stream {
		writeJSON(w, http.StatusOK, message([]object{whole}, stopReason, u.Output))
		return
	}
	r.writeEvents(w, []object{
		{"type": "message_start", "message": message([]object{}, nil, min(1, u.Output))},
		{"type": "content_block_start", "index": 0, "content_block": start},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stopReason, "stop_sequence": nil}, "usage": object{"output_tokens": u.Output}},
		{"type": "message_stop"},
	})
}

func (r Reply) writeEvents(w http.ResponseWriter, events []object) {
	if r.Cut {
		events = events[:len(events)-2]
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		_, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		if err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}
