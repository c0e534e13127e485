package authorize

import (
	"context"
	"errors"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// runEvent is a workflow run that has ended. One that passed wakes us too: a failure waits for the last run on its commit.
type runEvent struct {
	inRepository
	unasked
	Action string
	Run    *rest.WorkflowRun `json:"workflow_run"`
}

func (e *runEvent) readCause(c *inquiry) (state.Trigger, error) {
	cause := state.Trigger{Kind: state.ByFollowUp}
	if e.Run == nil {
		return cause, errors.New("the workflow_run event lacks its run; check GITHUB_EVENT_PATH")
	}
	fork := e.Run.GetHeadRepository() == nil || e.Run.GetHeadRepository().GetFullName() != e.Repository.FullName
	run := github.WorkflowRun{Event: e.Run.GetEvent(), State: e.Run.GetConclusion(), Fork: fork}
	branch, head := e.Run.GetHeadBranch(), e.Run.GetHeadSHA()
	if e.Action != "completed" || !followup.Counts(run) || branch == "" || head == "" {
		return cause, c.nothingIsDue("Only a finished run of CI on a branch of this repository is followed up, unless it was cancelled.")
	}
	c.search = &search{
		Waking: followup.Waking{CI: true, Head: head},
		pulls:  func(ctx context.Context) ([]github.Pull, error) { return c.github.PullsFrom(ctx, branch) },
	}
	if !followup.IsFailure(run.State) {
		c.search.PassedRun = e.Run.GetID()
	}
	return cause, nil
}
