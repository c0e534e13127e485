package fakehub

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultAllowance = 1_000_000

// Request is one entry of the request log.
type Request struct {
	N                   int // the order of arrival, from 1
	Method, Path, Query string
	Body                string // empty for git
	Login               string // who the token acts as
	Status              int    // 0 before the reply, and when none was sent
	Git                 bool
	Unserved            bool // the hub has no such route
}

// String is what a Fault matches: "METHOD /path", without the query or /api/v3.
func (r Request) String() string { return r.Method + " " + r.Path }

// IsWrite reports whether the request asks for a change: a push, a mutation or a REST write.
func (r Request) IsWrite() bool {
	switch {
	case r.Git:
		return strings.HasSuffix(r.Path, "/git-receive-pack")
	case strings.HasSuffix(r.Path, "/graphql"):
		return strings.Contains(r.Body, "mutation")
	}
	return r.Method != http.MethodGet
}

// Requests returns the log, in the order of handling.
func (h *Hub) Requests() []Request {
	defer h.lock()()
	return slices.Clone(h.requests)
}

// Writes returns the requests that asked for a change, refused ones included.
func (h *Hub) Writes() []Request { return filter(h.Requests(), Request.IsWrite) }

// Unserved returns the requests for which the hub has no route.
func (h *Hub) Unserved() []Request {
	return filter(h.Requests(), func(r Request) bool { return r.Unserved })
}

// ResetRequests empties the log and numbers requests from 1 again.
func (h *Hub) ResetRequests() {
	defer h.lock()()
	h.requests, h.arrived = nil, 0
}

// SetAllowance sets how many more API requests the rate limit admits.
func (h *Hub) SetAllowance(remaining int) {
	defer h.lock()()
	h.allowance = remaining
}

// RenewAllowanceIn ends the rate limit's hour after that much real time.
func (h *Hub) RenewAllowanceIn(pause time.Duration) {
	defer h.lock()()
	h.renewal = time.Now().Add(pause).Truncate(time.Second)
	time.AfterFunc(time.Until(h.renewal), func() {
		defer h.lock()()
		h.allowance, h.renewal = defaultAllowance, time.Time{}
	})
}

// Before sets a hook that runs before each request is handled. It may call the hub; nil removes it.
func (h *Hub) Before(hook func(Request)) {
	defer h.lock()()
	h.before = hook
}

// After sets a hook that runs once a request has taken effect and before its reply is sent.
func (h *Hub) After(hook func(Request)) {
	defer h.lock()()
	h.after = hook
}

// ServeHTTP serves the API and git.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, fault := h.exchange(r)
	if fault.dropsReply() {
		panic(http.ErrAbortHandler)
	}
	body := fault.damage(&answer)
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(body) // A client that has left needs no answer.
}

// Client returns a client that reaches the hub without a socket, whatever host a request names.
func (h *Hub) Client() *http.Client { return &http.Client{Transport: directTransport{h}} }

type directTransport struct{ hub *Hub }

func (t directTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, fault := t.hub.exchange(r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if fault.dropsReply() {
		return nil, io.ErrUnexpectedEOF
	}
	body := fault.damage(&answer)
	var wire bytes.Buffer
	fmt.Fprintf(&wire, "HTTP/1.1 %d %s\r\n", answer.status, http.StatusText(answer.status))
	if err := answer.header.Write(&wire); err != nil {
		return nil, err
	}
	wire.WriteString("\r\n")
	wire.Write(body)
	return http.ReadResponse(bufio.NewReader(&wire), r)
}

// exchange takes a request through the hooks, the faults and its route.
func (h *Hub) exchange(r *http.Request) (reply, Fault) {
	c := &call{Request: r, origin: h.URL, base: h.URL}
	if r.Body != nil {
		var err error
		c.body, err = io.ReadAll(r.Body)
		_ = r.Body.Close()
		if err != nil {
			return reply{}, Fault{Kind: LostReply}
		}
	}
	path, enterprise := strings.CutPrefix(r.URL.EscapedPath(), "/api/v3")
	if enterprise {
		c.base += "/api/v3"
	}
	entry := Request{Method: r.Method, Path: unescape(path), Query: r.URL.RawQuery, Git: strings.HasPrefix(path, "/"+h.Repo)}
	if !entry.Git {
		entry.Body = string(c.body)
	}

	unlock := h.lock()
	h.arrived++
	entry.N, entry.Login = h.arrived, h.tokenOf(credential(r)).Login
	before, after, latency := h.before, h.after, h.settings.Latency
	unlock()

	if before != nil {
		before(entry)
	}
	if latency > 0 {
		h.wait(r, time.After(latency))
	}
	answer, fault := h.handle(c, strings.TrimPrefix(path, "/"), &entry)
	if after != nil {
		after(entry)
	}
	if fault.Kind == Hang {
		h.wait(r, nil)
	}
	return answer, fault
}

func (h *Hub) wait(r *http.Request, until <-chan time.Time) {
	select {
	case <-until:
	case <-r.Context().Done():
	case <-h.closed:
	}
}

func (h *Hub) handle(c *call, path string, entry *Request) (reply, Fault) {
	defer h.lock()()
	secret := credential(c.Request)
	c.token, c.maxPerPage = h.tokenOf(secret), h.settings.MaxPerPage
	fault := h.takeFault(*entry)
	answer, refused := fault.refusal()
	switch {
	case refused:
	case strings.HasPrefix(path, discordPrefix):
		var served bool
		answer, served = h.routeDiscord(c, path)
		entry.Unserved = !served
	case isJWT(secret):
		answer = h.routeAsApp(c, path)
	case secret != "" && c.token.Login == "":
		answer = failure(http.StatusUnauthorized, "Bad credentials")
	case entry.Git:
		answer = h.serveGit(c)
	case h.allowance <= 0:
		answer = failure(http.StatusForbidden, "API rate limit exceeded for installation ID 1.")
	default:
		h.allowance--
		var served bool
		answer, served = h.route(c, path)
		entry.Unserved = !served
	}
	if fault.Kind == LostReply && fault.Status != 0 {
		answer = failure(fault.Status, http.StatusText(fault.Status))
	}
	if !fault.dropsReply() {
		entry.Status = answer.status
	}
	h.requests = append(h.requests, *entry)
	if h.recording != nil && entry.IsWrite() {
		h.recording.writes = append(h.recording.writes, recordedWrite{*entry, c.Clone(context.Background()), c.body})
	}
	if strings.HasSuffix(path, "graphql") { // GitHub counts its points apart.
		answer = answer.with("X-RateLimit-Remaining", "4999").with("X-RateLimit-Resource", "graphql")
	} else if !entry.Git {
		answer = h.withRateLimit(answer)
	}
	return answer.encoded(), fault
}

func (h *Hub) withRateLimit(r reply) reply {
	limit := max(1000, h.allowance)
	return r.with("X-RateLimit-Limit", strconv.Itoa(limit)).
		with("X-RateLimit-Remaining", strconv.Itoa(h.allowance)).
		with("X-RateLimit-Used", strconv.Itoa(limit-h.allowance)).
		with("X-RateLimit-Reset", strconv.FormatInt(cmp.Or(h.renewal, time.Now().Add(time.Hour)).Unix(), 10)).
		with("X-RateLimit-Resource", "core")
}

func credential(r *http.Request) string {
	if user, password, basic := r.BasicAuth(); basic {
		if password == "" {
			return user
		}
		return password
	}
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}
