package agent

import (
	"cmp"
	"context"

	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// stopping is what /stop asks of the repository.
type stopping interface {
	deliver.RecentComments
	state.Conversations
}

// stop only records a stop. The running command, those that wait and the follow-ups each find that for themselves.
func (v verb) stop(ctx context.Context, api stopping) (report.Outcome, error) {
	ours := state.QueueOf(v.self, v.issue.Issue)
	on := ours // Follow-ups do not read a task's comments.
	if v.issue.IsPull {
		on = v.issue.Number
	}
	if err := followup.Stop(ctx, api, v.self, on, state.CommandOf(v.sources.Trigger)); err != nil {
		return report.Outcome{}, err
	}
	headline, err := v.whatRuns(ctx, api, ours)
	next := map[bool]report.Hint{true: "{fix} goes on.", false: "{execute} goes on."}[v.issue.IsPull]
	return report.Outcome{Kind: report.Done, Headline: cmp.Or(headline, "nothing is running."), Next: next}, err
}

// stopMerge takes the ready label off, and the pull request out of the merge queue.
// If that fails, the rest of the stop still happens.
func (d *dispatcher) stopMerge(ctx context.Context) {
	changes, err := d.editor().StopMerge(ctx, d.issueWithTheBranch(), d.report.Changes, state.CommandOf(d.decision.Trigger))
	if d.report.Changes = changes; err != nil {
		d.record.Note("**The pull request may still be merged.** Take the ready label off yourself: " + markdown.Line(err.Error()))
	}
}

// whatRuns goes by the status comments.
func (v verb) whatRuns(ctx context.Context, api stopping, ours int) (headline string, _ error) {
	since := v.sources.Trigger.At.Add(-v.config.StateRules(v.self).LongestRun())
	comments, _, err := api.RecentComments(ctx, github.CommentCursor{Since: since})
	for _, comment := range comments {
		statuses := state.Statuses(v.self, []github.Comment{comment.Comment})
		if len(statuses) == 0 {
			continue
		}
		record := statuses[len(statuses)-1].State
		obeyed := report.Kind(record.Outcome) == report.Cancelled && !comment.UpdatedAt.Before(v.sources.Trigger.At)
		running := record.Outcome == "" && v.sources.Trigger.Follows(comment.Comment)
		if !running && !obeyed {
			continue
		}
		issue, err := api.Issue(ctx, comment.Issue)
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

// stillAsked ends a command that was taken back while it waited in the queue.
func (d *dispatcher) stillAsked(ctx context.Context) error {
	if stop := d.stop.Check(ctx); stop != nil || d.decision.Trigger.Kind != state.ByLabel || d.Task.followsAnotherJob() {
		return stop
	}
	now, err := d.GitHub.Issue(ctx, d.decision.Issue.Number)
	if err == nil && !now.Labels.Has(d.decision.Config.StartLabel) {
		return report.Overtaken("Put it back, or comment {execute}.", "the start label was taken off")
	}
	return err
}
