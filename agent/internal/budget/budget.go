// Package budget says what one job may spend, where several jobs of a run share a command's limits.
package budget

import (
	"context"
	"time"

	"github.com/org/autoducks-action/internal/state"
)

// Grant is a job's money and time.
type Grant struct {
	USD      float64
	Deadline time.Time
	CutBy    string // the key of a limit on a period that left the run less than it may have
}

// Split shares the money that is left evenly between the pending tasks and the final review, and hands one wave off.
func (g Grant) Split(spentUSD float64, wave []int, pendingTasks int) state.Handoff {
	left := max(g.USD-spentUSD, 0)
	share := left / float64(pendingTasks+1)
	return state.Handoff{Tasks: wave, ShareUSD: share, LeftUSD: left - share*float64(len(wave)), Deadline: g.Deadline, CutBy: g.CutBy}
}

// Within narrows the grant to what an earlier job has left. It never widens it: anyone with write access can edit a handoff.
func (g Grant) Within(handoff state.Handoff, oneTask bool) Grant {
	left := handoff.LeftUSD
	if oneTask {
		left = handoff.ShareUSD
	}
	g.USD, g.CutBy = min(g.USD, left), handoff.CutBy
	if handoff.Deadline.Before(g.Deadline) {
		g.Deadline = handoff.Deadline
	}
	return g
}

// WithGrace returns a context that ends a while after ctx does.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
