package proxy

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
)

const (
	messagesVersion = "2023-06-01" // the one that inspect and the meter can read
	messagesPath    = "/v1/messages"
	countTokensPath = "/v1/messages/count_tokens"
	responsesPath   = "/responses" // OpenAI's base URLs end in /v1.
)

// API holds all that differs between the vendors' APIs.
type API struct {
	name           string
	paths          []string
	takesBetaQuery bool // "?beta=true" is passed on.
	// The headers that are passed on, by the start of their names.
	requestHeaders, replyHeaders []string

	// prepare gives the body to be sent, which is the one that inspect then judges.
	prepare func(header http.Header, body []byte) ([]byte, error)
	inspect func(body []byte) (request, error)
	// readWhole and readEvent tell the meter of a plain reply, and of one event of a stream.
	readWhole, readEvent func(m *meter, data []byte)
	// dearestInput counts that many input tokens at the highest rate that could apply.
	dearestInput func(used *usage, tokens int)
	catalog      catalog
	cost         func(m *meter, used usage, model string) float64
}

// MessagesAPI is Anthropic's API, which Claude Code calls.
func MessagesAPI() API {
	return API{
		name: "Messages API", paths: []string{messagesPath, countTokensPath}, takesBetaQuery: true,
		requestHeaders: []string{"Anthropic-Version", "Anthropic-Beta", "User-Agent", "X-App", "X-Stainless-", "X-Claude-Code-"},
		replyHeaders:   []string{"Content-Type", "Retry-After", "X-Should-Retry", "Request-Id", "Anthropic-Ratelimit-"},
		prepare:        checkVersion, inspect: inspect, readWhole: readMessage, readEvent: readMessageEvent,
		dearestInput: func(used *usage, tokens int) {
			used.CacheWrite, used.Cache.ForAnHour, used.Region = tokens, tokens, dearRegion
		},
		catalog: anthropicPrices(),
		cost:    func(m *meter, used usage, model string) float64 { return m.prices.costOf(used, model) },
	}
}

// ResponsesAPI is OpenAI's API, which Codex calls.
func ResponsesAPI() API {
	return API{
		name: "Responses API", paths: []string{responsesPath},
		requestHeaders: []string{
			"User-Agent", "Originator", "Session-Id", "Thread-Id", "X-Client-Request-Id", "X-Openai-Internal-Codex-Responses-Lite",
		},
		replyHeaders: []string{"Content-Type", "Retry-After", "X-Request-Id", "X-Reasoning-Included"},
		prepare:      askForDefaultTier, inspect: inspectResponsesCall, readWhole: readResponse, readEvent: readResponseEvent,
		dearestInput: func(used *usage, tokens int) { used.CacheWrite = tokens },
		catalog:      openAIPrices(), cost: costOfResponse,
	}
}

func checkVersion(header http.Header, body []byte) ([]byte, error) {
	if slices.ContainsFunc(header.Values("Anthropic-Version"), func(version string) bool { return version != messagesVersion }) {
		return nil, errors.New("only API version " + messagesVersion + " is metered: use the pinned agent CLI")
	}
	return body, nil
}

// askForDefaultTier overrules a project's dearer tier, which no worst case would allow for.
// A call that names a tier then has the key twice, and is refused.
func askForDefaultTier(_ http.Header, body []byte) ([]byte, error) {
	return bytes.Replace(body, []byte("{"), []byte(`{"service_tier":"default",`), 1), nil
}
