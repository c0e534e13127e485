package authorize

import (
	"context"
	"errors"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// commentEvent is a comment on an issue, or in a pull request's conversation.
type commentEvent struct {
	inRepository
	Action  string
	Issue   *rest.Issue
	Comment *rest.IssueComment
}

func (e *commentEvent) readTrigger(r *Request) (state.Trigger, error) {
	if e.Action == "" || e.Comment.GetID() == 0 || e.Issue.GetNumber() < 1 {
		return state.Trigger{}, errors.New("the issue_comment event lacks its action, comment or issue; check GITHUB_EVENT_PATH")
	}
	r.Comment, r.Issue = github.CommentFrom(e.Comment), github.IssueFrom(e.Issue)
	trigger := state.Trigger{
		Kind: state.ByComment, Actor: r.Comment.Author, Key: r.Comment.ID, At: r.Comment.CreatedAt,
		ReplyTo: state.Place{Issue: r.Issue.Number, Comment: r.Comment.ID},
	}
	if e.Action != "created" {
		return trigger, r.ignoreEdit()
	}
	if !r.mayBeForUs() {
		return trigger, r.ignoreComment()
	}
	return trigger, nil
}

func (*commentEvent) readCommand(ctx context.Context, r *Request) error { return r.readComment(ctx) }

// ignoreEdit exists because others can edit a comment, and it keeps its author.
func (r *Request) ignoreEdit() error {
	return r.conclude(NotACommand, ruleNotCreated, "Only a new comment can be a command.")
}

func (r *Request) ignoreComment() error {
	return r.conclude(NotACommand, ruleNoCommand,
		"The comment does not start with a command. Quotes and code, also indented code, do not count.")
}

// reviewCommentEvent is an inline comment on a pull request's diff.
type reviewCommentEvent struct {
	inRepository
	Action  string
	Pull    *rest.PullRequest `json:"pull_request"`
	Comment *rest.PullRequestComment
}

func (e *reviewCommentEvent) readTrigger(r *Request) (state.Trigger, error) {
	if e.Action == "" || e.Comment.GetID() == 0 || e.Pull.GetNumber() < 1 {
		return state.Trigger{}, errors.New(
			"the pull_request_review_comment event lacks its action, comment or pull request; check GITHUB_EVENT_PATH")
	}
	comment := github.ReviewCommentFrom(e.Comment)
	pull, issue := github.PullFromEvent(e.Pull)
	r.Comment, r.Issue = comment.AsComment(), issue
	trigger := state.Trigger{
		Kind: state.ByReviewComment, Actor: comment.Author, Key: comment.ID, At: comment.At,
		ReplyTo: state.Place{Issue: pull.Number, ReviewComment: comment.ID, Thread: comment.Thread()},
	}
	switch {
	case e.Action != "created":
		return trigger, r.ignoreEdit()
	case !r.mayBeForUs():
		return trigger, r.ignoreComment()
	case pull.Fork:
		return trigger, r.ignoreFork()
	}
	return trigger, nil
}

func (e *reviewCommentEvent) readCommand(ctx context.Context, r *Request) error {
	err := r.readComment(ctx)
	startsARound := e.Comment.GetInReplyTo() == 0 && state.Marked(r.Issue.Body) && r.Config.FollowUp.Reviews
	if err == nil && startsARound && r.Command.MayBeARequest() {
		return r.conclude(NotACommand, ruleNoCommand, "The thread is a request for changes, which the event of its review starts.")
	}
	return err
}

// ignoreFork can tell only the log, since such a run's token cannot write.
func (r *Request) ignoreFork() error {
	return r.conclude(NotACommand, ruleFork, "GitHub gives this event no secrets and a read-only token when the pull request is from a fork. "+
		"Give the command in the pull request's conversation.")
}
