package check

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// CIWorkflows names the workflows that test a pull request's commits, as `workflow_run` knows them.
func CIWorkflows(files fs.FS) []string { return readRepository(files).ciWorkflows() }

func (r *repository) ciWorkflows() (names []string) {
	for _, w := range r.workflows {
		dispatched := slices.Contains(r.config.Merge.CIWorkflows, path.Base(w.place.File))
		if (dispatched || w.startsOnNewCommits()) && !r.reachesAction(w) && !slices.Contains(names, w.name()) {
			names = append(names, w.name())
		}
	}
	return names
}

// reachesAction keeps a workflow from waking itself.
func (r *repository) reachesAction(w *workflow) bool {
	return w.runsAction() || slices.ContainsFunc(w.jobs, r.callsAGatedWorkflow)
}

func (w *workflow) name() string { return cmp.Or(w.get("name").text(), w.place.File) }

// startsOnNewCommits leaves out a push that is only for tags, or for branches of fixed names such as main.
func (w *workflow) startsOnNewCommits() bool {
	push := w.get("on").get("push")
	anyBranch := slices.ContainsFunc(push.get("branches").names(), func(filter string) bool { return strings.Contains(filter, "*") })
	limited := push.get("branches").exists() || push.get("tags").exists() || push.get("tags-ignore").exists()
	return w.startsOnType("pull_request", "synchronize") ||
		w.startsOn("push") && (anyBranch || !limited || push.get("branches-ignore").exists())
}

func workflowRunNamesCI(r *repository, report reporter) {
	for _, w := range r.workflows {
		filters := w.get("on").get("workflow_run").get("workflows")
		switch {
		case !w.runsAction():
		case w.startsOn("workflow_run"):
			r.checkWorkflowFilters(filters, report)
		case w.followsUp() && r.config.FollowUp.CI && len(r.ciWorkflows()) > 0:
			report(Note, filters.place, "failed CI waits for the schedule; add a `workflow_run` trigger, or run `autoducks init --force`")
		}
	}
}

func (r *repository) checkWorkflowFilters(filters node, report reporter) {
	const fix = "write its `name:`, or its path if it has none, with a backslash before each of * ? + [ ] !"
	for _, filter := range filters.names() {
		if !slices.ContainsFunc(r.workflows, func(w *workflow) bool { return selects([]string{strings.TrimPrefix(filter, "!")}, w.name()) }) {
			report(Warning, filters.place, "%.60q names no workflow here; %s", filter, fix)
		}
	}
	for _, name := range r.ciWorkflows() {
		if !selects(filters.names(), name) && !slices.Contains(r.config.Merge.IgnoredChecks, name) {
			report(Warning, filters.place, "the end of the CI workflow %.60q starts nothing; under `workflows`, %s", name, fix)
		}
	}
}

// selects reads GitHub's filter patterns, of which the last that matches decides. A broken one matches nothing.
func selects(filters []string, name string) (selected bool) {
	parts := regexp.MustCompile(`\\.|\*\*|\[[\w-]+\]|.`)
	for _, filter := range filters {
		filter, negated := strings.CutPrefix(filter, "!")
		pattern := parts.ReplaceAllStringFunc(filter, func(part string) string {
			if part == "?" || part == "+" || part[0] == '[' {
				return part
			}
			return cmp.Or(map[string]string{"**": ".*", "*": "[^/]*"}[part], regexp.QuoteMeta(strings.TrimPrefix(part, `\`)))
		})
		if matches, _ := regexp.MatchString("^"+pattern+"$", name); matches {
			selected = !negated
		}
	}
	return selected
}
