package worker

import (
	"net/http"
	"sync/atomic"

	"github.com/org/autoducks-action/internal/engine"
)

// turnCounter stands before the model proxy of a CLI that has no limit on turns. A turn is a reply of the model.
type turnCounter struct {
	limit  int
	model  http.Handler
	taken  atomic.Int32
	ranOut atomic.Bool
}

func (t *turnCounter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if int(t.taken.Load()) >= t.limit {
		t.ranOut.Store(true)
		http.Error(w, "autoducks: "+engine.ErrOutOfTurns.Error(), http.StatusBadRequest)
		return
	}
	t.model.ServeHTTP(countedReply{w, &t.taken}, r)
}

// amend adds to the CLI's answer what it does not know.
func (t *turnCounter) amend(answer engine.Answer, err error) (engine.Answer, error) {
	if answer.Turns = int(t.taken.Load()); err != nil && t.ranOut.Load() {
		err = engine.ErrOutOfTurns
	}
	return answer, err
}

// countedReply counts at a reply's start, since the CLI may ask again before its end.
type countedReply struct {
	http.ResponseWriter
	taken *atomic.Int32
}

func (c countedReply) WriteHeader(status int) {
	if status == http.StatusOK {
		c.taken.Add(1)
	}
	c.ResponseWriter.WriteHeader(status)
}

// Unwrap lets the proxy flush.
func (c countedReply) Unwrap() http.ResponseWriter { return c.ResponseWriter }
