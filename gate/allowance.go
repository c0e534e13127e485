package gate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/org/autoducks-action/internal/github"
)

// costliestPull is how many requests are set aside for each pull request, so that none is left half done.
const costliestPull = 17

// withinAllowance sweeps the pull requests, oldest first, as far as the token's hourly allowance goes.
// If half of it is spent and the rest will not do, it goes on from a place drawn by lot:
// otherwise a row of old pull requests could use it up in every sweep.
func (s *sweep) withinAllowance(ctx context.Context, queue []github.Pull) []result {
	allowance, _ := s.github.Allowance()
	reserve := max(allowance/10, 0) // Commands share the token.
	results, queue := s.sweepDownTo(ctx, allowance/2, queue)
	if len(queue) > s.affordable(reserve) {
		lot := rand.N(len(queue))
		queue = slices.Concat(queue[lot:], queue[:lot])
	}
	if !slices.ContainsFunc(results, result.wasRateLimited) {
		var more []result
		more, queue = s.sweepDownTo(ctx, reserve, queue)
		results = append(results, more...)
	}
	results = append(results, s.serveLine(ctx)...)
	if len(queue) > 0 && ctx.Err() == nil {
		s.log.Warnf("The token is low on requests, so %d pull requests wait for a later sweep.", len(queue))
	}
	for _, pull := range queue {
		left := resultOf(pull, waiting)
		left.note = "Not looked at: the sweep had to stop, and a later one goes on."
		results = append(results, left)
	}
	slices.SortFunc(results, func(a, b result) int { return a.number - b.number })
	return results
}

// sweepDownTo stops before the allowance falls under the floor, and returns what is left of the queue.
func (s *sweep) sweepDownTo(ctx context.Context, floor int, queue []github.Pull) ([]result, []github.Pull) {
	var results []result
	for ctx.Err() == nil {
		size := min(batchSize, len(queue), s.affordable(floor))
		if size == 0 {
			break
		}
		batch := s.sweepBatch(ctx, queue[:size])
		results, queue = append(results, batch...), queue[size:]
		if slices.ContainsFunc(batch, result.wasRateLimited) {
			break
		}
	}
	return results, queue
}

// affordable is how many pull requests the allowance above the floor is good for.
func (s *sweep) affordable(floor int) int {
	remaining, known := s.github.Allowance()
	if !known {
		return math.MaxInt
	}
	return max(remaining-floor, 0) / costliestPull
}

func (r result) wasRateLimited() bool {
	failure, is := errors.AsType[*github.Error](r.err)
	return is && failure.RateLimited
}
