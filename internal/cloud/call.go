package cloud

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// apiVersion is the one that each cloud is asked for, under its own name for it.
const apiVersion = "2023-06-01"

// A call is a worker's request, which the proxy has already inspected. None of its headers is passed on unchanged.
type call struct {
	fields           map[string]json.RawMessage
	model            string
	betas            []string
	stream, counting bool
}

func readCall(r *http.Request) (call, error) {
	defer r.Body.Close()
	asked := call{counting: strings.HasSuffix(r.URL.Path, "/count_tokens")}
	if json.NewDecoder(r.Body).Decode(&asked.fields) != nil || json.Unmarshal(asked.fields["model"], &asked.model) != nil {
		return call{}, errors.New("autoducks: the request names no model")
	}
	asked.stream = string(asked.fields["stream"]) == "true"
	asked.betas = strings.Fields(strings.ReplaceAll(strings.Join(r.Header.Values("Anthropic-Beta"), ","), ",", " "))
	return asked, nil
}

// knownBetas keeps those that every cloud takes for the model. One that a cloud does not know fails the whole request.
func (c call) knownBetas() []string {
	known := map[string]bool{
		"context-1m-2025-08-07":           true,
		"interleaved-thinking-2025-05-14": !strings.Contains(c.model, "claude-haiku-4") && !strings.Contains(c.model, "claude-3"),
		"effort-2025-11-24":               strings.Contains(c.model, "claude-opus-4-5"), // Later models need no beta for it.
	}
	return slices.DeleteFunc(slices.Clone(c.betas), func(beta string) bool { return !known[beta] })
}

// body is the call's with those fields replaced. A nil one is left out.
func (c call) body(changes map[string]any) []byte {
	fields := map[string]any{}
	for name, value := range c.fields {
		if name != "anthropic_version" && name != "anthropic_beta" {
			fields[name] = value
		}
	}
	for name, value := range changes {
		if fields[name] = value; value == nil {
			delete(fields, name)
		}
	}
	return encode(fields)
}

// post is a request that has the betas in their header.
func (c call) post(ctx context.Context, address string, body []byte) (*http.Request, error) {
	request, err := newPost(ctx, address, "application/json", body)
	if betas := c.knownBetas(); err == nil && len(betas) > 0 {
		request.Header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	return request, err
}

func newPost(ctx context.Context, address, contentType string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", contentType)
	}
	return request, err
}

func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Only strings, numbers and JSON that was just read come here.
	return bytes.TrimSpace(out.Bytes())
}

var datedModel = lazy.Regexp(`^(claude-[a-z0-9-]{1,64}?)(?:[-@](20\d{6}))?$`)

// splitModel reads Anthropic's name for a model, or Vertex's. The name is empty for anything else, so no model can steer a path.
func splitModel(model string) (name, date string) {
	match := datedModel().FindStringSubmatch(model)
	if match == nil {
		return "", ""
	}
	if match[2] != "" {
		return match[1], match[2]
	}
	// Bedrock and Vertex know these models only by a dated id. Later models have no date.
	return match[1], map[string]string{
		"claude-opus-4-1": "20250805", "claude-sonnet-4-5": "20250929", "claude-haiku-4-5": "20251001", "claude-opus-4-5": "20251101",
	}[match[1]]
}
