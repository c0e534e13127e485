package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
)

const (
	maxEventBytes = 8 << 20
	// mostOutputTokens stands in where a request names no limit; no model writes more in one reply.
	mostOutputTokens = 300_000
)

// usage is the API's count of tokens.
type usage struct {
	Input      int  `json:"input_tokens"`
	Output     *int `json:"output_tokens"`
	CacheRead  int  `json:"cache_read_input_tokens"`
	CacheWrite int  `json:"cache_creation_input_tokens"`
	Cache      struct {
		ForAnHour int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	ServerTools struct {
		Searches int `json:"web_search_requests"`
	} `json:"server_tool_use"`
}

// meter prices one request. What the reply does not report is charged at its worst case,
// so hanging up before the last event saves nothing.
type meter struct {
	asked request
	free  bool
	used  usage
	// started and finished say whether the input and the output have been reported.
	started, finished bool
	answeredBy        string
}

func newMeter(asked request, free bool) *meter {
	asked.maxTokens = min(cmp.Or(asked.maxTokens, mostOutputTokens), mostOutputTokens)
	return &meter{asked: asked, free: free}
}

func (m *meter) worstCase() float64 { return (&meter{asked: m.asked, free: m.free}).cost() }

func (m *meter) cost() float64 {
	if m.free {
		return 0
	}
	used := m.used
	if !m.started { // No token is shorter than a byte, and none is dearer than one cached for an hour.
		used.CacheWrite, used.Cache.ForAnHour = m.asked.bytes, m.asked.bytes
	}
	if !m.finished {
		used.Output = &m.asked.maxTokens
	}
	// A gateway may answer with another model than the one named.
	return max(priceOf(m.asked.model).of(used), priceOf(cmp.Or(m.answeredBy, m.asked.model)).of(used))
}

type message struct {
	Model string          `json:"model"`
	Usage json.RawMessage `json:"usage"`
}

// readMessage reads a plain reply to its end.
func (m *meter) readMessage(reply io.Reader) {
	var whole message
	if json.NewDecoder(io.LimitReader(reply, maxEventBytes)).Decode(&whole) == nil {
		m.start(whole)
		m.finish(whole.Usage)
	}
	_, _ = io.Copy(io.Discard, reply)
}

// readStream reads server-sent events to their end. Input comes in message_start, output in message_delta.
func (m *meter) readStream(reply io.Reader) {
	lines := bufio.NewScanner(reply)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		var event struct {
			Type    string          `json:"type"`
			Message message         `json:"message"`
			Usage   json.RawMessage `json:"usage"`
		}
		if !isData || !bytes.Contains(data, []byte(`"usage"`)) || json.Unmarshal(data, &event) != nil {
			continue
		}
		switch event.Type {
		case "message_start":
			m.start(event.Message)
		case "message_delta":
			m.finish(event.Usage)
		}
	}
}

func (m *meter) start(first message) {
	m.answeredBy = first.Model
	m.started = json.Unmarshal(first.Usage, &m.used) == nil
}

// finish takes the final counts, which are totals and may repeat the input's.
func (m *meter) finish(counts json.RawMessage) {
	m.used.Output = nil
	m.finished = json.Unmarshal(counts, &m.used) == nil && m.used.Output != nil
}
