package smoke

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// timeToStop is how long a cancelled run is waited for.
const timeToStop = 2 * time.Minute

// cleanUp goes on past any step that fails. Each request has a deadline of its own.
func (t *test) cleanUp(ctx context.Context) error {
	ctx, t.heading = context.WithoutCancel(ctx), "Clean-up"
	var failures error
	if scratch := t.scratch; scratch.Number != 0 { // With its first title and body, nobody takes it for the month's ledger.
		failures = t.did(t.GitHub.RenameAndClose(ctx, scratch.Number, scratch.Title, scratch.Body), fmt.Sprint("closed #", scratch.Number))
	}
	for _, on := range t.trials {
		// The issue goes first: a run that starts late finds it closed, and does nothing.
		failures = errors.Join(failures, t.closeIssue(ctx, on.issue.Number), t.stopRuns(ctx, on), t.removeWork(ctx, on))
	}
	if failures != nil {
		return fmt.Errorf("the clean-up is incomplete; look for issues, pull requests and branches with %s in their names:\n%w", t.id, failures)
	}
	return nil
}

// stopRuns waits for their end, since a cancelled run still pushes the work that it has.
func (t *test) stopRuns(ctx context.Context, on *trial) error {
	if on.command.ID == 0 {
		return nil
	}
	cancelled := map[int64]bool{}
	return t.waitFor(ctx, timeToStop, func(ctx context.Context) (awaited string, err error) {
		runs, err := t.runsOf(ctx, on)
		for _, r := range runs {
			if r.Finished {
				continue
			}
			if awaited = r.URL + " to stop"; !cancelled[r.ID] {
				cancelled[r.ID] = true
				err = errors.Join(err, t.GitHub.CancelRun(ctx, r.ID))
			}
		}
		return awaited, err
	})
}

func (t *test) removeWork(ctx context.Context, on *trial) error {
	branches, pulls, err := t.workOf(ctx, on)
	for _, pull := range pulls {
		if pull.Merged {
			err = errors.Join(err, fmt.Errorf("#%d was merged; revert it", pull.Number))
		} else if pull.Open {
			err = errors.Join(err, t.did(t.GitHub.ClosePull(ctx, pull.Number), fmt.Sprint("closed #", pull.Number)))
		}
	}
	for _, branch := range branches {
		err = errors.Join(err, t.did(t.GitHub.DeleteBranch(ctx, branch), "deleted "+branch))
	}
	return errors.Join(err, t.closeFiledIssues(ctx, on, pulls))
}

// closeFiledIssues closes the issues that the action filed: a plan's tasks, and a review's findings.
func (t *test) closeFiledIssues(ctx context.Context, on *trial, pulls []github.Pull) error {
	comments, err := t.GitHub.Comments(ctx, on.issue.Number)
	action := evidence{comments: comments}.actionLogin()
	if err != nil || action == "" {
		return err
	}
	issues, err := t.GitHub.Issues(ctx, github.IssueFilter{Author: action, Since: on.issue.UpdatedAt})
	for _, issue := range issues {
		task, _, _ := state.TaskMarker.Read(state.Self(action), issue.Author, issue.Body)
		finding, _, _ := state.FindingMarker.Read(state.Self(action), issue.Author, issue.Body)
		if task.Parent == on.issue.Number || slices.ContainsFunc(pulls, func(pull github.Pull) bool { return pull.Number == finding.Pull }) {
			err = errors.Join(err, t.closeIssue(ctx, issue.Number))
		}
	}
	return err
}

func (t *test) closeIssue(ctx context.Context, number int) error {
	return t.did(t.GitHub.CloseIssue(ctx, number, github.NotPlanned), fmt.Sprint("closed #", number))
}

func (t *test) did(err error, what string) error {
	if err == nil {
		t.sayf(OK, "%s", what)
	}
	return err
}
