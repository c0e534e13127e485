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
		Type    string                     `json:"type"`
		Message message                    `json:"message"`
		Usage   json.RawMessage            `json:"usage"`
		Error   failure                    `json:"error"`
		Block   json.RawMessage            `json:"content_block"`
		Delta   map[string]json.RawMessage `json:"delta"`
	}
	if json.Unmarshal(data, &event) != nil {
		m.streamedBytes += len(data)
		return
	}
	switch event.Type {
	case "message_start":
		m.answeredBy = event.Message.Model
		m.count(event.Message.Usage)
	case "content_block_start", "content_block_delta":
		m.outputKnown, m.ended = false, false
		m.streamedBytes += len(event.Block)
		for key, value := range event.Delta {
			if key != "type" && key != "signature" {
				m.streamedBytes += len(value)
			}
		}
	case "message_delta":
		m.outputKnown, m.ended = m.count(event.Usage), true
	case "message_stop":
		m.ended = true
	case "error":
		m.failure = &event.Error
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
