// Package proxy is a worker's only way out: to the model, which it meters, and to allowed hosts.
package proxy

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/redact"
)

const (
	maxRequestBytes = 32 << 20 // the API's own limit
	maxOpenRequests = 4        // for one worker, which bounds the memory that it can make us hold
)

// Credential is the real key. It leaves this package only towards the model's address.
type Credential struct {
	Secret string
	Bearer bool // an OAuth or gateway token, not an API key
}

// Model describes the real API and what may be asked of it.
type Model struct {
	API API // MessagesAPI or ResponsesAPI
	// Only, if it is set, is the one model that may be called. Some search the web unasked, and some cost a hundred times as much.
	Only string
	// Rewrite, if it is set, changes a request's body before it is judged.
	Rewrite    func(body []byte) []byte
	BaseURL    string
	Credential Credential
	// Transport, if it is set, takes each request in place of the network, and brings its own address and credential.
	Transport http.RoundTripper
	// Regional, if it is set, reports that the model is served from one geography, which costs a tenth more.
	Regional func(model string) bool
	Budget   *Budget
	KeptUSD  float64                 // the part of the budget that is not for this worker
	Prices   map[string]config.Price // the maintainer's, by model id; they come before the list prices
	// AllowFetching lets a Messages call have the provider fetch URLs, which is a way out of the sandbox.
	AllowFetching bool
	Redactor      *redact.Redactor
	// Metered, if it is set, is told of each try that was charged.
	Metered func(Charge)
	// Waiting, if it is set, is told of each pause between two tries.
	Waiting func(cause, said string) (over func())
	// Stopped, if it is set, returns an error once the dispatcher has ended the worker, which then did not hang up by its own choice.
	Stopped func() error
}

// A service is the proxy of one worker.
type service struct {
	Model
	holdNext atomic.Bool // The last reply broke off while the worker read it.
	reached  atomic.Bool // The model's address has taken a call.
}

// A call is a worker's request, with the body that was judged.
type call struct {
	*http.Request
	body  []byte
	asked request
}

// Handler serves one worker, which presents throwawayKey in place of the real one.
func (m Model) Handler(throwawayKey string) http.Handler {
	s, slots := &service{Model: m}, make(chan struct{}, maxOpenRequests)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-r.Context().Done():
			return
		}
		switch {
		case !presents(r, throwawayKey):
			refuse(w, http.StatusUnauthorized, "this is not the key that the worker was given")
		case r.Method != http.MethodPost || !slices.Contains(m.API.paths, r.URL.Path):
			refuse(w, http.StatusNotFound, "only the "+m.API.name+" is open to a worker")
		default:
			s.serve(w, r)
		}
	})
}

func presents(r *http.Request, key string) bool {
	given := r.Header.Get("X-Api-Key")
	if given == "" {
		given = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	}
	return subtle.ConstantTimeCompare([]byte(given), []byte(key)) == 1
}

func (s *service) serve(w http.ResponseWriter, r *http.Request) {
	received := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxRequestBytes)+bytes.MinRead))
	if _, err := received.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, "the request was cut short, or is over 32 MB")
		return
	}
	body, asked, err := s.judge(r.Header, received.Bytes())
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	s.outlast(w, call{r, body, asked})
}

// judge returns the same bytes that it inspected, and only those may be sent on.
func (m Model) judge(header http.Header, received []byte) (body []byte, asked request, err error) {
	if m.Rewrite != nil {
		received = m.Rewrite(received)
	}
	if body, err = m.API.prepare(header, received); err == nil {
		asked, err = m.API.inspect(body)
	}
	switch {
	case err != nil:
	case asked.fetching != "" && !m.AllowFetching:
		err = fmt.Errorf(`%q would have the provider fetch for the worker, which takes "allowed_hosts": ["*"]`, asked.fetching)
	case m.Only != "" && asked.model != m.Only:
		err = fmt.Errorf("this worker may call only %s, and not %.64q", m.Only, asked.model)
	}
	return body, asked, err
}

// forward sends the request on with the real key. It follows no redirect, which would take the key along.
func (m Model) forward(ctx context.Context, c call) (*http.Response, error) {
	address := strings.TrimRight(m.BaseURL, "/") + c.URL.Path
	if c.URL.Query().Has("beta") && m.API.takesBetaQuery {
		address += "?beta=true"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	copyHeaders(request.Header, c.Header, m.API.requestHeaders...)
	request.Header.Set("Content-Type", "application/json")
	if m.Transport != nil {
		return m.Transport.RoundTrip(request)
	}
	if m.Credential.Bearer {
		request.Header.Set("Authorization", "Bearer "+m.Credential.Secret)
	} else {
		request.Header.Set("X-Api-Key", m.Credential.Secret)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func copyHeaders(to, from http.Header, prefixes ...string) {
	for name, values := range from {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			to[name] = values
		}
	}
}

// refuse answers in a form that both CLIs read, and tells the CLI not to try again.
func refuse(w http.ResponseWriter, status int, reason string) {
	w.Header().Set("X-Should-Retry", "false")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	message, _ := json.Marshal("autoducks: " + reason)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","message":%s}}`, message)
}
