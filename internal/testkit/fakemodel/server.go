// Package fakemodel is a scripted Messages API and Responses API on loopback, which the real agent CLIs accept.
// It keeps no state for a conversation: each request carries its own history, so parallel workers can share one server.
package fakemodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Server is a running fake. It is safe for concurrent use.
type Server struct {
	URL string // the base URL; any path prefix is accepted

	key    string
	script func(Request) Reply
	http   *http.Server

	mu  sync.Mutex
	log []Request
}

// Start serves script to those who present key. The script may be called concurrently.
func Start(key string, script func(Request) Reply) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the fake model on loopback: %w", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String(), key: key, script: script}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // Serve ends with an error when Close stops it.
	return s, nil
}

// Close stops the server.
func (s *Server) Close() error { return s.http.Close() }

// Requests returns every request so far, refused ones included, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

func (s *Server) record(r Request) (serial int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, r)
	return len(s.log)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	parse, write := parseRequest, Reply.write
	responding := strings.HasSuffix(r.URL.Path, "/v1/responses")
	if responding {
		parse, write = parseResponsesRequest, Reply.writeResponse
	}
	request, err := parse(r, body)
	request.Authorized = r.Header.Get("X-Api-Key") == s.key || r.Header.Get("Authorization") == "Bearer "+s.key
	serial := s.record(request)
	counting := strings.HasSuffix(request.Path, "/v1/messages/count_tokens")
	switch {
	case !request.Authorized:
		write(Error(http.StatusUnauthorized, "invalid x-api-key"), w, request, serial)
	case r.Method != http.MethodPost || !counting && !responding && !strings.HasSuffix(request.Path, "/v1/messages"):
		writeError(w, Error(http.StatusNotFound, "Not found"))
	case err != nil:
		write(Error(http.StatusBadRequest, err.Error()), w, request, serial)
	case counting:
		writeJSON(w, http.StatusOK, object{"input_tokens": len(body) / 4})
	default:
		write(s.script(request), w, request, serial)
	}
}

type object = map[string]any

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("fakemodel: the script's reply is not JSON: %v", err))
	}
	return string(data)
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(v)) // A client that has left needs no answer.
}
