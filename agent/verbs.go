package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
)

// A verb has what every verb may use. With it a verb can read, ask a worker that changes nothing, and show its progress.
type verb struct {
	command  command.Command
	config   config.Config
	self     state.Self
	issue    *issue.Snapshot
	sources  prompt.Sources
	branches branch.Reader
	advisor  role.Advisor
	reviewer role.Reviewer
	labels   issue.Labels
	changes  report.Changes // by the command's earlier verbs
	record   *report.Record
	redactor *redact.Redactor
}

// start hands each verb its further powers as arguments. It can reach nothing else.
func (d *dispatcher) start(ctx context.Context, name command.Verb, v verb) (report.Outcome, error) {
	commenter, findings := deliver.Commenter{GitHub: d.GitHub, Self: d.self}, deliver.Findings{GitHub: d.GitHub, Self: d.self}
	switch name.Plain() {
	case command.Ask:
		return v.ask(ctx)
	case command.Architect:
		return v.architect(ctx, d.body())
	case command.Engineer:
		return v.engineer(ctx, d.body(), d.tasks())
	case command.Execute:
		return v.execute(ctx, d.pipeline(v), d.partInPlan())
	case command.Fix:
		return v.fix(ctx, d.pipeline(v), d.ci(v))
	case command.Resolve:
		return v.resolve(ctx, d.pipeline(v))
	case command.Review:
		return v.review(ctx, commenter)
	case command.Defer:
		return v.deferFindings(ctx, commenter, findings)
	case command.Agent:
		file := prompt.CustomAgent{Name: v.command.Agent, Config: v.config, GitHub: d.GitHub, Tree: d.clone.BranchTree(d.decision.DefaultBranch)}
		if v.command.OnlyComments {
			return v.commentingAgent(ctx, file)
		}
		return v.pushingAgent(ctx, file, d.pipeline(v))
	case command.Stop:
		return v.stop(ctx, d.GitHub)
	case command.Revert:
		return v.revert(ctx, d.GitHub, d.tasks())
	case command.Close:
		return v.close(ctx, d.GitHub, d.tasks(), findings)
	}
	return report.Outcome{}, fmt.Errorf("nothing runs the verb %s", name)
}

// runChain stops at the first verb that is not done.
func (d *dispatcher) runChain(ctx context.Context) (err error) {
	chain := d.Task.partOf(d.decision.Command.Verbs())
	if err := d.couldExecuteLater(ctx, chain); err != nil {
		d.report.Retry = chain
		return err
	}
	for i, name := range chain {
		d.report.Retry = chain[i:]
		if d.report.Outcome, err = d.runVerb(ctx, name); err == nil && d.report.Kind == report.HandedOff {
			err = d.handOff(ctx, &d.report.Outcome)
		}
		if err != nil || d.report.Kind != report.Done {
			break
		}
	}
	return err
}

// couldExecuteLater refuses a chain whose /execute would be refused, before its first verb is paid for.
func (d *dispatcher) couldExecuteLater(ctx context.Context, chain []command.Verb) error {
	if slices.Index(chain, command.Execute) < 1 {
		return nil
	}
	if work, err := d.branches().About(ctx, d.issue.Issue); err == nil { // Work that cannot be found is left to the verb that needs it.
		if err := d.signing.Check(ctx, work); err != nil {
			return err
		}
	}
	return d.ciHasNothingToSteal(ctx, d.newVerb([]command.Verb{command.Execute}))
}

// runVerb is the one place where a verb is started, also on behalf of others that need it. So each is authorized here.
func (d *dispatcher) runVerb(ctx context.Context, name command.Verb, onBehalfOf ...command.Verb) (report.Outcome, error) {
	if err := d.isAllowed(ctx, name); err != nil {
		return report.Outcome{}, err
	}
	verbs := append([]command.Verb{name}, onBehalfOf...)
	var ranFirst []command.Verb
	for {
		if err := d.prepareFor(ctx, name); err != nil {
			return report.Outcome{}, err
		}
		v := d.newVerb(verbs)
		if err := d.ciHasNothingToSteal(ctx, v); err != nil {
			return report.Outcome{}, err
		}
		result, err := d.start(ctx, name, v)
		if result.Changes != nil {
			d.report.Changes = *result.Changes
		}
		switch {
		case err != nil:
			return result, err
		case result.Instead != "":
			return d.runVerb(ctx, result.Instead, verbs...)
		case result.First == "":
			return result, nil
		case slices.Contains(ranFirst, result.First):
			return result, fmt.Errorf("%s left nothing for %s to go on from", result.First, name)
		}
		ranFirst = append(ranFirst, result.First)
		if first, err := d.runVerb(ctx, result.First, verbs...); err != nil || first.Kind != report.Done {
			return first, err
		}
	}
}

// isAllowed asks the two questions of authorization again, since a command can turn out to need a verb that it did not name.
func (d *dispatcher) isAllowed(ctx context.Context, name command.Verb) error {
	trust, spelled := d.decision.Trust, d.decision.Config.Grammar.Spell(name)
	for _, person := range d.decision.Commanders() {
		if trace := trust.MayRun(ctx, person, name); !trace.Allowed {
			next := fmt.Sprintf("Someone who may run {%s} can comment it, or a maintainer can allow that under `security` in the config.", name)
			return cmp.Or(trace.Err, report.Refuse(report.Hint(next), "this takes %s, which %s may not run here", spelled, person.Login))
		}
	}
	if !name.CallsModel() {
		return nil
	}
	vouchAgain := report.Hint(fmt.Sprintf("Read it, and if it is safe to hand over, comment `%s --vouch`.", spelled))
	switch reading := trust.MayRead(ctx, d.GitHub, authorize.Text{Issue: d.decision.Issue}, name); {
	case reading.Allowed || reading.Err != nil:
		return reading.Err
	case reading.Pushed:
		return report.Refuse(vouchAgain, "this pull request has new commits since it was vouched for")
	case reading.Vouchable:
		return report.Refuse(vouchAgain, "this takes %s, and nobody who may run that has vouched for this text", spelled)
	}
	return report.Refuse("Open an issue of your own for the work.", "this takes %s, which cannot be given this author's text", spelled)
}

// prepareFor refuses a verb that does not apply here, and brings the issue up to date for one that does.
func (d *dispatcher) prepareFor(ctx context.Context, name command.Verb) error {
	switch {
	case d.issue.IsPull && !name.OnPulls():
		return report.Refuse("Comment on its issue, or use {fix} or {review} here.", "this is a pull request, not an issue")
	case !d.issue.IsPull && !name.OnIssues():
		return report.Refuse("Comment on its pull request.", "this is an issue, not a pull request")
	case d.issue.IsPull || !name.CallsModel():
		return nil
	}
	before := d.issue.Issue
	if err := d.issue.CatchUp(ctx, d.GitHub, d.self); err != nil {
		return err
	}
	d.vouching().Extend(ctx, before, d.issue.Body)
	if d.received == nil {
		d.labels().ClearStale(ctx)
	}
	return nil
}
