package followup

import (
	"context"
	"slices"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

// CI is what this repository's own workflows say of a commit, by the names of their jobs. It leaves out other services:
// they have no log to fix from, send no event when they end, and do not say who made them run.
type CI struct {
	Failed, Passed []string
	Unstarted      []string // failed without running a step, which says nothing of the code
	FailedRuns     []int64  // those with a job of either kind
	Running        bool
}

// readCI takes one request for a commit where no run has failed, unless it is to learn what passed.
func (r *finder) readCI(ctx context.Context, commit string, passesToo bool) (CI, error) {
	runs, err := r.github.WorkflowRuns(ctx, commit)
	runs = slices.DeleteFunc(runs, func(run github.WorkflowRun) bool {
		return !ci.CanStartFollowUp(run) || run.ID == r.wake.PassedRun && ci.IsFailure(run.State)
	})
	failed := slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return ci.IsFailure(run.State) })
	if err != nil || len(runs) == 0 || !failed && !passesToo {
		return CI{}, err
	}
	if runs, err = r.withoutStrangers(ctx, runs); err != nil {
		return CI{}, err
	}
	checks, err := r.github.CheckRuns(ctx, commit)
	if err != nil {
		return CI{}, err
	}
	checks = slices.DeleteFunc(checks, func(job github.CheckRun) bool {
		return !slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return run.SuiteID == job.SuiteID })
	})
	facts, err := r.workflows.LearnFailures(ctx, ci.Facts{Checks: checks, Runs: runs}, r.policy)
	if err != nil {
		return CI{}, err
	}
	judged := facts.Judge(r.policy).Checks
	failing := slices.DeleteFunc(facts.Failing(r.policy), func(check ci.Check) bool { return !ci.IsFailure(check.State) })
	return r.withFailures(ctx, CI{Passed: namesOf(judged[ci.Succeeded]), Running: len(judged[ci.Unfinished]) > 0}, failing)
}

// withFailures takes one request for each run that has failed.
func (r *finder) withFailures(ctx context.Context, said CI, failing []ci.Check) (_ CI, err error) {
	var failed, unstarted []ci.Check
	jobs := map[int64][]github.Job{}
	for _, check := range failing {
		if !slices.Contains(said.FailedRuns, check.RunID) {
			said.FailedRuns = append(said.FailedRuns, check.RunID)
			if jobs[check.RunID], err = r.github.Jobs(ctx, check.RunID); err != nil {
				return CI{}, err
			}
		}
		if ranAStep(check, jobs[check.RunID]) {
			failed = append(failed, check)
		} else {
			unstarted = append(unstarted, check)
		}
	}
	said.Failed, said.Unstarted = namesOf(failed), namesOf(unstarted)
	return said, nil
}

// ranAStep judges a check that is no job, such as a whole run or a report that a step has published, by all the run's jobs.
func ranAStep(check ci.Check, jobs []github.Job) bool {
	if at := slices.IndexFunc(jobs, func(job github.Job) bool { return job.ID == check.JobID }); at >= 0 {
		return jobs[at].RanAStep
	}
	return slices.ContainsFunc(jobs, func(job github.Job) bool { return job.RanAStep })
}

// withoutStrangers exists because anyone can open a second pull request from our branch, and its runs are no fork's.
func (r *finder) withoutStrangers(ctx context.Context, runs []github.WorkflowRun) (kept []github.WorkflowRun, err error) {
	for _, run := range runs {
		known := ci.ByInsider(run) || run.Actor.Is(string(r.self))
		if !known {
			if known, err = r.trust.MayRun(ctx, run.Actor, command.Fix).Result(); err != nil {
				return nil, err
			}
		}
		if known {
			kept = append(kept, run)
		}
	}
	return kept, nil
}

func namesOf(checks []ci.Check) (names []string) {
	for _, check := range checks {
		names = append(names, check.String())
	}
	return slices.Compact(names)
}
