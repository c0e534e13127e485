package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
)

const (
	maxEventBytes = 8 << 20
	// No model reads or writes more for one reply.
	mostInputTokens  = 1_000_000
	mostOutputTokens = 300_000
)

// usage is a count of tokens, in the form of the Messages API.
type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Cache      struct {
		ForAnHour int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	ServerTools struct {
		Searches int `json:"web_search_requests"`
	} `json:"server_tool_use"`
	Region string `json:"inference_geo"`
	// Passes lists each run of a model for this reply. The counts above leave some out, such as compaction.
	Passes []struct {
		usage
		Model string `json:"model"`
	} `json:"iterations"`
}

// meter prices one request. What the reply does not report is charged at its worst case,
// so hanging up before the last event saves nothing.
type meter struct {
	api                     API
	asked                   request
	prices                  priceList
	free, regional          bool
	used                    usage
	inputKnown, outputKnown bool
	answeredBy, tier        string
	streamedBytes           int
}

func newMeter(api API, asked request, free bool) *meter {
	asked.maxTokens = min(cmp.Or(asked.maxTokens, mostOutputTokens), mostOutputTokens)
	return &meter{api: api, asked: asked, free: free}
}

// cost is the worst case until the reply has been read.
func (m *meter) cost() float64 {
	if m.free {
		return 0
	}
	used := m.used
	if !m.inputKnown {
		tokens := min(m.asked.mostInput, mostInputTokens)
		if m.asked.openEnded {
			tokens = mostInputTokens
		}
		m.api.dearestInput(&used, tokens)
	}
	if !m.outputKnown {
		used.Output = m.asked.maxTokens
	}
	if m.regional {
		used.Region = dearRegion
	}
	// A gateway may answer with another model than the one named.
	return max(m.api.cost(m, used, m.asked.model), m.api.cost(m, used, cmp.Or(m.answeredBy, m.asked.model)))
}

// readWhole reads a plain reply to its end.
func (m *meter) readWhole(reply io.Reader) {
	whole, _ := io.ReadAll(io.LimitReader(reply, maxEventBytes)) // A partial reply does not parse, so the worst case is charged.
	m.api.readWhole(m, whole)
	_, _ = io.Copy(io.Discard, reply)
}

// readStream reads server-sent events to their end.
func (m *meter) readStream(reply io.Reader) {
	lines := bufio.NewScanner(reply)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		if data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
			m.api.readEvent(m, data)
		}
	}
}

// providerGaveUp charges only for what was sent. If each overload cost the worst case, a few would use up a budget.
func (m *meter) providerGaveUp() {
	if !m.outputKnown {
		m.used.Output = min(m.streamedBytes, m.asked.maxTokens)
	}
	m.inputKnown, m.outputKnown = true, true
}
