package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The types in this file are an allow-list: they hold what the pinned Codex sends, and any other key is refused.
// That leaves out hosted tools, MCP servers, addresses and ids of files, stored conversations and prompts, and background runs.

const (
	mostResponseTokens = 128_000
	// OpenAI takes a picture of up to 30,000 patches, and no model counts a patch as more than 2.46 tokens.
	mostPictureTokens = 75_000
)

// inspectResponsesCall is as strict about escapes, case and repeated keys as inspect is.
func inspectResponsesCall(body []byte) (request, error) {
	var call responsesCall
	err := json.Unmarshal(body, &call, json.RejectUnknownMembers(true))
	if mistake, ok := errors.AsType[*json.SemanticError](err); ok { // The decoder's own message would name Go types.
		err = fmt.Errorf("%.200s: %w", mistake.JSONPointer, cmp.Or(mistake.Err, errors.New("wrong kind of value")))
	}
	if err = cmp.Or(err, call.check()); err != nil {
		return request{}, fmt.Errorf("the request could have the provider fetch for the worker, or cost what is not metered: %w", err)
	}
	maxTokens := cmp.Or(call.MaxTokens, mostResponseTokens)
	return request{model: call.Model, maxTokens: maxTokens, streams: call.Stream, mostInput: len(body) + call.Input.surplus}, nil
}

type responsesCall struct {
	Model      string      `json:"model"`
	Input      each[item]  `json:"input"`
	Tools      each[tool]  `json:"tools"`
	ToolChoice string      `json:"tool_choice"`
	MaxTokens  int         `json:"max_output_tokens"`
	Tier       string      `json:"service_tier"` // the proxy's own
	Store      *bool       `json:"store"`
	Include    each[extra] `json:"include"`
	Reasoning  reasoning   `json:"reasoning"`
	Text       struct {
		Verbosity string `json:"verbosity"`
		Format    data   `json:"format"`
	} `json:"text"`
	Instructions string `json:"instructions"`
	Stream       bool   `json:"stream"`
	Parallel     bool   `json:"parallel_tool_calls"`
	CacheKey     string `json:"prompt_cache_key"`
	Metadata     data   `json:"client_metadata"`
}

func (c responsesCall) check() error {
	switch {
	case c.Store == nil || *c.Store:
		return errors.New("store must be false")
	case c.MaxTokens < 0:
		return errors.New("max_output_tokens is not a count")
	}
	return c.Reasoning.check()
}

// extra is an entry of "include", which asks for more fields in the reply.
type extra string

func (e extra) check() (surplus int, err error) {
	return 0, oneOf(string(e), "reasoning.encrypted_content")
}

type reasoning struct {
	Effort  string `json:"effort"`
	Summary string `json:"summary"`
	Context string `json:"context"`
}

// check refuses the efforts at which one request runs a model many times.
func (r reasoning) check() error {
	return oneOf(r.Effort, "", "none", "minimal", "low", "medium", "high", "xhigh", "max")
}

// item is one step of the conversation. With no type, it would be a reference to a stored one.
type item struct {
	Type      string     `json:"type"`
	Content   each[part] `json:"content"`
	Output    each[part] `json:"output"`
	Summary   each[part] `json:"summary"`
	Tools     each[tool] `json:"tools"`
	Reasoning reasoning  `json:"reasoning"`
	Execution string     `json:"execution"`

	ID        string `json:"id"`
	CallID    string `json:"call_id"`
	Role      string `json:"role"`
	Phase     string `json:"phase"`
	Status    string `json:"status"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Input     string `json:"input"`
	Arguments data   `json:"arguments"`
	Encrypted string `json:"encrypted_content"`
}

func (i item) check() (surplus int, err error) {
	if i.Type == "reasoning" && i.Encrypted == "" { // The provider would look it up by its id.
		return 0, errors.New("reasoning must be in the request itself, as encrypted_content")
	}
	return i.Content.surplus + i.Output.surplus + i.Summary.surplus, cmp.Or(i.Reasoning.check(), oneOf(i.Execution, "", "client"),
		oneOf(i.Type, "message", "reasoning", "additional_tools", "configuration_update", "function_call", "function_call_output",
			"custom_tool_call", "custom_tool_call_output", "tool_search_call", "tool_search_output"))
}

// part is a text, or a picture that is in the request itself.
type part struct {
	Type        string `json:"type"`
	Picture     string `json:"image_url"`
	Detail      string `json:"detail"`
	Text        string `json:"text"`
	Encrypted   string `json:"encrypted_content"`
	Annotations data   `json:"annotations"`
	Logprobs    data   `json:"logprobs"`
}

func (p part) check() (surplus int, err error) {
	if p.Type == "input_image" || p.Picture != "" {
		if !strings.HasPrefix(p.Picture, "data:image/") {
			return 0, errors.New("a picture must be in the request itself")
		}
		return mostPictureTokens - len(p.Picture), oneOf(p.Type, "input_image")
	}
	return 0, oneOf(p.Type, "input_text", "output_text", "summary_text", "reasoning_text", "text", "encrypted_content")
}

// tool is one that the worker runs itself, or a group of those.
type tool struct {
	Type      string     `json:"type"`
	Tools     each[tool] `json:"tools"`
	Execution string     `json:"execution"`

	Name        string `json:"name"`
	Description string `json:"description"`
	Strict      bool   `json:"strict"`
	Deferred    bool   `json:"defer_loading"`
	Parameters  data   `json:"parameters"`
	Format      data   `json:"format"`
}

func (t tool) check() (surplus int, err error) {
	if t.Type == "tool_search" {
		return 0, oneOf(t.Execution, "client")
	}
	return 0, oneOf(t.Type, "function", "custom", "namespace")
}

func oneOf(word string, allowed ...string) error {
	if !slices.Contains(allowed, word) {
		return fmt.Errorf("%.64q is not allowed", word)
	}
	return nil
}

// data is a schema or a tool's input, in which no word means anything to the provider.
type data struct{}

func (*data) UnmarshalJSONFrom(decoder *jsontext.Decoder) error { return decoder.SkipValue() }

// each checks a value that is plain text or a list. It keeps no element, since "{}," would decode to a hundred times its size.
type each[T interface{ check() (int, error) }] struct {
	// surplus is how many more tokens than bytes its pictures can count as. For large files it is negative.
	surplus int
}

func (e *each[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	start, err := decoder.ReadToken()
	switch kind := start.Kind(); {
	case err != nil || kind == '"' || kind == 'n':
		return err
	case kind != '[':
		return errors.New("it is neither text nor a list")
	case decoder.StackDepth() >= maxRequestDepth:
		return errors.New("it is nested too deeply")
	}
	for decoder.PeekKind() != ']' {
		var element T
		if err := json.UnmarshalDecode(decoder, &element); err != nil {
			return err
		}
		surplus, err := element.check()
		if err != nil {
			return err
		}
		e.surplus += surplus
	}
	_, err = decoder.ReadToken()
	return err
}
