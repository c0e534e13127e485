package ci

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

func (p Policy) isOwnRun(run github.WorkflowRun) bool { return p.RunID != 0 && run.ID == p.RunID }

// IsOwnWorkflow reports whether the file at that path is the asker's.
func (a Asker) IsOwnWorkflow(path string) bool {
	return path != "" && strings.Contains(a.WorkflowRef, "/"+path+"@")
}

// Path is that of the asker's workflow file.
func (a Asker) Path() string {
	file, _, _ := strings.Cut(a.WorkflowRef, "@")
	return path.Join(workflow.Dir, path.Base(file))
}

// trigger is what a newer run must share with an older one to supersede it.
type trigger struct {
	workflow int64
	event    string
}

func triggerOf(run github.WorkflowRun) trigger { return trigger{run.WorkflowID, run.Event} }

// withoutReplacedRuns drops a pull_request run that awaits approval if the action has dispatched the same workflow in its place.
// Only merge.ci_workflows can say that the two runs do the same work.
func (f Facts) withoutReplacedRuns(dispatched []string) Facts {
	dispatchedRuns := map[int64]bool{}
	for _, run := range slices.SortedFunc(slices.Values(f.Runs), func(a, b github.WorkflowRun) int { return cmp.Compare(a.ID, b.ID) }) {
		if run.Event == "workflow_dispatch" && slices.Contains(dispatched, strings.TrimPrefix(run.Path, workflow.Dir+"/")) {
			dispatchedRuns[run.WorkflowID] = progressOf(run.State) != Skipped
		}
	}
	replaced := map[int64]bool{} // by suite
	for _, run := range f.Runs {
		replaced[run.SuiteID] = run.Event == "pull_request" && run.State == "action_required" && dispatchedRuns[run.WorkflowID]
	}
	f.Runs = slices.DeleteFunc(slices.Clone(f.Runs), func(run github.WorkflowRun) bool { return replaced[run.SuiteID] })
	f.Checks = slices.DeleteFunc(slices.Clone(f.Checks), func(job github.CheckRun) bool {
		return replaced[job.SuiteID] && progressOf(job.State) != Failed
	})
	return f
}

// WithoutForks drops the runs of forks, for judging a branch of this repository.
// A stranger can run a workflow on the same commit in a fork, and decide what it reports.
func (f Facts) WithoutForks() Facts {
	forks := map[int64]bool{} // by suite
	for _, run := range f.Runs {
		forks[run.SuiteID] = run.Fork
	}
	f.Runs = slices.DeleteFunc(slices.Clone(f.Runs), func(run github.WorkflowRun) bool { return run.Fork })
	f.Checks = slices.DeleteFunc(slices.Clone(f.Checks), func(job github.CheckRun) bool { return forks[job.SuiteID] })
	return f
}

// ByInsider reports whether only someone with access could have started the run. Anyone can start other runs on our commit,
// with a review or with a second pull request from our branch, so for those the caller must check the actor.
func ByInsider(run github.WorkflowRun) bool {
	return run.Event == "push" || run.Actor.Login == "" || run.Actor.Bot
}

// current leaves out what has been superseded, and the job that is asking.
func (f Facts) current(p Policy) []Check {
	var current []Check
	for _, status := range f.Statuses {
		current = append(current, Check{Kind: CommitStatus, Name: status.Name, State: status.State, Summary: status.Description})
	}
	runs, newest := map[int64]github.WorkflowRun{}, map[trigger]github.WorkflowRun{}
	for _, run := range f.Runs {
		runs[run.SuiteID] = run
		if run.ID > newest[triggerOf(run)].ID {
			newest[triggerOf(run)] = run
		}
	}
	jobs := map[int64][]Check{} // by suite
	for _, job := range newestOfEachName(f.Checks, runs) {
		run := runs[job.SuiteID]
		// A run cancelled early leaves jobs under names, such as a bare matrix, that its successor never uses.
		abandoned := job.State == "cancelled" && run.ID != newest[triggerOf(run)].ID
		if !abandoned {
			check := f.checkOf(run)
			check.Kind, check.Name, check.State, check.Summary, check.JobID = CheckRun, job.Name, job.State, job.Summary, job.ID
			check.took, check.wantsAction = job.Took, job.State == "action_required" && run.State != job.State
			jobs[job.SuiteID] = append(jobs[job.SuiteID], check)
		}
	}
	for _, run := range f.Runs {
		if p.isOwnRun(run) {
			jobs[run.SuiteID] = withoutOwnJob(jobs[run.SuiteID])
		} else if run.ID == newest[triggerOf(run)].ID && saysMoreThanItsJobs(run, jobs[run.SuiteID]) {
			current = append(current, f.checkOf(run))
		}
	}
	return append(current, slices.Concat(slices.Collect(maps.Values(jobs))...)...)
}

// checkOf goes by the workflow's name. GitHub gives a run its `run-name` instead, which may hold anyone's text, such as a title.
func (f Facts) checkOf(run github.WorkflowRun) Check {
	name := run.Name
	if files := f.Workflows[run.Path].files; len(files) > 0 && (run.Titled || files[0].Get("run-name").Exists()) {
		name = files[0].Name()
	}
	return Check{Kind: WorkflowRun, Workflow: name, State: run.State, RunID: run.ID, path: run.Path, event: run.Event, titled: run.Titled}
}

// newestOfEachName keeps apart the checks that share a name across apps, workflows or events.
func newestOfEachName(checks []github.CheckRun, runs map[int64]github.WorkflowRun) []github.CheckRun {
	type identity struct {
		trigger
		app  int64
		name string
	}
	newest := map[identity]github.CheckRun{}
	for _, job := range checks {
		key := identity{triggerOf(runs[job.SuiteID]), job.AppID, job.Name}
		rival, seen := newest[key]
		if !seen || cmp.Or(cmp.Compare(runs[job.SuiteID].ID, runs[rival.SuiteID].ID), cmp.Compare(job.ID, rival.ID)) > 0 {
			newest[key] = job
		}
	}
	return slices.Collect(maps.Values(newest))
}

// withoutOwnJob drops the one unfinished job of our own run, which can only be us.
// Of several we cannot tell which we are, so all are waited for.
func withoutOwnJob(jobs []Check) []Check {
	others := slices.DeleteFunc(slices.Clone(jobs), func(job Check) bool { return job.progress() == Unfinished })
	if len(jobs)-len(others) > 1 {
		return jobs
	}
	return others
}

// saysMoreThanItsJobs is true for a run that failed to start, awaits approval, or is between two jobs.
func saysMoreThanItsJobs(run github.WorkflowRun, jobs []Check) bool {
	state := progressOf(run.State)
	return state != Succeeded && !slices.ContainsFunc(jobs, func(job Check) bool { return job.progress() == state })
}

// CanStartFollowUp reports whether a run can call for a follow-up. A fork can run on the same commit and branch name,
// and a stranger's review or comment can start a workflow too.
func CanStartFollowUp(run github.WorkflowRun) bool {
	return TestsCode(run.Event) && !run.Fork && run.State != "cancelled"
}

// TestsCode reports whether a run that such an event starts is about the commit that it runs on.
func TestsCode(event string) bool {
	return slices.Contains([]string{"push", "pull_request", "workflow_dispatch", "merge_group"}, event)
}

// IsFailure leaves out a run that was cancelled or could not start, which no change of code mends.
func IsFailure(state string) bool { return state == "failure" || state == "timed_out" }
