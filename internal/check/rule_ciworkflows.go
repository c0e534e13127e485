package check

import (
	"path"
	"slices"
)

func ciWorkflowsCanBeStarted(r *repository, report reporter) {
	for i, name := range r.config.Merge.CIWorkflows {
		at := slices.IndexFunc(r.workflows, func(w *workflow) bool { return w.place.File == path.Join(workflowsDir, name) })
		if at < 0 {
			report(Error, r.configKeys.place("merge", "ci_workflows", i),
				"%s has no valid workflow %s; correct the name or remove the entry", workflowsDir, name)
			continue
		}
		triggers := r.workflows[at].get("on")
		if !r.workflows[at].startsOn("workflow_dispatch") {
			report(Error, triggers.place,
				"merge.ci_workflows names this workflow, but the action cannot start it; add the trigger `workflow_dispatch`")
		}
		for id, input := range triggers.get("workflow_dispatch").get("inputs").pairs() {
			if input.get("required").text() == "true" && !input.get("default").exists() {
				report(Error, input.place, "the action starts this workflow without inputs, but %.40q is required; give it a default", id)
			}
		}
	}
}
