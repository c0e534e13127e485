package ci

import (
	"slices"

	"github.com/org/autoducks-action/internal/github"
)

// TestsOurBranch reports whether a run can call for a follow-up. A fork can run on the same commit and branch name,
// and a stranger's review or comment can start a workflow too.
func TestsOurBranch(run github.WorkflowRun) bool {
	testsCode := slices.Contains([]string{"push", "pull_request", "workflow_dispatch", "merge_group"}, run.Event)
	return testsCode && !run.Fork && run.State != "cancelled"
}

// IsFailure leaves out a run that was cancelled or could not start, which no change of code mends.
func IsFailure(state string) bool { return state == "failure" || state == "timed_out" }
