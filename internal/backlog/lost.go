package backlog

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	for _, job := range p.running(ctx, comments) {
		if job.State.Run == run && job.State.Handoff == nil { // The jobs that a wave was handed to may come after this one.
			failures = errors.Join(failures, p.tellOfDeadJob(ctx, job))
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
	rules := p.line.Config.StateRules(p.line.Self)
	for _, job := range p.running(ctx, comments) {
		if !rules.MayStillRun(job.UpdatedAt, time.Now()) {
			failures = errors.Join(failures, p.tellOfDeadJob(ctx, job))
		}
	}
	for _, comment := range comments {
		if rules.MayStillRun(comment.UpdatedAt, time.Now()) {
			continue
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

// A job is a command whose status says "running".
type job struct {
	state.Found[state.Status]
	issue int
}

func (p *Pass) running(ctx context.Context, recent []github.IssueComment) (jobs []job) {
	conversations := map[int][]github.Comment{}
	for _, comment := range recent {
		conversations[comment.Issue] = append(conversations[comment.Issue], comment.Comment)
	}
	for _, issue := range slices.Sorted(maps.Keys(conversations)) {
		p.Log.WarnOf(state.DeleteMovedStatuses(ctx, p.GitHub, p.line.Self, conversations[issue]))
		for _, status := range state.Statuses(p.line.Self, conversations[issue]) {
			if status.State.Outcome == "" {
				jobs = append(jobs, job{status, issue})
			}
		}
	}
	return jobs
}

// tellOfDeadJob ends the status last, so that a later pass finishes what this one could not.
func (p *Pass) tellOfDeadJob(ctx context.Context, dead job) error {
	status := dead.State
	verb := markdown.Code(p.line.Config.Grammar.Spell(status.Verb))
	text := markdown.Paragraphs(
		fmt.Sprintf("❌ **%s:** its job ended without a report. It was killed, or lost its runner.", verb),
		fmt.Sprintf("**Next:** Comment %s again, with what you gave it before. It goes on from what was pushed.", verb))
	if status.By != "" {
		text = markdown.Paragraphs(text, fmt.Sprintf("<sub>[Run](%s/actions/runs/%d)</sub>", p.RepositoryURL, status.Run))
		told := state.Mention{TriggerID: status.TriggerID, Run: status.Run, To: status.By}
		mention := fmt.Sprintf("%s ❌ %s did not finish. [See what to do](%s).",
			github.User{Login: status.By}.Mention(), verb, github.CommentURL(p.RepositoryURL, dead.issue, dead.ID))
		_, err := state.MentionMarker.Once(ctx, p.line.conversation(dead.issue), told, mention, func(earlier state.Found[state.Mention]) bool {
			return earlier.State == told && !state.BeganAfter(dead.Found, earlier.Comment)
		})
		if err != nil {
			return err
		}
	}
	issue, err := p.GitHub.Issue(ctx, dead.issue)
	for _, label := range state.AtWork() {
		if issue.Labels.Has(label.String()) {
			err = errors.Join(err, p.GitHub.RemoveLabel(ctx, issue.Number, label.String()))
		}
	}
	if err != nil {
		return err
	}
	status.Pushed, status.Outcome, status.Handoff = status.MayHavePushed(), state.Failed, nil
	if !status.InOverview {
		return p.GitHub.EditComment(ctx, dead.ID, state.StatusMarker.Stamp(status, text))
	}
	_, err = state.EditOverview(ctx, p.GitHub, p.line.Self, dead.issue, func(o *state.OverviewComment) {
		if last := len(o.Statuses) - 1; last >= 0 && o.Statuses[last].Outcome == "" && o.Statuses[last].Run == status.Run {
			o.Statuses[last], o.Running, o.Report = status, "", text
			o.Tell(state.WaitingFor(markdown.Code(status.By)))
		}
	})
	return err
}
