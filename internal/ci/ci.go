// Package ci judges what CI says of one commit, for the merge gate, /fix and follow-ups alike. Only Reader makes requests.
package ci

import (
	"cmp"
	"slices"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

// Facts are all that CI has said of one commit, old and new.
type Facts struct {
	Checks   []github.CheckRun
	Statuses []github.CommitStatus
	Runs     []github.WorkflowRun // without them, the newest check of a name stands for all of that name

	Workflows map[string]Workflow // by path, as far as a Reader has learnt them; any other is CI
	Enabled   []string            // the paths of the repository's enabled workflows, if Learn had to ask

	// The pull request and the paths that it changes decide which workflows should run. Only Learn and the merge gate need them.
	Change workflow.Change
	Paths  []string
}

// Policy says which checks count.
type Policy struct {
	Required   []string // by the config or by the branch's rules; these count even if ignored
	Ignored    []string // jobs, workflows, or "workflow / job"
	Dispatched []string // the files of the workflows that the action starts itself
	// AllowNoChecks lets a commit pass that no workflow has tested.
	AllowNoChecks bool

	Asker
}

// Asker is the workflow run that judges CI. Its own jobs must not pass for CI.
type Asker struct {
	RunID       int64
	WorkflowRef string // as owner/name/path@ref
}

// NewPolicy is what the config says of CI.
func NewPolicy(merge config.Merge, asker Asker) Policy {
	return Policy{
		Required: merge.RequiredChecks, Ignored: merge.IgnoredChecks, Dispatched: merge.CIWorkflows,
		AllowNoChecks: merge.AllowNoChecks, Asker: asker,
	}
}

// On adds the checks that a base branch's rules require.
func (p Policy) On(base github.BranchRules) Policy {
	p.Required = slices.Concat(p.Required, base.RequiredChecks)
	return p
}

// Judgement is where a commit's CI stands.
type Judgement struct {
	Checks  map[Progress][]Check // those that count, by name
	Missing []string             // required, and not started
	Tested  bool                 // one of the repository's CI workflows has passed
	// Until then, these name the CI workflows that should run for the change, and those that its paths do not start.
	Due, Filtered []string
}

// Judge leaves out what is superseded or ignored, and what the action itself did.
func (f Facts) Judge(p Policy) Judgement {
	current := f.withoutWaitingTwins(p.Dispatched).current(p)
	slices.SortFunc(current, func(a, b Check) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.JobID, b.JobID))
	})
	judged := Judgement{Checks: map[Progress][]Check{}, Missing: slices.Clone(p.Required)}
	for _, check := range current {
		judged.Missing = slices.DeleteFunc(judged.Missing, func(name string) bool { return name == check.Name })
		if p.counts(check) && f.weighs(check, p) {
			judged.Checks[check.progress()] = append(judged.Checks[check.progress()], check)
		}
	}
	judged.Tested = slices.ContainsFunc(judged.Checks[Succeeded], func(check Check) bool { return f.proves(check, p) })
	if !judged.Tested {
		judged.Due, judged.Filtered = f.expected(p)
	}
	return judged
}

func (p Policy) counts(check Check) bool { return p.requires(check) || !check.isAmong(p.Ignored) }

func (p Policy) requires(check Check) bool { return slices.Contains(p.Required, check.Name) }

// weighs keeps a workflow that runs the action from passing for CI. Its other jobs may be tests, so they can still hold
// a commit, but they prove nothing unless they are required or run beside the job that is asking.
func (f Facts) weighs(check Check, p Policy) bool {
	succeeded := check.progress() == Succeeded
	switch {
	case f.isOwn(check, p):
		return p.requires(check) && !succeeded // GitHub would refuse the merge.
	case f.Workflows[check.path].RunsAction() || p.isOwnWorkflow(check.path):
		return !succeeded || p.requires(check) || check.RunID == p.RunID
	}
	return true
}

// isOwn holds for a job that runs the action. The asking workflow does so even if its file does not show it.
func (f Facts) isOwn(check Check, p Policy) bool {
	if known := f.Workflows[check.path]; known.RunsAction() {
		return known.isOwnJob(check.Name, check.event)
	}
	return p.isOwnWorkflow(check.path) && check.RunID != p.RunID
}

// Failing lists the failures that a change of code could mend. Without the runs it leaves out cancelled jobs,
// since nothing then tells them from those that a newer run replaced.
func (f Facts) Failing(p Policy) []Check {
	return slices.DeleteFunc(f.Judge(p).Checks[Failed], func(c Check) bool {
		return f.isOwn(c, p) || len(f.Runs) == 0 && c.State == "cancelled"
	})
}
