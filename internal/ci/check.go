package ci

import "slices"

// Check is the current word of a job, a status, or a workflow run that its jobs do not explain.
type Check struct {
	Kind     Kind
	Workflow string // empty if it belongs to none
	Name     string // empty for a workflow run
	State    string // GitHub's word, such as "timed_out"
	Summary  string // what the check says of itself; anyone's text
	JobID    int64  // the check run's id, which for a workflow's job is the job's too; 0 for the other kinds
	RunID    int64  // 0 if it belongs to no workflow run

	path, event string // of its run
	titled      bool   // its run may go by a `run-name`
	wantsAction bool   // it has the conclusion action_required, and is in no run that awaits approval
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

// progress knows that an app which ends its check with action_required has found a fault.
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
