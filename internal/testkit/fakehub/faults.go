package fakehub

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
)

// FaultKind is how a request goes wrong.
type FaultKind int

// With the first three kinds the request has no effect. With the others it takes effect and the reply suffers.
const (
	Refuse         FaultKind = iota + 1 // answer with Status; the default
	SecondaryLimit                      // 403 with Retry-After
	Hang                                // say nothing until the client leaves
	CutBody                             // end the connection halfway through the body
	MalformedBody                       // send something that is not JSON
	LostReply                           // drop the connection, or answer with Status when that is set
	WrongShape                          // answer 200 with Message as the body
)

// Fault makes some requests go wrong.
type Fault struct {
	Match      string // a regular expression on "METHOD /path"; empty matches all
	Nth        int    // start at the nth matching request from now; the first when zero
	Times      int    // how many requests suffer; when zero, one if Nth is set and otherwise all
	Kind       FaultKind
	Status     int // 500 when zero, for Refuse
	Message    string
	RetryAfter int // seconds, for SecondaryLimit
}

type armedFault struct {
	Fault
	pattern *regexp.Regexp
	seen    int
}

// Inject arms a fault. When several match a request, the oldest applies.
func (h *Hub) Inject(f Fault) {
	defer h.lock()()
	f.Kind = cmp.Or(f.Kind, Refuse)
	if f.Nth > 0 {
		f.Times = cmp.Or(f.Times, 1)
	}
	h.faults = append(h.faults, &armedFault{Fault: f, pattern: regexp.MustCompile(f.Match)})
}

// ClearFaults disarms every fault.
func (h *Hub) ClearFaults() {
	defer h.lock()()
	h.faults = nil
}

func (h *Hub) takeFault(r Request) (taken Fault) {
	for _, f := range h.faults {
		if !f.pattern.MatchString(r.String()) {
			continue
		}
		f.seen++
		if since := f.seen - max(f.Nth, 1); taken.Kind == 0 && since >= 0 && (f.Times == 0 || since < f.Times) {
			taken = f.Fault
		}
	}
	return taken
}

// refusal is the answer of a fault that keeps the request from its route.
func (f Fault) refusal() (reply, bool) {
	switch f.Kind {
	case Refuse:
		status := cmp.Or(f.Status, http.StatusInternalServerError)
		return failure(status, cmp.Or(f.Message, http.StatusText(status))), true
	case SecondaryLimit:
		return reply{status: cmp.Or(f.Status, http.StatusForbidden), body: object{
			"message":           "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
			"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		}}.with("Retry-After", strconv.Itoa(f.RetryAfter)), true
	default:
		return reply{}, f.Kind == Hang
	}
}

func (f Fault) dropsReply() bool { return f.Kind == Hang || f.Kind == LostReply && f.Status == 0 }

// damage returns the bytes to send and sets the length to announce.
func (f Fault) damage(r *reply) []byte {
	body, _ := r.body.([]byte)
	if f.Kind == MalformedBody {
		body = []byte("<html>Unicorn!</html>")
	}
	if f.Kind == WrongShape {
		r.status, body = http.StatusOK, []byte(f.Message)
	}
	*r = r.with("Content-Length", strconv.Itoa(len(body)))
	if f.Kind == CutBody {
		return body[:len(body)/2]
	}
	return body
}
