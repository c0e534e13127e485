package agent

import (
	"context"
	"errors"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// claimRound comes before all else that a follow-up does. Without the claim the job ends, and posts no status: nobody is waiting for it.
// The money is reserved first, so that a job which gets none uses no round.
func claimRound(ctx context.Context, options Options, decision authorize.Decision, money *purse) (ended outcome.Outcome, claimed bool) {
	if decision.Round == nil {
		return ended, true
	}
	if refusal, refused := refuseExposedRound(ctx, options, decision); refused {
		return refusal, false
	}
	err := followup.ErrOvertaken
	if !options.Task.followsAnotherJob() {
		_, err = money.fill(ctx, decision.Config.Limits.USDPerRun)
	}
	if spent, isSpent := errors.AsType[*ledger.SpentError](err); isSpent {
		options.Log.WarnOf(decision.Round.Postpone(ctx, options.GitHub, spent.Error(), spent.Renews))
		return outcome.Outcome{Kind: outcome.Ignored, Headline: "The follow-up is waiting: " + markdown.Line(spent.Error()) + "."}, false
	} else if err == nil {
		err = decision.Round.Claim(ctx, options.GitHub, decision.Trust)
	}
	switch {
	case err == nil:
		return ended, true
	case errors.Is(err, followup.ErrOvertaken):
		options.Log.Infof("%v", err)
		return outcome.Outcome{Kind: outcome.Ignored, Headline: "Another job has this round, or a person has stopped follow-ups."}, false
	}
	options.Log.Errorf("%v", err)
	return outcome.Of(err), false
}

func whyUnasked(decision authorize.Decision) string {
	if decision.Round == nil {
		return ""
	}
	return decision.Round.Why
}

// commanded is nil unless a person asked for a change to the branch. To ask a question is not to take over the bill, or to lift a stop.
func commanded(decision authorize.Decision) *state.Command {
	if decision.Round != nil || decision.Command.Job() != command.Develop {
		return nil
	}
	return new(state.CommandOf(decision.Cause))
}

// withTheBranch is what the command is on. A task gets its parent's number, since its work is on its parent's branch.
func withTheBranch(d *dispatcher) github.Issue {
	on := d.decision.Issue
	if parent := issue.NewTasks(d.GitHub, d.self, on.Number, d.Log).ParentOf(on); parent != 0 {
		on.Number = parent
	}
	return on
}
