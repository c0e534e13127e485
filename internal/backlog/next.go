package backlog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// issuesAtOnce bounds what a pass reads to find the oldest command. It takes first the issues that have been quiet the longest.
const issuesAtOnce = 20

// Passing is what a pass asks of the repository.
type Passing interface {
	GitHub
	Login(ctx context.Context) (string, error)
	Events(ctx context.Context, number int) ([]github.Event, error)
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	ReviewComments(ctx context.Context, number int) ([]github.ReviewComment, error)
	RecentComments(ctx context.Context, after github.CommentCursor) ([]github.IssueComment, github.CommentCursor, error)
}

// A Pass is a job that nobody gave a command: a pass, or the last job of a workflow.
type Pass struct {
	GitHub        Passing
	Log           *actions.Log
	Request       *authorize.Request
	RepositoryURL string

	line Line
}

// A candidate is a waiting command, with where it waits.
type candidate struct {
	Waiting
	on       github.Issue
	comments []github.Comment
}

// Next makes the oldest command that can start the request's command, and returns it. It leaves any event but a pass alone.
func (p *Pass) Next(ctx context.Context) (*Waiting, error) {
	wake := p.Request.Wake
	if wake == nil || !wake.Pass || p.Request.Verdict != authorize.Undecided {
		return nil, nil
	}
	if err := p.begin(ctx); err != nil {
		return nil, err
	}
	if wake.Pull != 0 {
		return p.nextOn(ctx, wake.Pull)
	}
	issues, err := p.line.marked(ctx)
	if err != nil {
		return nil, err
	}
	if github.SpareRequests(p.GitHub) > 0 {
		p.Log.WarnOf(p.tellOfLostCommands(ctx, issues))
	}
	return p.nextAmong(ctx, issues)
}

func (p *Pass) begin(ctx context.Context) error {
	login, err := p.GitHub.Login(ctx)
	p.line = Line{p.GitHub, state.Self(login), p.Request.Config}
	return err
}

// nextOn is for the job that the pass has started, which holds the queue of one issue.
func (p *Pass) nextOn(ctx context.Context, number int) (next *Waiting, err error) {
	issue, err := p.GitHub.Issue(ctx, number)
	if issue.Labels.Has(state.BacklogLabel) {
		next, err = p.nextAmong(ctx, []github.Issue{issue})
	}
	if next == nil && err == nil && !issue.IsPull {
		err = p.Request.NothingIsDue("No command on the issue can start now.")
	}
	return next, err
}

// nextAmong goes on past an issue that cannot be read, so that one keeps no other work waiting.
func (p *Pass) nextAmong(ctx context.Context, issues []github.Issue) (*Waiting, error) {
	if len(issues) == 0 {
		return nil, nil
	}
	hasRoomFor, err := p.line.room(ctx)
	slices.SortStableFunc(issues, func(a, b github.Issue) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	for some := range slices.Chunk(issues, issuesAtOnce) {
		if !hasRoomFor("") {
			break
		}
		for _, c := range p.inOrder(ctx, some) {
			if !hasRoomFor(c.State.By) {
				continue
			}
			if p.Log.WarnOf(p.resume(ctx, c)); p.Request.Verdict != authorize.Undecided {
				return &c.Waiting, nil
			}
		}
	}
	return nil, err
}

// inOrder leaves out an issue on which a command runs. A second job there could push a person's command out of GitHub's queue.
func (p *Pass) inOrder(ctx context.Context, issues []github.Issue) (candidates []candidate) {
	rules := p.line.Config.StateRules(p.line.Self)
	for _, issue := range issues {
		waiting, comments, err := p.line.waitingOn(ctx, issue.Number)
		if err == nil && len(waiting) == 0 {
			err = p.line.tidy(ctx, issue.Number)
		}
		if p.Log.WarnOf(err); rules.IsRunning(comments, time.Now()) {
			continue
		}
		for _, wait := range waiting {
			candidates = append(candidates, candidate{wait, issue, comments})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.State.At, b.State.At), cmp.Compare(a.ID, b.ID)) })
	return candidates
}

// resume has the command judged, and withdraws one that a person has taken back or that may no longer run.
func (p *Pass) resume(ctx context.Context, c candidate) error {
	withdraw := func(why string, isNews bool) error { return p.line.withdraw(ctx, c.on.Number, c.Waiting, why, isNews) }
	unlabelled, err := p.wasUnlabelled(ctx, c)
	switch {
	case err != nil:
		return err
	case c.State.WasOpen && !c.on.Open:
		return withdraw("This was closed.", false)
	case unlabelled:
		return withdraw("The start label was taken off.", false)
	case c.Edited(): // Anyone with write access can edit it, and would then spend in another's name.
		return withdraw("The comment that kept its place was edited, so give the command again.", true)
	}
	trigger, said, err := p.readCommand(ctx, c)
	if err != nil {
		return err
	}
	if state.WaitFor(trigger, c.State.Verb, said, c.on).Text != c.State.Text {
		return withdraw("It was edited or deleted. If you still want it, give it again.", true)
	}
	denial, err := p.Request.Resume(ctx, trigger, c.State.Verb, said, c.on)
	if denial != "" {
		return withdraw(denial, true)
	}
	return err
}

// wasUnlabelled also holds if the start label is on again. That is a new command, by a person who may not be trusted.
func (p *Pass) wasUnlabelled(ctx context.Context, c candidate) (again bool, _ error) {
	label := p.line.Config.StartLabel
	if c.State.Kind != state.ByLabel || !c.on.Labels.Has(label) {
		return c.State.Kind == state.ByLabel, nil
	}
	events, err := p.GitHub.Events(ctx, c.on.Number)
	wasOff := false
	for _, event := range events {
		if strings.EqualFold(event.Label, label) {
			again = wasOff && (event.At.After(c.CreatedAt) || !event.Actor.Is(c.State.By))
			wasOff = event.Kind == github.Unlabeled
		}
	}
	return again, err
}

// readCommand finds the text that gave the command, if one did. Its author comes with the association that they have now.
func (p *Pass) readCommand(ctx context.Context, c candidate) (trigger state.Trigger, said github.Comment, err error) {
	given := c.State.Command
	trigger = state.Trigger{Kind: given.Kind, Key: given.Key, At: time.Unix(given.At, 0), ReplyTo: state.Place{Issue: c.on.Number}}
	switch given.Kind {
	case state.ByComment:
		said = first(c.comments, func(comment github.Comment) bool { return comment.ID == given.Key })
		trigger.ReplyTo.Comment = said.ID
	case state.ByReviewComment:
		var inline []github.ReviewComment
		inline, err = p.GitHub.ReviewComments(ctx, c.on.Number)
		comment := first(inline, func(comment github.ReviewComment) bool { return comment.ID == given.Key })
		said, trigger.ReplyTo.ReviewComment, trigger.ReplyTo.Thread = comment.AsComment(), comment.ID, comment.Thread()
	case state.ByReview:
		var reviews []github.Review
		reviews, err = p.GitHub.Reviews(ctx, c.on.Number)
		review := first(reviews, func(review github.Review) bool { return review.ID == given.Key })
		said = github.Comment{Author: review.Author, Body: review.Body, CreatedAt: review.At, UpdatedAt: review.At}
	}
	if trigger.Actor = said.Author; said.Body == "" {
		trigger.Actor = given.Person()
	}
	return trigger, said, err
}

func first[T any](all []T, is func(T) bool) (found T) {
	if at := slices.IndexFunc(all, is); at >= 0 {
		return all[at]
	}
	return found
}
