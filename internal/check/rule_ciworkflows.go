package check

import (
	"path"
	"slices"

	"github.com/org/autoducks-action/internal/workflow"
)

func ciWorkflowsCanBeStarted(r *repository, report reporter) {
	for i, name := range r.config.Merge.CIWorkflows {
		at := slices.IndexFunc(r.workflows, func(w *workflow.File) bool { return w.Place.File == path.Join(workflow.Dir, name) })
		if at < 0 {
			report(Error, r.configKeys.place("merge", "ci_workflows", i),
				"%s has no valid workflow %s; correct the name or remove the entry", workflow.Dir, name)
			continue
		}
		triggers := r.workflows[at].Get("on")
		if !r.workflows[at].StartsOn("workflow_dispatch") {
			report(Error, triggers.Place,
				"merge.ci_workflows names this workflow, but the action cannot start it; add the trigger `workflow_dispatch`")
		}
		for id, input := range triggers.Get("workflow_dispatch").Get("inputs").Pairs() {
			if input.Get("required").Text() == "true" && !input.Get("default").Exists() {
				report(Error, input.Place, "the action starts this workflow without inputs, but %.40q is required; give it a default", id)
			}
		}
	}
}
