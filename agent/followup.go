package agent

import (
	"context"
	"errors"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// claimRound comes before all else that a follow-up does, and returns an outcome if the job ends there.
// Such a job posts no status, since nobody is waiting for it. The money is reserved first, so that a job which gets none uses no round.
func (d *dispatcher) claimRound(ctx context.Context) *report.Outcome {
	if d.Round == nil {
		return nil
	}
	err := followup.ErrOvertaken
	if !d.Task.followsAnotherJob() {
		if refusal := d.refuseExposedRound(ctx); refusal != nil {
			return refusal
		}
		err = d.reserve(ctx)
	}
	if spent, isSpent := errors.AsType[*ledger.SpentError](err); isSpent {
		if d.postponed, err = d.Round.Postpone(ctx, d.GitHub, spent); d.postponed {
			err = errors.Join(err, d.line().Mark(ctx, d.issue.Number))
		}
		d.Log.WarnOf(err)
		return &report.Outcome{Kind: report.Ignored, Headline: "The follow-up is waiting: " + markdown.Line(spent.Error()) + "."}
	} else if err == nil {
		err = d.Round.Claim(ctx, d.GitHub, d.decision.Trust)
	}
	switch {
	case err == nil:
		d.takenUp = true
		return nil
	case errors.Is(err, followup.ErrOvertaken):
		d.Log.Infof("%v", err)
		return &report.Outcome{Kind: report.Ignored, Headline: "Another job has this round, or a person has stopped follow-ups."}
	}
	d.Log.Errorf("%v", err)
	return new(report.Of(err))
}

// giveBackUnusedRound leaves the problem due if the job failed before a model saw it.
// It goes by the cost, since an agent CLI counts a turn for a call that was refused.
func (d *dispatcher) giveBackUnusedRound(ctx context.Context) {
	r := &d.report
	if d.Round == nil || r.Kind != report.Failed && r.Kind != report.Stopped || r.CostUSD > 0 || len(r.Changes.Files) > 0 {
		return
	}
	givenBack, err := d.Round.GiveBack(ctx, d.GitHub)
	if d.Log.WarnOf(err); givenBack {
		d.takenUp, r.Next = false, "No model saw the problem, so this has used no round, and the next pass tries again."
	}
}

// refuseExposedRound asks about CI's secrets before the round is claimed, so that a refusal uses none. Only the first refusal
// fails its job.
// What it cannot find out is left to the verb, which asks again.
func (d *dispatcher) refuseExposedRound(ctx context.Context) *report.Outcome {
	login, err := d.GitHub.Login(ctx)
	if d.self = state.Self(login); err != nil || !d.startsCI() || d.openClone(ctx) != nil {
		return nil
	}
	work, err := d.branches().About(ctx, d.decision.Issue)
	if err == nil {
		err = d.checkExposure(ctx, work, d.decision.Command.Verb)
	}
	if !errors.Is(err, errExposed) {
		return nil
	}
	refusal := report.Of(err)
	isNews, err := d.Round.Refuse(ctx, d.GitHub, markdown.Paragraphs(refusal.Headline+".", refusal.Detail))
	if d.Log.WarnOf(err); !isNews && err == nil {
		refusal.Kind = report.Ignored
	}
	return &refusal
}

// failedRuns is empty unless the command is a round for failed CI.
func (d *dispatcher) failedRuns() []int64 {
	if d.Round == nil {
		return nil
	}
	return d.Round.FailedRuns
}
