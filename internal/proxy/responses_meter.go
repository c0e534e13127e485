package proxy

import (
	"cmp"
	"encoding/json"
)

// response is what the meter needs of a reply. Its input includes the cached tokens, and its output the reasoning.
type response struct {
	Model string   `json:"model"`
	Tier  string   `json:"service_tier"`
	Error *failure `json:"error"`
	Usage struct {
		Input   *int `json:"input_tokens"`
		Output  *int `json:"output_tokens"`
		Details struct {
			Read    int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

func readResponse(m *meter, data []byte) {
	var whole response
	if json.Unmarshal(data, &whole) == nil {
		whole.tell(m, true)
	}
}

// readResponseEvent finds counts only in a stream's last event.
func readResponseEvent(m *meter, data []byte) {
	var event struct {
		Type     string          `json:"type"`
		Response response        `json:"response"`
		Error    *failure        `json:"error"`
		Code     any             `json:"code"`
		Message  string          `json:"message"`
		Delta    json.RawMessage `json:"delta"`
	}
	if json.Unmarshal(data, &event) != nil {
		return
	}
	switch event.Type {
	case "response.created":
		event.Response.tell(m, false)
	case "response.completed", "response.incomplete":
		event.Response.tell(m, true)
		m.ended = true
	case "response.failed", "error":
		event.Response.tell(m, true)
		m.failure = cmp.Or(event.Response.Error, event.Error, &failure{Code: event.Code, Message: event.Message})
	default:
		m.streamedBytes += len(event.Delta)
	}
}

func (r response) tell(m *meter, ended bool) {
	m.answeredBy, m.tier = cmp.Or(r.Model, m.answeredBy), cmp.Or(r.Tier, m.tier)
	if counts := r.Usage; ended && counts.Input != nil && counts.Output != nil {
		read, written := counts.Details.Read, counts.Details.Written
		m.used = usage{Input: *counts.Input - read - written, CacheRead: read, CacheWrite: written, Output: *counts.Output}
		m.inputKnown, m.outputKnown = true, true
	}
}

// costOfResponse applies the higher rates of a long request: 2 times for input, and 1.5 times for output.
func costOfResponse(m *meter, used usage, model string) float64 {
	const longContext = 272_000
	cost := m.prices.costOf(used, model)
	if used.allInput() > longContext {
		cost = 2*cost - m.prices.costOf(usage{Output: used.Output, Region: used.Region}, model)/2
	}
	return cost * tierFactor(m.tier)
}

// tierFactor is the most by which the service tier multiplies a price.
// Each request asks for the default tier, but a gateway may change that.
func tierFactor(tier string) float64 {
	switch tier {
	case "", "auto", "default", "flex", "scale":
		return 1
	case "priority", "fast":
		return 2.5
	}
	return 6
}
