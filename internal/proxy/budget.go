package proxy

import (
	"context"
	"fmt"
	"sync"
)

// Budget is the money for one command, shared by all of its workers.
//
// A request is let through only while what was spent, plus the most that the requests in flight
// can cost, is under the limit. So the limit is passed by one reply at most.
type Budget struct {
	limit float64

	lock     sync.Mutex
	spent    float64
	reserved float64
	inFlight int
	settled  chan struct{} // closed, and made anew, each time a request ends
}

// NewBudget allows that many US dollars.
func NewBudget(usd float64) *Budget { return &Budget{limit: usd, settled: make(chan struct{})} }

// Spent is the cost in US dollars of the requests that have ended.
func (b *Budget) Spent() float64 {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.spent
}

// Exhausted reports whether a worker that must leave that much is refused further requests.
func (b *Budget) Exhausted(kept float64) bool { return b.Spent() >= b.limit-kept }

// reserve waits until a request may go ahead. Call settle with its real cost.
func (b *Budget) reserve(ctx context.Context, worstCase, kept float64) (settle func(cost float64), err error) {
	for {
		b.lock.Lock()
		exhausted, room, settled := b.spent >= b.limit-kept, b.spent+b.reserved < b.limit-kept, b.settled
		if room {
			b.reserved += worstCase
			b.inFlight++
		}
		b.lock.Unlock()
		switch {
		case room:
			return func(cost float64) { b.settle(worstCase, cost) }, nil
		case exhausted:
			return nil, fmt.Errorf("the budget of $%.2f (limits.usd_per_run) is spent", b.limit-kept)
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (b *Budget) settle(worstCase, cost float64) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.spent += cost
	b.reserved = max(b.reserved-worstCase, 0)
	if b.inFlight--; b.inFlight == 0 {
		b.reserved = 0 // Otherwise a rounding error could stay reserved for ever.
	}
	close(b.settled)
	b.settled = make(chan struct{})
}
