// Package ci judges what CI says of one commit, for the merge gate, /fix and follow-ups alike. Only Reader makes requests.
package ci

import (
	"cmp"
	"slices"
	"time"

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
	// While Tested is false, Due names the CI workflows that should run for the change, and Filtered those that its paths do not start.
	Due, Filtered []string
}

// Judge leaves out what is superseded or ignored, and what the action itself did.
func (f Facts) Judge(p Policy) Judgement {
	current := f.withoutReplacedRuns(p.Dispatched).current(p)
	slices.SortFunc(current, func(a, b Check) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.JobID, b.JobID))
	})
	judged := Judgement{Checks: map[Progress][]Check{}, Missing: slices.Clone(p.Required)}
	for _, check := range current {
		judged.Missing = slices.DeleteFunc(judged.Missing, func(name string) bool { return name == check.Name })
		if p.counts(check) && f.isEvidence(check, p) {
			judged.Checks[check.progress()] = append(judged.Checks[check.progress()], check)
		}
	}
	judged.Tested = slices.ContainsFunc(judged.Checks[Succeeded], func(check Check) bool { return f.isFromCI(check, p) })
	if !judged.Tested {
		judged.Due, judged.Filtered = f.expected(p)
	}
	return judged
}

func (p Policy) counts(check Check) bool { return p.requires(check) || !check.isAmong(p.Ignored) }

func (p Policy) requires(check Check) bool { return slices.Contains(p.Required, check.Name) }

// isEvidence keeps a workflow that runs the action from passing for CI. Its other jobs may be tests, so their failures count.
// Their successes count only if they are required, or are in the same run as the job that is asking.
func (f Facts) isEvidence(check Check, p Policy) bool {
	succeeded := check.progress() == Succeeded
	switch {
	case f.isOwn(check, p):
		return p.requires(check) && !succeeded // GitHub would refuse the merge.
	case f.Workflows[check.path].RunsAction() || p.IsOwnWorkflow(check.path):
		return !succeeded || p.requires(check) || check.RunID == p.RunID
	}
	return true
}

// isOwn reports whether the check is a job that runs the action. The asking workflow runs it even if its file does not show that.
func (f Facts) isOwn(check Check, p Policy) bool {
	if known := f.Workflows[check.path]; known.RunsAction() {
		return known.isOwnJob(check.Name, check.event)
	}
	return p.IsOwnWorkflow(check.path) && check.RunID != p.RunID
}

// Failing lists the failures that a change of code could mend. Without the runs it leaves out cancelled jobs,
// since nothing then tells them from those that a newer run replaced.
func (f Facts) Failing(p Policy) []Check {
	return slices.DeleteFunc(f.Judge(p).Checks[Failed], func(c Check) bool {
		return f.isOwn(c, p) || len(f.Runs) == 0 && c.State == "cancelled"
	})
}

// A Check is the current state of a job, of a commit status, or of a workflow run whose jobs do not explain its state.
type Check struct {
	Kind     Kind
	Workflow string // empty if it belongs to none
	Name     string // empty for a workflow run
	State    string // GitHub's word, such as "timed_out"
	Summary  string // what the check says of itself; anyone's text
	JobID    int64  // the check run's id, which for a workflow's job is the job's too; 0 for the other kinds
	RunID    int64  // 0 if it belongs to no workflow run

	path, event string // of its run
	took        time.Duration
	titled      bool // its run may go by a `run-name`
	wantsAction bool // it has the conclusion action_required, and is in no run that awaits approval
}

// Kind is the list in which GitHub reports a check.
type Kind int

// The kinds of check.
const (
	CheckRun Kind = iota
	CommitStatus
	WorkflowRun
)

func (c Check) String() string {
	if c.Workflow == "" || c.Name == "" {
		return c.Workflow + c.Name
	}
	return c.Workflow + " / " + c.Name
}

func (c Check) isAmong(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && (name == c.Name || name == c.Workflow || name == c.String())
	})
}

// progress counts it as a failure when an app ends its check with action_required.
func (c Check) progress() Progress {
	if c.wantsAction {
		return Failed
	}
	return progressOf(c.State)
}

// Progress is where a check stands.
type Progress int

// GitHub's many states come down to these.
const (
	Unfinished Progress = iota
	AwaitsApproval
	Succeeded
	Skipped
	Failed
)

// progressOf takes any state that it does not know for unfinished.
func progressOf(state string) Progress {
	switch state {
	case "success":
		return Succeeded
	case "skipped", "neutral":
		return Skipped
	case "failure", "error", "cancelled", "timed_out", "startup_failure":
		return Failed
	case "action_required", "waiting":
		return AwaitsApproval
	}
	return Unfinished
}
