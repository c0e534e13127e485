package check

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// CIWorkflows names the workflows that test a pull request's commits, as `workflow_run` knows them.
func CIWorkflows(files fs.FS) []string { return readRepository(files).ciWorkflows() }

func (r *repository) ciWorkflows() (names []string) {
	for _, w := range r.workflows {
		dispatched := w.IsAmong(r.config.Merge.CIWorkflows)
		if (dispatched || startsOnNewCommits(w)) && !r.reachesAction(w) && !slices.Contains(names, w.Name()) {
			names = append(names, w.Name())
		}
	}
	return names
}

// reachesAction keeps a workflow from waking itself.
func (r *repository) reachesAction(w *workflow.File) bool {
	return runsAction(w) || slices.ContainsFunc(w.Jobs, r.callsAGatedWorkflow)
}

// startsOnNewCommits leaves out a push that is only for tags, or for branches of fixed names such as main.
func startsOnNewCommits(w *workflow.File) bool {
	push := w.Get("on").Get("push")
	anyBranch := slices.ContainsFunc(push.Get("branches").Names(), func(filter string) bool { return strings.Contains(filter, "*") })
	limited := push.Get("branches").Exists() || push.Get("tags").Exists() || push.Get("tags-ignore").Exists()
	return w.StartsOnType("pull_request", "synchronize") ||
		w.StartsOn("push") && (anyBranch || !limited || push.Get("branches-ignore").Exists())
}

func workflowRunNamesCI(r *repository, report reporter) {
	for _, w := range r.workflows {
		filters := w.Get("on").Get("workflow_run").Get("workflows")
		switch {
		case !runsAction(w):
		case w.StartsOn("workflow_run"):
			r.checkWorkflowFilters(filters, report)
		case followsUp(w) && r.config.FollowUp.CI && len(r.ciWorkflows()) > 0:
			report(Note, filters.Place, "failed CI waits for the schedule; add a `workflow_run` trigger, or run `autoducks init --force`")
		}
	}
}

func (r *repository) checkWorkflowFilters(filters workflow.Node, report reporter) {
	const fix = "write its `name:`, or its path if it has none, with a backslash before each of * ? + [ ] !"
	for _, filter := range filters.Names() {
		if !slices.ContainsFunc(r.workflows, func(w *workflow.File) bool {
			return workflow.Selects([]string{strings.TrimPrefix(filter, "!")}, w.Name())
		}) {
			report(Warning, filters.Place, "%.60q names no workflow here; %s", filter, fix)
		}
	}
	for _, name := range r.ciWorkflows() {
		if !workflow.Selects(filters.Names(), name) && !slices.Contains(r.config.Merge.IgnoredChecks, name) {
			report(Warning, filters.Place, "the end of the CI workflow %.60q starts nothing; under `workflows`, %s", name, fix)
		}
	}
}
