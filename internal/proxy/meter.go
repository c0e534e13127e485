package proxy

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// No model reads or writes more for one reply.
	mostInputTokens  = 1_000_000
	mostOutputTokens = 300_000

	// These two estimate what a provider has not counted. Reasoning can be hidden, so only the clock shows how much there was.
	outputTokensPerSecond = 200
	inputBytesPerToken    = 4
)

// Charge is what one try cost. The tokens are those that the provider reported, or the estimate for a reply that broke off.
type Charge struct {
	Model                     string // that answered; empty if none did
	InputTokens, OutputTokens int
	USD                       float64
	// Unpriced is a model that has no known price, and Guess says what was charged for it.
	Unpriced, Guess string
}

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

func (u usage) allInput() int { return u.Input + u.CacheRead + u.CacheWrite }

// meter prices one try. What the reply does not report is charged at its worst case,
// so hanging up before the last event saves nothing.
type meter struct {
	api                     API
	asked                   request
	prices                  priceList
	free, regional          bool
	used                    usage
	inputKnown, outputKnown bool
	answeredBy, tier        string
	streamedBytes           int      // of output
	ended                   bool     // The reply is whole.
	failure                 *failure // with which the provider ended its stream
}

func (m Model) newMeter(c call) *meter {
	c.asked.maxTokens = min(cmp.Or(c.asked.maxTokens, mostOutputTokens), mostOutputTokens)
	return &meter{
		api: m.API, asked: c.asked, prices: priceList{m.Prices, m.API.catalog},
		free: c.URL.Path == countTokensPath, regional: m.Regional != nil && m.Regional(c.asked.model),
	}
}

func (m *meter) toReserve(budget *Budget) float64 {
	if m.asked.openEnded && !m.free {
		return budget.limit // No other request starts until its cost is known.
	}
	return m.cost()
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

func (m *meter) charge() Charge {
	charge := Charge{Model: m.answeredBy, InputTokens: m.used.allInput(), OutputTokens: m.used.Output, USD: m.cost()}
	for _, model := range []string{m.asked.model, cmp.Or(m.answeredBy, m.asked.model)} {
		if price, known := m.prices.priceOf(model, 0); !known {
			charge.Unpriced, charge.Guess = model, fmt.Sprintf("$%g for a million tokens in, and $%g out", price.input, price.output)
		}
	}
	return charge
}

// couldPriceACut holds while a worker may read a stream as it comes: were it cut now, no token of it would be left uncharged.
func (m *meter) couldPriceACut() bool {
	return m.inputKnown && !m.asked.openEnded && m.failure == nil
}

// brokeOff charges for what the provider can have written by now. If each break cost the worst case, a few would use up a budget.
// No token is shorter than a byte. Input that was not counted is only estimated if the worker gets nothing for it.
func (m *meter) brokeOff(after time.Duration, workerGetsAll bool) {
	if !m.outputKnown {
		written := max(m.streamedBytes, int(after.Seconds())*outputTokensPerSecond)
		m.used.Output, m.outputKnown = min(m.used.Output+written, m.asked.maxTokens), true
	}
	switch {
	case m.inputKnown, workerGetsAll && m.streamedBytes > 0:
	case m.used.Output > 0:
		m.used.Input, m.inputKnown = min(m.asked.mostInput/inputBytesPerToken, mostInputTokens), true
	default: // Nothing shows that a model ran.
		m.inputKnown = true
	}
}
