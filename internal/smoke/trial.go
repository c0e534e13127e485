package smoke

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

// The merge gates hold every change below .autoducks/, whatever the config says.
const task = "This issue tests the repository's set-up, and will be closed in a few minutes.\n\n" +
	"Add the file `.autoducks/smoke-test-%s.txt`, with the one line `quack`. Change nothing else. It needs no test."

// A trial is one issue, and the one command that is given on it.
type trial struct {
	issue   github.Issue
	command github.Comment
}

// evidence is what a command has led to so far.
type evidence struct {
	runs      []run // of the workflows that use the action
	reactions []github.Reacted
	comments  []github.Comment
	branches  []string
	pulls     []github.Pull
}

// A run has its jobs once it has finished.
type run struct {
	github.CommentRun
	workflow *workflow.File
	jobs     []github.Job
}

// openTrial has the maintainer write the issue, so that no rule about its author hides the answer about the commander.
// Like give, it does not heed an interrupt: what has been sent must be known, to be cleaned up.
func (t *test) openTrial(ctx context.Context, who string) (*trial, error) {
	issue, err := t.GitHub.CreateIssue(context.WithoutCancel(ctx), fmt.Sprintf("Smoke test %s: %s", t.id, who), fmt.Sprintf(task, t.id))
	if err != nil {
		return nil, err
	}
	opened := &trial{issue: issue}
	t.trials = append(t.trials, opened)
	t.sayf(OK, "opened #%d", issue.Number)
	return opened, ctx.Err()
}

func (t *test) give(ctx context.Context, on *trial, commander Commenter) (err error) {
	if on.command, err = commander.CreateComment(context.WithoutCancel(ctx), on.issue.Number, t.command); err == nil {
		t.sayf(OK, "%s commented %s on #%d", on.command.Author.Login, t.command, on.issue.Number)
	}
	return err
}

// watch gathers evidence until awaited has nothing left to name.
func (t *test) watch(ctx context.Context, on *trial, awaited func(evidence) string) (seen evidence, err error) {
	err = t.waitFor(ctx, t.Timeout, func(ctx context.Context) (string, error) {
		if seen, err = t.gather(ctx, on); err != nil {
			return "", err
		}
		return awaited(seen), t.keepFromMerging(ctx, seen.pulls)
	})
	return seen, err
}

// waitFor polls until look returns "". Anything else that it returns is what is being waited for.
func (t *test) waitFor(ctx context.Context, patience time.Duration, look func(context.Context) (string, error)) error {
	deadline := time.Now().Add(patience)
	for announced := ""; ; {
		awaited, err := look(ctx)
		switch {
		case err != nil || awaited == "":
			return err
		case time.Now().After(deadline):
			return fmt.Errorf("timed out after %s waiting for %s", patience, awaited)
		case awaited != announced:
			announced = awaited
			t.sayf(Wait, "for %s", awaited)
		}
		select {
		case <-time.After(t.Poll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// keepFromMerging is a second hold, for a worker that put its file somewhere else.
func (t *test) keepFromMerging(ctx context.Context, pulls []github.Pull) error {
	for _, pull := range pulls {
		if pull.Open && !pull.Labels.Has(state.CrossRepoLabel) {
			if err := t.GitHub.AddLabels(ctx, pull.Number, state.CrossRepoLabel); err != nil {
				return err
			}
			t.sayf(OK, "labelled #%d %s, so that the merge gates hold it", pull.Number, state.CrossRepoLabel)
		}
	}
	return nil
}

// gather reads the runs first: what is read after a run has finished is all that it did.
func (t *test) gather(ctx context.Context, on *trial) (seen evidence, err error) {
	if seen.runs, err = t.runsOf(ctx, on); err != nil {
		return seen, err
	}
	if seen.reactions, err = t.GitHub.Reactions(ctx, on.command.ID); err != nil {
		return seen, err
	}
	if seen.comments, err = t.GitHub.Comments(ctx, on.issue.Number); err != nil {
		return seen, err
	}
	seen.branches, seen.pulls, err = t.workOf(ctx, on)
	return seen, err
}

// runsOf goes by the title, which is all that ties a run to an issue. Ours are unique.
func (t *test) runsOf(ctx context.Context, on *trial) ([]run, error) {
	started, err := t.GitHub.CommentRuns(ctx, on.command.Author.Login, on.issue.UpdatedAt)
	if err != nil {
		return nil, err
	}
	var runs []run
	for _, candidate := range started {
		if !strings.Contains(candidate.Title, on.issue.Title) {
			continue
		}
		r := run{CommentRun: candidate}
		if r.workflow, err = t.workflowAt(ctx, r.Path); err == nil && usesTheAction(r.workflow) && r.Finished {
			r.jobs, err = t.GitHub.Jobs(ctx, r.ID)
		}
		if err != nil {
			return nil, err
		} else if usesTheAction(r.workflow) {
			runs = append(runs, r)
		}
	}
	return runs, nil
}

// workOf finds the branches that the action names after the issue's title, and their pull requests.
func (t *test) workOf(ctx context.Context, on *trial) (branches []string, pulls []github.Pull, err error) {
	for _, kind := range []string{"feature", "fix"} {
		named, err := t.GitHub.BranchesStartingWith(ctx, fmt.Sprintf("%s/%d-smoke-test-%s", kind, on.issue.Number, t.id))
		if err != nil {
			return nil, nil, err
		}
		branches = append(branches, named...)
	}
	for _, branch := range branches {
		from, err := t.GitHub.PullsFrom(ctx, branch)
		if err != nil {
			return nil, nil, err
		}
		pulls = append(pulls, from...)
	}
	return branches, pulls, nil
}

// unfinished names the run that is still to come or to end, if any.
func (e evidence) unfinished() string {
	if len(e.runs) == 0 {
		return "a workflow run to start (that takes the workflow on the default branch, and Actions turned on)"
	}
	for _, r := range e.runs {
		if !r.Finished {
			return fmt.Sprintf("%s to finish (it is %s)", r.URL, strings.ReplaceAll(r.State, "_", " "))
		}
	}
	return ""
}

// gateRuns leaves out the runs that the workflow's filter skipped, such as those of the action's own comments.
func (e evidence) gateRuns() []run {
	return slices.DeleteFunc(slices.Clone(e.runs), func(r run) bool { return r.State == "skipped" })
}

// reacted does not count bystanders, who can react too.
func (e evidence) reacted(with github.Reaction, action string) bool {
	return slices.ContainsFunc(e.reactions, func(r github.Reacted) bool { return r.With == with && (r.By.Bot || r.By.Is(action)) })
}
