package deliver

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/budget"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Matrix is this job's part in a plan whose tasks get jobs of their own. With the zero value, one job does everything.
type Matrix struct {
	Task       int            // the one task that this job does
	MayHandOff bool           // the workflow has jobs for the next wave
	Received   *state.Handoff // from an earlier job of the run

	Grant    budget.Grant
	SpentUSD func() float64
	Store    func(context.Context, state.Handoff) error
}

// handsOff is false for a task whose own job did not finish it. This job tries it, and can say why on the issue.
func (m Matrix) handsOff(wave []int) bool {
	hadItsJob := func(task int) bool { return m.Received != nil && slices.Contains(m.Received.Tasks, task) }
	return m.MayHandOff && !slices.ContainsFunc(wave, hadItsJob)
}

func (m Matrix) handOff(ctx context.Context, wave []int, pendingTasks int) (outcome.Outcome, error) {
	handoff := m.Grant.Split(m.SpentUSD(), wave, pendingTasks)
	if err := m.Store(ctx, handoff); err != nil {
		return outcome.Outcome{}, err
	}
	headline := fmt.Sprintf("%s at work, one for each task of the wave, with $%.2f each.", markdown.Count(len(wave), "job"), handoff.ShareUSD)
	return outcome.Outcome{Kind: outcome.HandedOff, Headline: headline, Tasks: wave, SharesUSD: handoff.ShareUSD * float64(len(wave))}, nil
}
