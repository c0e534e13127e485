package check

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// ciRunsAfterAnUpdate only notes a step that falls back on the workflow's token, since secrets cannot be seen from here.
func ciRunsAfterAnUpdate(r *repository, report reporter) {
	if !r.config.Merge.UpToDate || len(r.config.Merge.CIWorkflows) > 0 {
		return
	}
	place := r.configKeys.place("merge", "up_to_date")
	if len(r.ciWorkflows()) == 0 {
		if slices.ContainsFunc(r.workflows, func(w *workflow.File) bool { return w.StartsOn("pull_request") && !r.reachesAction(w) }) {
			report(Warning, place, "no workflow starts on a pull request's new commits, so none runs after an update; "+
				"add the type `synchronize` to your CI's `pull_request` trigger")
		}
		return
	}
	for _, sweep := range r.steps(workflow.GatedMerge) {
		level, fix := Warning, "give the sweep `app-id`, or a personal or App token as `github-token`"
		if strings.Contains(sweep.Input("github-token").Text(), "||") {
			level, fix = Note, "make sure that the first choice in the sweep's `github-token` is set"
		}
		if mayUseWorkflowToken(sweep) {
			report(level, place, "CI does not start by itself after an update with the workflow's token; %s, or list CI in merge.ci_workflows", fix)
		}
	}
}
