package smoke

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/clock"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/workflow"
)

// The merge gates hold every change below .autoducks/, whatever the config says.
const task = "This issue tests the repository's set-up, and will be closed in a few minutes.\n\n" +
	"Add the file `%s`, with the one line `quack`. Change nothing else. It needs no test."

func (t *test) file() string { return ".autoducks/smoke-test-" + t.id + ".txt" }

func (t *test) title(of string) string { return "Smoke test " + t.id + ": " + of }

// A trial is one issue, and the one command that is given on it.
type trial struct {
	issue   github.Issue
	command github.Comment
}

// evidence is what a command has led to so far.
type evidence struct {
	runs      []run // of the workflows that use the action
	reactions []github.UserReaction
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

// openTrial has the maintainer write the issue, so that only the commenter can be the reason for a denial.
// Like give, it finishes its request despite an interrupt, because the clean-up must know all that was made.
func (t *test) openTrial(ctx context.Context, who string) (*trial, error) {
	issue, err := t.GitHub.CreateIssue(context.WithoutCancel(ctx), t.title(who), fmt.Sprintf(task, t.file()))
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
		if !clock.Sleep(ctx, t.Poll) {
			return ctx.Err()
		}
	}
}

// keepFromMerging adds a label that holds the pull request, in case the worker put its file outside .autoducks/.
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

// gather reads the runs first. If a run has finished by then, the later reads see all that it did.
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

// runsOf finds runs by the issue's unique title, since nothing else ties a run to an issue.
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
		if r.workflow, err = t.workflowAt(ctx, r.Path); err != nil {
			return nil, err
		} else if !r.workflow.TakesCommands() {
			continue
		}
		if r.Finished {
			if r.jobs, err = t.GitHub.Jobs(ctx, r.ID); err != nil {
				return nil, err
			}
		}
		runs = append(runs, r)
	}
	return runs, nil
}

// workOf finds the branches that the action names after the issue's title, and their pull requests.
func (t *test) workOf(ctx context.Context, on *trial) (branches []string, pulls []github.Pull, err error) {
	for _, prefix := range state.BranchNames(on.issue.Number, "smoke-test-"+t.id) {
		named, err := t.GitHub.BranchesStartingWith(ctx, prefix)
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
	return slices.ContainsFunc(e.reactions, func(r github.UserReaction) bool { return r.With == with && (r.By.Bot || r.By.Is(action)) })
}

func (t *test) workflowAt(ctx context.Context, path string) (*workflow.File, error) {
	if !workflow.IsPath(path) { // GitHub's built-in workflows have no file.
		return workflow.Parse(path, nil), nil
	}
	if t.workflows[path] == nil {
		content, err := t.GitHub.File(ctx, path)
		if err != nil {
			return nil, err
		}
		t.workflows[path] = workflow.Parse(path, content)
	}
	if err := t.workflows[path].Err; err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t.workflows[path], nil
}

// isGate reports whether a denial ends the job of that name. Jobs may share a name; then it must end them all.
func isGate(w *workflow.File, name string) (is bool) {
	for _, job := range w.Jobs {
		if job.Name() == name {
			if is = job.EndsOnARefusal(); !is {
				break
			}
		}
	}
	return is
}

// denies holds for a denial of the person. One with a topic is about something else, such as a broken config.
func (e evidence) denies(person github.User) bool {
	denials := state.DenialMarker.Find(state.Self(e.actionLogin()), e.comments)
	return slices.ContainsFunc(denials, func(found state.Found[state.Denial]) bool {
		return person.Is(found.State.Actor) && found.State.Topic == ""
	})
}

// actionLogin is the login of the action: the first author, other than a stranger, of a comment with our marker.
func (e evidence) actionLogin() string {
	for _, comment := range e.comments {
		if state.Marked(comment.Body) && (comment.Author.Bot || comment.Author.Association != "NONE") {
			return comment.Author.Login
		}
	}
	return ""
}
