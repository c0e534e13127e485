package authorize

import (
	"context"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// scheduleEvent picks up what events miss.
type scheduleEvent struct {
	inRepository
	unasked
}

func (*scheduleEvent) readCause(c *inquiry) (state.Trigger, error) {
	c.search = &search{Waking: followup.Waking{Reviews: true, Conflicts: true, CI: true, Scan: true}, pulls: c.pullsToScan}
	return state.Trigger{Kind: state.ByFollowUp}, nil
}

// pushEvent is a branch that has moved, and may now conflict with the pull requests that go to it.
type pushEvent struct {
	inRepository
	unasked
	Ref     string
	Deleted bool
}

func (e *pushEvent) readCause(c *inquiry) (state.Trigger, error) {
	cause := state.Trigger{Kind: state.ByFollowUp}
	base, isBranch := strings.CutPrefix(e.Ref, "refs/heads/")
	if !isBranch || e.Deleted {
		return cause, c.nothingIsDue("No branch has moved.")
	}
	c.search = &search{Waking: followup.Waking{Conflicts: true, Scan: true}, pulls: func(ctx context.Context) ([]github.Pull, error) {
		pulls, err := c.pullsToScan(ctx)
		return slices.DeleteFunc(pulls, func(pull github.Pull) bool { return pull.Base.Branch != base }), err
	}}
	return cause, nil
}

func (c *inquiry) pullsToScan(ctx context.Context) ([]github.Pull, error) {
	if c.trigger.PullRequest != 0 {
		return c.onePull(ctx, c.trigger.PullRequest)
	}
	return c.github.OpenPulls(ctx)
}

func (c *inquiry) onePull(ctx context.Context, number int) ([]github.Pull, error) {
	pull, err := c.github.Pull(ctx, number)
	return []github.Pull{pull}, err
}
