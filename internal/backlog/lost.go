package backlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// lookBack reaches past the pass before, though GitHub can skip one.
const lookBack = 36 * time.Hour

// AfterRun is for a workflow's last job. A status of its run that still says "running" is that of a job that was killed.
func (p *Pass) AfterRun(ctx context.Context, run int64) error {
	if p.Request.Verdict != authorize.Undecided {
		return nil
	}
	if err := p.begin(ctx); err != nil {
		return err
	}
	comments, failures := p.recent(ctx)
	for _, comment := range comments {
		// The jobs that a wave was handed to may come after this one.
		if status, runs := p.running(comment); runs && status.Run == run && status.Handoff == nil {
			failures = errors.Join(failures, p.tellOfDeadJob(ctx, comment, status))
		}
	}
	if p.Request.Wake != nil {
		return errors.Join(failures, p.Request.NothingIsDue("This job only speaks for one that could not."))
	}
	return failures
}

// tellOfLostCommands finds those that say "running" for longer than a job can last, or "waiting" on an issue without the label.
func (p *Pass) tellOfLostCommands(ctx context.Context, marked []github.Issue) error {
	comments, failures := p.recent(ctx)
	for _, comment := range comments {
		if p.line.Config.StateRules(p.line.Self).MayStillRun(comment.UpdatedAt, time.Now()) {
			continue
		}
		if status, runs := p.running(comment); runs {
			failures = errors.Join(failures, p.tellOfDeadJob(ctx, comment, status))
		}
		for _, wait := range state.WaitMarker.Find(p.line.Self, []github.Comment{comment.Comment}) {
			if !slices.ContainsFunc(marked, func(issue github.Issue) bool { return issue.Number == comment.Issue }) {
				why := "The label " + markdown.Code(state.BacklogLabel) + " is off. If you still want it, give it again."
				failures = errors.Join(failures, p.line.withdraw(ctx, comment.Issue, wait, why, true))
			}
		}
	}
	return failures
}

func (p *Pass) recent(ctx context.Context) ([]github.IssueComment, error) {
	comments, _, err := p.GitHub.RecentComments(ctx, github.CommentCursor{Since: time.Now().Add(-lookBack)})
	return comments, err
}

func (p *Pass) running(comment github.IssueComment) (state.Status, bool) {
	status, _, isStatus := state.StatusMarker.Read(p.line.Self, comment.Author, comment.Body)
	return status, isStatus && status.Outcome == ""
}

// tellOfDeadJob ends the status last, so that a later pass finishes what this one could not.
func (p *Pass) tellOfDeadJob(ctx context.Context, comment github.IssueComment, status state.Status) error {
	verb := markdown.Code(p.line.Config.Grammar.Spell(status.Verb))
	text := markdown.Paragraphs(
		fmt.Sprintf("❌ **%s:** its job ended without a report. It was killed, or lost its runner.", verb),
		fmt.Sprintf("**Next:** Comment %s again, with what you gave it before. It goes on from what was pushed.", verb))
	if status.By != "" {
		text = markdown.Paragraphs(text, fmt.Sprintf("<sub>[Run](%s/actions/runs/%d)</sub>", p.RepositoryURL, status.Run))
		told := state.Mention{TriggerID: status.TriggerID, Run: status.Run, To: status.By}
		_, err := state.MentionMarker.Once(ctx, p.line.conversation(comment.Issue), told, github.User{Login: status.By}.Mention()+" "+text,
			func(earlier state.Found[state.Mention]) bool {
				return earlier.State == told && !earlier.UpdatedAt.Before(comment.UpdatedAt)
			})
		if err != nil {
			return err
		}
	}
	issue, err := p.GitHub.Issue(ctx, comment.Issue)
	for _, label := range state.AtWork() {
		if issue.Labels.Has(label.String()) {
			err = errors.Join(err, p.GitHub.RemoveLabel(ctx, issue.Number, label.String()))
		}
	}
	if err != nil {
		return err
	}
	status.Pushed, status.Outcome, status.Handoff = status.MayHavePushed(), state.Failed, nil
	return p.GitHub.EditComment(ctx, comment.ID, state.StatusMarker.Stamp(status, text))
}
