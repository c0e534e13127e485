package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/permit"
	"github.com/org/autoducks-action/internal/command"
)

func (d *dispatcher) permit() permit.Permit {
	return permit.Permit{Decision: d.decision, GitHub: d.GitHub, Self: d.self, Log: d.Log}
}

// runChain stops at the first verb that is not done.
func (d *dispatcher) runChain(ctx context.Context, parts *parts) (err error) {
	chain := d.Task.partOf(d.decision.Command.Verbs())
	if err := cmp.Or(couldSignLater(ctx, parts, chain), ciHasNothingToStealLater(ctx, parts, chain)); err != nil {
		d.report.Retry = chain
		return err
	}
	for i, name := range chain {
		d.report.Retry = chain[i:]
		if d.report.Outcome, err = d.runVerb(ctx, parts, name); err != nil || d.report.Kind != outcome.Done {
			break
		}
	}
	return err
}

// couldSignLater refuses a chain whose commits cannot be signed before its first verb is paid for.
// Work that cannot be found is left to the verb that needs it.
func couldSignLater(ctx context.Context, parts *parts, chain []command.Verb) error {
	if slices.Index(chain, command.Execute) < 1 {
		return nil
	}
	if work, err := parts.branches().About(ctx, parts.issue.Issue); err == nil {
		return parts.signing.Check(ctx, work)
	}
	return nil
}

// runVerb is the one place where a verb is started, also when another needs it. So each is authorized here.
func (d *dispatcher) runVerb(ctx context.Context, parts *parts, name command.Verb) (outcome.Outcome, error) {
	if err := parts.permit.Check(ctx, name); err != nil {
		return outcome.Outcome{}, err
	}
	parts = parts.forVerb(name)
	var ranFirst []command.Verb
	for {
		if err := d.prepareFor(ctx, parts, name); err != nil {
			return outcome.Outcome{}, err
		}
		if err := ciHasNothingToSteal(ctx, parts, name); err != nil {
			return outcome.Outcome{}, err
		}
		result, err := verbs()[name.Plain()](parts).run(ctx)
		switch {
		case err != nil:
			return result, err
		case result.Instead != "":
			return d.runVerb(ctx, parts, result.Instead)
		case result.First == "":
			return result, nil
		case slices.Contains(ranFirst, result.First):
			return result, fmt.Errorf("%s left nothing for %s to go on from", result.First, name)
		}
		ranFirst = append(ranFirst, result.First)
		if first, err := d.runVerb(ctx, parts, result.First); err != nil || first.Kind != outcome.Done {
			return first, err
		}
	}
}

// prepareFor refuses a verb that does not apply here, and brings the issue up to date for one that does.
func (d *dispatcher) prepareFor(ctx context.Context, parts *parts, name command.Verb) error {
	switch {
	case parts.issue.IsPull && !name.OnPulls():
		return outcome.Refuse("Comment on its issue, or use {fix} or {review} here.", "this is a pull request, not an issue")
	case !parts.issue.IsPull && !name.OnIssues():
		return outcome.Refuse("Comment on its pull request.", "this is an issue, not a pull request")
	case parts.issue.IsPull || !name.CallsModel():
		return nil
	}
	before := parts.issue.Issue
	if err := parts.issue.CatchUp(ctx, d.GitHub, d.self); err != nil {
		return err
	}
	parts.permit.ExtendVouches(ctx, before, parts.issue.Body)
	if d.received == nil {
		parts.labels().ClearStale(ctx)
	}
	return nil
}
