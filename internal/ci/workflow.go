package ci

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// maxCallDepth is how deep GitHub lets workflows call each other.
const maxCallDepth = 10

// Workflow is what a workflow's file says of the jobs that it starts. The zero value is that of a missing file.
type Workflow struct {
	files []*workflow.File // its own, and then those that it calls
	jobs  []declaredJob
}

type declaredJob struct {
	name       string // a pattern for the names of its checks
	runsAction bool
	runsScript bool
}

// declaredJobs are those of the last of a chain of workflows, each of which calls the next.
func (w Workflow) declaredJobs(chain []*workflow.File) (jobs []declaredJob) {
	for _, job := range chain[len(chain)-1].Jobs {
		name := namePattern(job.Name())
		var called []declaredJob
		at := slices.IndexFunc(w.files, func(file *workflow.File) bool { return file.Path() == job.Calls() })
		if at >= 0 && !slices.Contains(chain, w.files[at]) && len(chain) < maxCallDepth {
			called = w.declaredJobs(append(chain, w.files[at]))
		}
		for _, inner := range called {
			jobs = append(jobs, declaredJob{name + "(?: / " + inner.name + ")?", inner.runsAction, inner.runsScript})
		}
		if len(called) == 0 {
			jobs = append(jobs, declaredJob{name + "(?: / .*)?", job.RunsAction(), job.RunsScript()})
		}
	}
	return jobs
}

// namePattern allows any text for an expression, and the values that GitHub adds for a matrix.
func namePattern(name string) string {
	literals := workflow.Literals(name)
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	return strings.Join(literals, ".*") + `(?: \(.*\))?`
}

// RunsAction reports whether any job runs this action.
func (w Workflow) RunsAction() bool {
	return slices.ContainsFunc(w.jobs, func(job declaredJob) bool { return job.runsAction })
}

// isOwnJob reports whether a check can only be the action's. A job that also runs a script may be a test, unless a review started it.
func (w Workflow) isOwnJob(name, event string) bool {
	onCode := !strings.HasPrefix(event, "pull_request_review")
	mayTest := func(job declaredJob) bool { return !job.runsAction || job.runsScript && onCode }
	named := slices.DeleteFunc(slices.Clone(w.jobs), func(job declaredJob) bool { return !job.isNamed(name) })
	if len(named) == 0 {
		named = w.jobs
	}
	return len(named) > 0 && !slices.ContainsFunc(named, mayTest)
}

func (j declaredJob) isNamed(name string) bool {
	matches, _ := regexp.MatchString("^"+j.name+"$", name) // All text in the pattern is quoted.
	return matches
}

// SharesAWorkflow reports whether a workflow of the commit runs the action and other jobs too.
func (f Facts) SharesAWorkflow() bool {
	for _, known := range f.Workflows {
		if known.RunsAction() && !known.isOwnJob("", "") {
			return true
		}
	}
	return false
}

// isFromCI reports whether a check comes from the repository's own CI, and not from a review bot or a labeller.
// A workflow that the default branch lacks counts: the change itself adds it, and that takes an approval.
func (f Facts) isFromCI(check Check, p Policy) bool {
	known, read := f.Workflows[check.path]
	if !read || !slices.Contains([]string{"push", "pull_request", "pull_request_target", "workflow_dispatch"}, check.event) {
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
		case !isCI || known.RunsAction() || p.IsOwnWorkflow(path):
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
