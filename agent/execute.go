package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

// executeVerb takes an issue to a reviewed pull request with the ready label, and stops there.
type executeVerb struct {
	issue        *issue.Snapshot
	issues       deliver.Issues
	sources      prompt.Sources
	branches     branch.Reader
	labels       issue.Labels
	tasks        issue.Tasks
	pipeline     deliver.Pipeline
	orchestrator deliver.Orchestrator
	planFirst    bool
}

func (v executeVerb) run(ctx context.Context) (outcome.Outcome, error) {
	if parent := v.tasks.ParentOf(v.issue.Issue); parent != 0 {
		return v.doOneTask(ctx, parent)
	}
	work, err := v.branches.OnIssue(ctx, v.issue.Issue)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if v.sources.Steering == "" {
		if result, delivered := v.pipeline.Delivered(ctx, work); delivered {
			return result, nil
		}
	}
	body, waves, err := issue.PlanOf(v.issue.Issue)
	switch {
	case len(waves) == 0 && v.orchestrator.Matrix.Received != nil: // Without its plan, each job of the run would do the whole issue.
		return outcome.Outcome{}, outcome.Refuse("Comment {execute}; it resumes the work.",
			"the issue was edited while its tasks were handed out")
	case err != nil:
		return outcome.Outcome{}, err
	case v.planFirst && body.Tactical == "" && !work.Begun():
		return outcome.Outcome{First: command.Engineer}, v.pipeline.Pusher.Signing.Check(ctx, work)
	}
	v.labels.Remove(ctx, state.Worked)
	if len(waves) > 0 {
		return v.orchestrator.Run(ctx, work, waves)
	}
	return v.implement(ctx, work)
}

// implement has one developer do the whole issue.
func (v executeVerb) implement(ctx context.Context, work *branch.Work) (outcome.Outcome, error) {
	defer v.labels.Show(ctx, state.Coding)()
	about, err := v.sources.Command(ctx)
	if err != nil {
		return outcome.Outcome{}, err
	}
	brief := prompt.Brief{Task: fmt.Sprintf("Implement issue #%d.", work.Issue), Passages: about}
	if work.Begun() {
		brief = brief.With("An earlier run began it on this branch. Keep what is right, and finish it.")
	}
	return v.pipeline.Deliver(ctx, work, brief, about)
}

// doOneTask is /execute on a task's own issue: it adds that task to its parent's branch.
func (v executeVerb) doOneTask(ctx context.Context, parentNumber int) (outcome.Outcome, error) {
	parent, err := v.issues.Issue(ctx, parentNumber)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if !parent.Open {
		return outcome.Outcome{}, outcome.Refuse("Reopen it first.", "this is a task of #%d, which is closed", parentNumber)
	}
	work, err := v.branches.OnIssue(ctx, parent)
	if err != nil {
		return outcome.Outcome{}, err
	}
	about, unread := v.sources.Command(ctx)
	background, unknown := v.sources.OnlyIfTrusted(ctx, "PARENT_BODY", parent)
	if err := errors.Join(unread, unknown); err != nil {
		return outcome.Outcome{}, err
	}
	brief := prompt.Brief{Task: fmt.Sprintf("Implement issue #%d, which is one task of a plan.", v.issue.Number), Passages: about}
	if len(background) > 0 {
		brief = brief.With("PARENT_BODY is its context.", background...)
	}
	defer v.labels.Show(ctx, state.Coding)()
	result, err := v.orchestrator.RunTask(ctx, work, parent, brief)
	if err == nil && result.Kind == outcome.Done {
		v.labels.Add(ctx, state.Worked)
	}
	return result, err
}
