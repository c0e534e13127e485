package agent

import (
	"context"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

// installed reads the default branch's workflows once.
func (d *dispatcher) installed(ctx context.Context) (_ []*workflow.File, err error) {
	if d.workflows == nil && d.clone.Clone != nil {
		d.workflows, err = readWorkflows(ctx, d.clone.BranchTree(d.decision.DefaultBranch), map[string]*workflow.File{})
	}
	return d.workflows, err
}

// disabled takes one request. The job need not have `actions: read`, and each workflow then counts as enabled.
func (d *dispatcher) disabled(ctx context.Context) func(*workflow.File) bool {
	listed, _ := d.GitHub.Workflows(ctx)
	return func(w *workflow.File) bool { return slices.Contains(listed, github.Workflow{Path: w.Path()}) }
}

// A hint must work with the workflows that this repository has. One that cannot be read counts as missing.

// hasSweep reports whether a workflow that is not disabled runs the merge gates.
func (d *dispatcher) hasSweep(ctx context.Context) bool {
	files, err := d.installed(ctx)
	d.Log.WarnOf(err)
	sweeps := slices.DeleteFunc(slices.Clone(files), func(w *workflow.File) bool { return !w.Has(workflow.GatedMerge) })
	return len(sweeps) > 0 && len(slices.DeleteFunc(sweeps, d.disabled(ctx))) > 0
}

// hearsAnswers is false for a workflow whose filter passes only commands.
func (d *dispatcher) hearsAnswers(ctx context.Context) bool {
	answer := workflow.EventContexts("issue_comment", workflow.Contexts{"comment.body": "Yes.", "issue": true})
	files, err := d.installed(ctx)
	d.Log.WarnOf(err)
	return slices.ContainsFunc(files, func(w *workflow.File) bool {
		return w.StartsOn("issue_comment") &&
			slices.ContainsFunc(w.Jobs, func(j *workflow.Job) bool { return j.Has(workflow.RunAgent) && j.StopperOf(answer) == nil })
	})
}
