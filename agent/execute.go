package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

// execute takes an issue to a reviewed pull request with the ready label, and stops there.
func (v verb) execute(ctx context.Context, pipeline deliver.Pipeline, plan deliver.Plan) (report.Outcome, error) {
	if parent := state.ParentOf(v.self, v.issue.Issue); parent != 0 {
		return v.doOneTask(ctx, pipeline, parent)
	}
	work, err := v.branches.OnIssue(ctx, v.issue.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	if v.sources.Steering == "" {
		if result, delivered := pipeline.Delivered(ctx, *work); delivered {
			return result, nil
		}
	}
	body, waves, err := issue.PlanOf(v.issue.Issue)
	switch {
	case len(waves) == 0 && plan.LaterJob: // Without its plan, each job of the run would do the whole issue.
		return report.Outcome{}, report.Refuse("Comment {execute}; it resumes the work.",
			"the issue was edited while its tasks were handed out")
	case err != nil:
		return report.Outcome{}, err
	case v.config.Orchestrator.PlanFirst && body.Plan == "" && !work.Begun():
		return report.Outcome{First: command.Engineer}, pipeline.Signing.Check(ctx, work)
	}
	v.labels.Remove(ctx, state.Worked)
	if plan.Waves = waves; len(waves) > 0 {
		return pipeline.Deliver(ctx, deliver.Job{Work: *work, Plan: &plan})
	}
	return v.implement(ctx, pipeline, work)
}

// implement has one developer do the whole issue.
func (v verb) implement(ctx context.Context, pipeline deliver.Pipeline, work *branch.Work) (report.Outcome, error) {
	defer v.labels.Show(ctx, state.Coding)()
	about, err := v.sources.Command(ctx)
	if err != nil {
		return report.Outcome{}, err
	}
	brief := prompt.Brief{Task: fmt.Sprintf("Implement issue #%d.", work.Issue), Passages: about}
	if work.Begun() {
		brief = brief.With("An earlier run began it on this branch. Keep what is right, and finish it.")
	}
	return pipeline.Deliver(ctx, deliver.Job{Work: *work, Brief: brief, About: about})
}

// doOneTask is /execute on a task's own issue: it adds that task to its parent's branch.
func (v verb) doOneTask(ctx context.Context, pipeline deliver.Pipeline, parentNumber int) (report.Outcome, error) {
	parent, err := v.sources.GitHub.Issue(ctx, parentNumber)
	if err != nil {
		return report.Outcome{}, err
	}
	if !parent.Open {
		return report.Outcome{}, report.Refuse("Reopen it first.", "this is a task of #%d, which is closed", parentNumber)
	}
	work, err := v.branches.OnIssue(ctx, parent)
	if err != nil {
		return report.Outcome{}, err
	}
	about, unread := v.sources.Command(ctx)
	background, unknown := v.sources.OnlyIfTrusted(ctx, "PARENT_BODY", parent)
	if err := errors.Join(unread, unknown); err != nil {
		return report.Outcome{}, err
	}
	brief := prompt.Brief{Task: fmt.Sprintf("Implement issue #%d, which is one task of a plan.", v.issue.Number), Passages: about}
	if len(background) > 0 {
		brief = brief.With("PARENT_BODY is its context.", background...)
	}
	defer v.labels.Show(ctx, state.Coding)()
	result, err := pipeline.Deliver(ctx, deliver.Job{Work: *work, Brief: brief, Parent: &parent})
	if err == nil && result.Kind == report.Done {
		v.labels.Add(ctx, state.Worked)
	}
	return result, err
}
