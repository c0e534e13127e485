package fakehub

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
)

// Recording is the writes that a hub was sent.
type Recording struct {
	url    string
	writes []recordedWrite
}

type recordedWrite struct {
	Request
	original *http.Request
	body     []byte
}

// Record returns the writes that the hub handles while play runs.
func (h *Hub) Record(play func()) (*Recording, error) {
	recording := &Recording{url: h.URL}
	if err := h.recordInto(recording); err != nil {
		return nil, err
	}
	play()
	return recording, h.recordInto(nil)
}

// recordInto also starts git, since the id of the first commit depends on when that happens.
func (h *Hub) recordInto(recording *Recording) error {
	defer h.lock()()
	h.recording = recording
	return h.startGit()
}

// Replay sends the hub the writes of a recording, which is much quicker than running again what made them.
// The hub must have been set up as the recorded one was, so that it gives out the same ids.
func (h *Hub) Replay(recording *Recording) error {
	if err := h.recordInto(nil); err != nil {
		return err
	}
	for _, write := range recording.writes {
		request, body := *write.original, write.body
		if !write.Git {
			body = bytes.ReplaceAll(body, []byte(recording.url), []byte(h.URL))
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		if answer, _ := h.exchange(&request); answer.status != write.Status {
			return fmt.Errorf("the replay of %v was answered with %d, and the original with %d", write.Request, answer.status, write.Status)
		}
	}
	return nil
}
