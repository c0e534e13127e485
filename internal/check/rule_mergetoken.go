package check

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// mergesStartPushWorkflows only notes a step that falls back on the workflow's token, since secrets cannot be seen from here.
func mergesStartPushWorkflows(r *repository, report reporter) {
	at := slices.IndexFunc(r.workflows, func(w *workflow.File) bool { return w.StartsOn("push") && !w.TakesCommands() })
	for _, sweep := range r.steps(workflow.GatedMerge) {
		if at < 0 || !mayUseWorkflowToken(sweep) {
			continue
		}
		level, fix := Warning, "give the sweep `app-id`, or a personal or App token as `github-token`"
		if strings.Contains(sweep.Input("github-token").Text(), "||") {
			level, fix = Note, "make sure that the first choice in `github-token` is set"
		}
		report(level, sweep.Place, "a merge with the workflow's token starts no CI or deploy on the base, such as %s; %s",
			r.workflows[at].Place.File, fix)
	}
}
