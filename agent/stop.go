package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/org/autoducks-action/agent/internal/halt"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// stopVerb records a stop. The running command, those that wait and the follow-ups each find that for themselves.
type stopVerb struct {
	issue  github.Issue
	cause  state.Trigger
	self   state.Self
	github interface {
		halt.GitHub
		state.Conversations
	}
	minutesPerRun float64
}

func (v stopVerb) run(ctx context.Context) (outcome.Outcome, error) {
	ours := state.QueueOf(v.self, v.issue)
	on := ours // Follow-ups do not read a task's comments.
	if v.issue.IsPull {
		on = v.issue.Number
	}
	if err := followup.Stop(ctx, v.github, v.self, on, state.CommandOf(v.cause)); err != nil {
		return outcome.Outcome{}, err
	}
	headline, err := v.whatRuns(ctx, ours)
	return outcome.Outcome{Kind: outcome.Done, Headline: cmp.Or(headline, "nothing is running."), Next: "{fix} or {execute} goes on."}, err
}

// stopTheMerge takes the ready label off, and the pull request out of the merge queue.
// If that fails, the rest of the stop still happens.
func stopTheMerge(ctx context.Context, d *dispatcher) {
	if err := d.editor().StopMerge(ctx, withTheBranch(d), state.CommandOf(d.decision.Cause)); err != nil {
		d.record.Note("**The pull request may still be merged.** Take the ready label off yourself: " + markdown.Line(err.Error()))
	}
}

// whatRuns goes by the status comments. One that says "running" for longer than a run can last is a dead run's.
func (v stopVerb) whatRuns(ctx context.Context, ours int) (headline string, _ error) {
	longestRun := time.Duration(v.minutesPerRun*float64(time.Minute)) + timeToPublish
	comments, _, err := v.github.RecentComments(ctx, github.Bookmark{Since: v.cause.At.Add(-longestRun)})
	for _, comment := range comments {
		record, _, isStatus := state.StatusMarker.Read(v.self, comment.Author, comment.Body)
		obeyed := outcome.Kind(record.Outcome) == outcome.Cancelled && !comment.UpdatedAt.Before(v.cause.At)
		running := record.Outcome == "" && v.cause.Follows(comment.Comment)
		if !isStatus || !running && !obeyed {
			continue
		}
		issue, err := v.github.Issue(ctx, comment.Issue)
		switch {
		case err != nil:
			return "", err
		case state.QueueOf(v.self, issue) != ours:
		case running:
			return "the running command will end in a moment, and push what it has.", nil
		default:
			headline = "the command that was running has ended."
		}
	}
	return headline, err
}

// watchFor is how the dispatcher's command learns of a stop.
func watchFor(d *dispatcher) *halt.Watch {
	return &halt.Watch{
		GitHub: d.GitHub, Self: d.self, Cause: d.decision.Cause, Queue: state.QueueOf(d.self, d.decision.Issue),
		Grammar: d.decision.Config.Grammar, Log: d.Log,
		MayStop: func(ctx context.Context, person github.User) (bool, error) {
			trace := d.decision.Trust.Explain(ctx, person, command.Stop)
			return trace.Allowed, trace.Err
		},
	}
}

// stillAsked ends a command that was taken back while it waited in the queue.
func stillAsked(ctx context.Context, d *dispatcher) error {
	if stop := d.watch.Check(ctx); stop != nil || d.decision.Cause.Kind != state.ByLabel || d.Task.followsAnotherJob() {
		return stop
	}
	now, err := d.GitHub.Issue(ctx, d.decision.Issue.Number)
	if err == nil && !now.Labels.Has(d.decision.Config.StartLabel) {
		return outcome.Overtaken("Put it back, or comment {execute}.", "the start label was taken off")
	}
	return err
}
