package proxy

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxErrorBytes = 64 << 10
	maxEventBytes = 8 << 20
	maxReplyBytes = 64 << 20

	cloudflareTimeout = 524

	// Claude Code drops a stream after five silent minutes, and Bedrock sends nothing while a model thinks.
	pingPause = 15 * time.Second
	ping      = "event: ping\ndata: {\"type\":\"ping\"}\n\n"
	// longestSilence ends a try in the CLI's place, since the pings keep it from doing that.
	longestSilence = 15 * time.Minute
)

// try sends the call on once, and charges for it. Unless it returns an outage, out has the answer for the worker.
func (s *service) try(out *heldReply, c call) *outage {
	meter := s.newMeter(c)
	settle, err := s.Budget.reserve(c.Context(), meter.toReserve(s.Budget), s.KeptUSD)
	if err != nil {
		refuse(out, http.StatusPaymentRequired, err.Error())
		return nil
	}
	began := time.Now()
	down := s.exchange(out, c, meter)
	switch hungUp := c.Context().Err() != nil && (s.Stopped == nil || s.Stopped() == nil); {
	case hungUp: // What the provider went on to write is unknown, and the worst case stands.
	case down != nil:
		meter.brokeOff(time.Since(began), false)
	case meter.failure != nil && !meter.failure.isProvoked():
		meter.brokeOff(time.Since(began), true)
	}
	if s.Metered != nil && !meter.free {
		s.Metered(meter.charge())
	}
	settle(meter.cost())
	return down
}

func (s *service) exchange(out *heldReply, c call, meter *meter) *outage {
	ctx, giveUp := context.WithCancel(c.Context())
	defer giveUp()
	silence := time.AfterFunc(longestSilence, giveUp)
	defer silence.Stop()
	var connected atomic.Bool
	reply, err := s.forward(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), c)
	if err == nil || connected.Load() {
		s.reached.Store(true)
	} else {
		meter.free = true
	}
	if err != nil {
		return &outage{cause: "no answer", said: err.Error()}
	}
	defer reply.Body.Close()
	copyHeaders(out.Header(), reply.Header, s.API.replyHeaders...)
	out.WriteHeader(reply.StatusCode)
	switch body := (&io.LimitedReader{R: reply.Body, N: maxReplyBytes}); {
	case reply.StatusCode/100 != 2:
		message, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes))
		out.WriteString(s.Redactor.String(string(message))) // A gateway may quote the key that it refused.
		down := outageIn(reply, message)
		// A plain reply has no first byte until it is whole, so a gateway may give up on a model that is writing.
		gaveUp := reply.StatusCode == http.StatusGatewayTimeout || reply.StatusCode == cloudflareTimeout
		meter.free = meter.free || down == nil || !gaveUp || c.asked.streams
		return down
	case strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream"):
		s.relayStream(out, linesOf(ctx, body), meter, silence)
	default:
		if _, err := out.ReadFrom(body); err == nil {
			meter.ended = true
			s.API.readWhole(meter, out.Bytes())
		}
	}
	switch {
	case meter.failure != nil && meter.failure.isOutage():
		return &outage{cause: "an error in the reply", said: meter.failure.Message}
	case meter.failure == nil && !meter.ended:
		return &outage{cause: "a reply that broke off"}
	}
	return nil
}

// relayStream shows each line to the meter before the worker can have it.
func (s *service) relayStream(out *heldReply, lines <-chan []byte, meter *meter, silence *time.Timer) {
	mayBegin := !s.holdNext.Load()
	for {
		select {
		case line, more := <-lines:
			if !more {
				return
			}
			silence.Reset(longestSilence)
			out.Write(line)
			switch data, isData := bytes.CutPrefix(line, []byte("data:")); {
			case isData:
				s.API.readEvent(meter, data)
			case len(bytes.TrimSpace(line)) > 0: // The event goes on.
			case out.begun && meter.failure != nil: // The CLI hangs up when it reads an error, so the try is charged first.
				return
			case out.begun || mayBegin && meter.couldPriceACut():
				out.release()
			}
		case <-time.After(pingPause):
			if out.begun {
				out.send([]byte(ping)) // Only whole events have been sent.
			}
		}
	}
}

// linesOf gives the lines with their ends, until the stream ends in any way.
func linesOf(ctx context.Context, stream io.Reader) <-chan []byte {
	lines, scanner := make(chan []byte), bufio.NewScanner(stream)
	scanner.Buffer(nil, maxEventBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if length, _, _ := bufio.ScanLines(data, atEOF); length > 0 {
			return length, data[:length], nil
		}
		return 0, nil, nil
	})
	go func() {
		defer close(lines)
		for scanner.Scan() {
			select {
			case lines <- bytes.Clone(scanner.Bytes()):
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}

// A heldReply is one try's answer. The worker gets none of it until it is released, so a try that fails can be dropped.
type heldReply struct {
	bytes.Buffer
	to     http.ResponseWriter
	header http.Header
	status int
	begun  bool
}

func (h *heldReply) Header() http.Header { return h.header }

func (h *heldReply) WriteHeader(status int) { h.status = status }

func (h *heldReply) release() {
	if !h.begun {
		maps.Copy(h.to.Header(), h.header)
		h.to.WriteHeader(h.status)
		h.begun = true
	}
	h.send(h.Next(h.Len()))
}

// send ignores a failure, since a worker that has left also ends the request's context.
func (h *heldReply) send(data []byte) {
	_, _ = h.to.Write(data)
	_ = http.NewResponseController(h.to).Flush()
}
