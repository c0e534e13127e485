package check

import (
	"slices"

	"github.com/org/autoducks-action/internal/workflow"
)

func aWorkflowRunsCommands(r *repository, report reporter) {
	if len(r.steps(allModes()...)) == 0 && len(r.unreadable) == 0 {
		report(Error, Place{}, "no workflow in %s uses the action; run `autoducks init`", workflow.Dir)
	}
	listens := func(w *workflow.File) bool {
		return w.TakesCommands() && (w.StartsOnType("issue_comment", "created") || w.StartsOn("workflow_call"))
	}
	if steps := r.steps(workflow.Authorize, workflow.RunAgent); len(steps) > 0 && !slices.ContainsFunc(r.workflows, listens) {
		report(Warning, steps[0].Job.File.Get("on").Place, "no comment starts the action; add `issue_comment: {types: [created]}`")
	}
}
