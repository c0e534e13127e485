package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

const maxRequestDepth = 64

// request is what the proxy needs to know of a call.
type request struct {
	model     string
	maxTokens int
	streams   bool
	// mostInput bounds its tokens. No token of text is shorter than a byte.
	mostInput int
	// fetching names the first thing in it that has the provider act for the worker, past the egress lock.
	fetching string
	// openEnded says that its size does not bound its cost: a small PDF can hold many pages.
	openEnded bool
}

// inspect reads a Messages call in one pass. The decoder undoes escapes and rejects
// repeated keys and bad UTF-8, so the API cannot read the same bytes another way.
func inspect(body []byte) (request, error) {
	reader := requestReader{decoder: jsontext.NewDecoder(bytes.NewBuffer(body)), request: request{mostInput: len(body)}}
	if reader.decoder.PeekKind() != '{' {
		return request{}, errors.New("the request is not a JSON object")
	}
	if err := reader.read(make([]string, 0, maxRequestDepth)); err != nil {
		return request{}, fmt.Errorf("the request cannot be passed on: %w", err)
	}
	if _, err := reader.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return request{}, errors.New("the request is more than one JSON value")
	}
	return reader.request, nil
}

type requestReader struct {
	decoder *jsontext.Decoder
	request
}

// read takes the value at path, which is the keys that lead to it. Lists add nothing to a path.
func (r *requestReader) read(path []string) error {
	if r.decoder.StackDepth() >= maxRequestDepth {
		return errors.New("it is nested too deeply")
	}
	if isData(path) {
		return r.decoder.SkipValue()
	}
	value, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	kind := value.Kind()
	if err := r.note(path, value); err != nil || kind != '{' && kind != '[' {
		return err
	}
	for r.decoder.PeekKind() != '}' && r.decoder.PeekKind() != ']' {
		inner := path
		if kind == '{' {
			key, err := r.readKey(path)
			if err != nil {
				return err
			}
			inner = append(inner, key)
		}
		if err := r.read(inner); err != nil {
			return err
		}
	}
	_, err = r.decoder.ReadToken()
	return err
}

// readKey refuses "Tools" and the like, which some gateways would take for "tools".
func (r *requestReader) readKey(path []string) (string, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return "", err
	}
	key := token.String()
	switch {
	case !strings.ContainsFunc(key, func(c rune) bool { return 'A' <= c && c <= 'Z' || c > unicode.MaxASCII }):
		return key, nil
	case len(path) == 0:
		return "", fmt.Errorf("the key %.64q is not in lower-case ASCII", key)
	}
	return strings.ToLower(strings.ToUpper(key)), nil // By way of upper case, "ſ" becomes "s".
}

// isData holds for schemas and tool inputs, in which no word means anything to the provider.
func isData(path []string) bool {
	return len(path) > 1 && slices.Contains([]string{"input", "input_schema", "input_examples", "schema"}, path[len(path)-1])
}

func (r *requestReader) note(path []string, value jsontext.Token) error {
	if len(path) == 0 || value.Kind() == 'n' {
		return nil
	}
	key, kind := path[len(path)-1], ""
	if key == "type" {
		kind = value.String()
	}
	if r.fetching == "" && (isRemoteServer(path) || isProvidersTool(path, kind) || isSourceByAddress(path, kind)) {
		r.fetching = strings.TrimSpace(fmt.Sprintf("%.64s %.64s", strings.Join(path, "."), kind))
	}
	// Fallbacks and compaction make a model run more than once.
	if r.fetching != "" || key == "source" || path[0] == "fallbacks" || strings.HasPrefix(kind, "compact_") {
		r.openEnded = true
	}
	if len(path) == 1 {
		return r.setOption(key, value)
	}
	return nil
}

func (r *request) setOption(name string, value jsontext.Token) (err error) {
	switch name {
	case "model":
		r.model = value.String()
	case "max_tokens":
		if r.maxTokens, err = strconv.Atoi(value.String()); err != nil || r.maxTokens < 0 {
			return errors.New("max_tokens is not a count")
		}
	case "stream":
		r.streams = value.Kind() == 't'
	case "speed":
		if value.String() != "standard" {
			return errors.New("only the standard speed is metered")
		}
	}
	return nil
}

func isRemoteServer(path []string) bool { return path[0] == "mcp_servers" || path[0] == "container" }

// isProvidersTool holds for any tool but the caller's own. Should one be declared inside
// a message, its dated type gives it away, as in web_fetch_20250910.
func isProvidersTool(path []string, kind string) bool {
	if slices.Equal(path, []string{"tools", "type"}) {
		return kind != "custom"
	}
	return path[0] != "context_management" && strings.Contains(kind, "_20")
}

// isSourceByAddress holds for an image or document that is not in the request itself.
func isSourceByAddress(path []string, kind string) bool {
	if len(path) < 2 || path[len(path)-2] != "source" {
		return false
	}
	key := path[len(path)-1]
	return key == "url" || key == "file_id" || key == "type" && kind != "base64" && kind != "text" && kind != "content"
}
