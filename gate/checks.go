package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/hub"
)

// ciFacts are all that CI has said of one commit, old and new.
type ciFacts struct {
	checks   []hub.CheckRun
	statuses []hub.CommitStatus
	runs     []hub.WorkflowRun
}

// check is the current word of a job, a status, or a workflow run that its jobs do not explain.
type check struct {
	workflow, name string
	progress       progress
	from           source
}

func (c check) String() string {
	if c.workflow == "" || c.name == "" {
		return c.workflow + c.name
	}
	return c.workflow + " / " + c.name
}

func (c check) isAmong(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && (name == c.name || name == c.workflow || name == c.String())
	})
}

// ownRun is the workflow run that the sweep is part of.
type ownRun struct {
	id          int64
	workflowRef string // owner/name/path@ref
}

func (o ownRun) is(run hub.WorkflowRun) bool { return o.id != 0 && run.ID == o.id }

func (o ownRun) isAnotherSweep(run hub.WorkflowRun) bool {
	return !o.is(run) && run.Path != "" && strings.Contains(o.workflowRef, "/"+run.Path+"@")
}

// trigger is what a newer run must share with an older one to supersede it.
type trigger struct {
	workflow int64
	event    string
}

func triggerOf(run hub.WorkflowRun) trigger { return trigger{run.WorkflowID, run.Event} }

// withoutWaitingTwins drops the pull_request run that waits to be let run while a dispatched run of the same
// workflow stands in for it. Only the config can say that the two do the same work.
func (ci ciFacts) withoutWaitingTwins(dispatched []string) ciFacts {
	standsIn := map[int64]bool{}
	for _, run := range slices.SortedFunc(slices.Values(ci.runs), func(a, b hub.WorkflowRun) int { return cmp.Compare(a.ID, b.ID) }) {
		if run.Event == "workflow_dispatch" && slices.Contains(dispatched, strings.TrimPrefix(run.Path, ".github/workflows/")) {
			standsIn[run.WorkflowID] = progressOf(run.State) != abstained
		}
	}
	twins := map[int64]bool{} // by suite
	for _, run := range ci.runs {
		twins[run.SuiteID] = run.Event == "pull_request" && run.State == "action_required" && standsIn[run.WorkflowID]
	}
	ci.runs = where(ci.runs, func(run hub.WorkflowRun) bool { return !twins[run.SuiteID] })
	ci.checks = where(ci.checks, func(job hub.CheckRun) bool { return !twins[job.SuiteID] || progressOf(job.State) == broke })
	return ci
}

// current leaves out what has been superseded, and the sweep itself.
func (ci ciFacts) current(own ownRun) []check {
	var current []check
	for _, status := range ci.statuses {
		current = append(current, check{name: status.Name, progress: progressOf(status.State), from: fromStatuses})
	}
	runs, newest := map[int64]hub.WorkflowRun{}, map[trigger]hub.WorkflowRun{}
	for _, run := range ci.runs {
		runs[run.SuiteID] = run
		if run.ID > newest[triggerOf(run)].ID {
			newest[triggerOf(run)] = run
		}
	}
	jobs := map[int64][]check{} // by suite
	for _, job := range newestOfEachName(ci.checks, runs) {
		run := runs[job.SuiteID]
		// A run cancelled early leaves jobs under names, such as a bare matrix, that its successor never uses.
		abandoned := job.State == "cancelled" && run.ID != newest[triggerOf(run)].ID
		if !abandoned && !own.isAnotherSweep(run) {
			jobs[job.SuiteID] = append(jobs[job.SuiteID], check{run.Name, job.Name, progressOf(job.State), fromChecks})
		}
	}
	for _, run := range ci.runs {
		if own.is(run) {
			jobs[run.SuiteID] = withoutTheSweep(jobs[run.SuiteID])
		} else if run.ID == newest[triggerOf(run)].ID && !own.isAnotherSweep(run) && addsToItsJobs(run, jobs[run.SuiteID]) {
			current = append(current, check{workflow: run.Name, progress: progressOf(run.State), from: fromRuns})
		}
	}
	return append(current, slices.Concat(slices.Collect(maps.Values(jobs))...)...)
}

// newestOfEachName keeps apart the checks that share a name across apps, workflows or events.
func newestOfEachName(checks []hub.CheckRun, runs map[int64]hub.WorkflowRun) []hub.CheckRun {
	type identity struct {
		trigger
		app  int64
		name string
	}
	newest := map[identity]hub.CheckRun{}
	for _, job := range checks {
		key := identity{triggerOf(runs[job.SuiteID]), job.AppID, job.Name}
		rival, seen := newest[key]
		if !seen || cmp.Or(cmp.Compare(runs[job.SuiteID].ID, runs[rival.SuiteID].ID), cmp.Compare(job.ID, rival.ID)) > 0 {
			newest[key] = job
		}
	}
	return slices.Collect(maps.Values(newest))
}

// withoutTheSweep drops the one unfinished job of our own run, which can only be us.
// Of several we cannot tell which we are, so all are waited for.
func withoutTheSweep(jobs []check) []check {
	others := where(jobs, func(job check) bool { return job.progress != unfinished })
	if len(jobs)-len(others) > 1 {
		return jobs
	}
	return others
}

// addsToItsJobs finds the run that failed to start, awaits approval, or is between two jobs.
func addsToItsJobs(run hub.WorkflowRun, jobs []check) bool {
	state := progressOf(run.State)
	return state != succeeded && !slices.ContainsFunc(jobs, func(job check) bool { return job.progress == state })
}
