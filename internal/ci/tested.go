package ci

import (
	"slices"

	"github.com/org/autoducks-action/internal/workflow"
)

// proves holds for a success that comes from the repository's own CI, and so not from a review bot or a labeller.
// A workflow that the default branch lacks is the change's own, which took an approval.
func (f Facts) proves(check Check, p Policy) bool {
	known, learnt := f.Workflows[check.path]
	if !learnt || !slices.Contains([]string{"push", "pull_request", "pull_request_target", "workflow_dispatch"}, check.event) {
		return false
	}
	isCI, _ := known.tests(f, p)
	return isCI || len(known.files) == 0
}

// expected sorts the enabled CI workflows into those that should run for the change, and those that its paths do not start.
func (f Facts) expected(p Policy) (due, filtered []string) {
	for _, path := range f.Enabled {
		known := f.Workflows[path]
		switch isCI, isFiltered := known.tests(f, p); {
		case !isCI || known.RunsAction() || p.isOwnWorkflow(path):
		case isFiltered:
			filtered = append(filtered, known.files[0].Name())
		default:
			due = append(due, known.files[0].Name())
		}
	}
	return due, filtered
}

// tests reports whether the workflow is CI for the change, and not ignored. One that cannot be parsed may be.
func (w Workflow) tests(f Facts, p Policy) (isCI, filtered bool) {
	if len(w.files) == 0 {
		return false, false
	}
	file, change := w.files[0], f.Change
	if file.Err != nil {
		return p.counts(Check{Workflow: file.Name()}), false
	}
	change.Dispatched = p.Dispatched
	jobs, filtered := change.Testers(file, w.files, f.Paths)
	return slices.ContainsFunc(jobs, func(j *workflow.Job) bool { return p.counts(Check{Workflow: file.Name(), Name: j.Name()}) }), filtered
}
