package agent

import (
	"context"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

// A hint must work with the workflows that this repository has. One that cannot be read counts as missing.

func (d *dispatcher) installed(ctx context.Context) []*workflow.File {
	if d.clone.Clone == nil {
		return nil
	}
	files, err := readWorkflows(ctx, d.clone.BranchTree(d.decision.DefaultBranch), map[string]*workflow.File{})
	d.Log.WarnOf(err)
	return files
}

// hasSweep reports whether a workflow that is not disabled runs the merge gates.
func (d *dispatcher) hasSweep(ctx context.Context) bool {
	sweeps := slices.DeleteFunc(d.installed(ctx), func(w *workflow.File) bool { return !w.Has(workflow.GatedMerge) })
	if len(sweeps) == 0 {
		return false
	}
	listed, _ := d.GitHub.Workflows(ctx) // The job need not have `actions: read`. Each then counts as enabled.
	return slices.ContainsFunc(sweeps, func(w *workflow.File) bool { return !slices.Contains(listed, github.Workflow{Path: w.Path()}) })
}

// hearsAnswers is false for a workflow whose filter passes only commands.
func (d *dispatcher) hearsAnswers(ctx context.Context) bool {
	answer := workflow.EventContexts("issue_comment", workflow.Contexts{"comment.body": "Yes.", "issue": true})
	return slices.ContainsFunc(d.installed(ctx), func(w *workflow.File) bool {
		return w.StartsOn("issue_comment") &&
			slices.ContainsFunc(w.Jobs, func(j *workflow.Job) bool { return j.Has(workflow.RunAgent) && j.StopperOf(answer) == nil })
	})
}
