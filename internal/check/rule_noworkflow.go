package check

import "slices"

func aWorkflowRunsCommands(r *repository, report reporter) {
	if len(r.steps(allModes()...)) == 0 && len(r.unreadable) == 0 {
		report(Error, Place{}, "no workflow in %s uses the action; run `autoducks init`", workflowsDir)
	}
	listens := func(w *workflow) bool {
		return w.takesCommands() && (w.startsOnType("issue_comment", "created") || w.startsOn("workflow_call"))
	}
	if steps := r.steps(authorize, runAgent); len(steps) > 0 && !slices.ContainsFunc(r.workflows, listens) {
		report(Warning, steps[0].job.workflow.get("on").place, "no comment starts the action; add `issue_comment: {types: [created]}`")
	}
}
