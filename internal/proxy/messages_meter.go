package proxy

import "encoding/json"

type message struct {
	Model string          `json:"model"`
	Usage json.RawMessage `json:"usage"`
}

func readMessage(m *meter, data []byte) {
	var whole message
	if json.Unmarshal(data, &whole) == nil {
		m.answeredBy = whole.Model
		m.outputKnown = m.count(whole.Usage)
	}
}

// readMessageEvent finds the input in message_start, and the output in message_delta.
func readMessageEvent(m *meter, data []byte) {
	var event struct {
		Type    string          `json:"type"`
		Message message         `json:"message"`
		Usage   json.RawMessage `json:"usage"`
	}
	if json.Unmarshal(data, &event) != nil {
		return
	}
	switch event.Type {
	case "message_start":
		m.answeredBy = event.Message.Model
		m.count(event.Message.Usage)
	case "content_block_delta":
		m.streamedBytes += len(data)
	case "message_delta":
		m.outputKnown = m.count(event.Usage)
	case "error":
		m.providerGaveUp()
	}
}

// count takes reported counts. They are totals, so each replaces the one before.
func (m *meter) count(counts json.RawMessage) (hasOutput bool) {
	var given struct {
		Input  *int `json:"input_tokens"`
		Output *int `json:"output_tokens"`
	}
	if json.Unmarshal(counts, &given) != nil || json.Unmarshal(counts, &m.used) != nil {
		return false
	}
	m.inputKnown = m.inputKnown || given.Input != nil
	return given.Output != nil
}
