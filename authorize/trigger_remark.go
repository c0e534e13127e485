package authorize

import (
	"context"
	"errors"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// remarkEvent is an inline comment on a pull request's diff.
type remarkEvent struct {
	inRepository
	Action  string
	Pull    *rest.PullRequest `json:"pull_request"`
	Comment *rest.PullRequestComment
}

func (e *remarkEvent) readCause(c *inquiry) (state.Trigger, error) {
	if e.Action == "" || e.Comment.GetID() == 0 || e.Pull.GetNumber() < 1 {
		return state.Trigger{}, errors.New(
			"the pull_request_review_comment event lacks its action, comment or pull request; check GITHUB_EVENT_PATH")
	}
	remark := github.ReviewCommentFrom(e.Comment)
	pull, issue := github.PullFromEvent(e.Pull)
	c.Comment, c.Issue = remark.AsComment(), issue
	cause := state.Trigger{
		Kind: state.ByReviewComment, Actor: remark.Author, Key: remark.ID, At: remark.At,
		ReplyTo: state.Place{Issue: pull.Number, Remark: remark.ID, Thread: remark.Thread()},
	}
	switch {
	case e.Action != "created":
		return cause, c.ignoreEdit()
	case !command.Possible(remark.Body):
		return cause, c.ignoreComment()
	case pull.Fork:
		return cause, c.ignoreFork()
	}
	return cause, nil
}

func (*remarkEvent) readCommand(c *inquiry) error { return new(commentEvent).readCommand(c) }

func (*remarkEvent) readIssue(context.Context, *inquiry) error { return nil }

// ignoreFork can tell only the log, since such a run's token cannot write.
func (c *inquiry) ignoreFork() error {
	return c.conclude(NotACommand, ruleFork, "GitHub gives this event no secrets and a read-only token when the pull request is from a fork. "+
		"Give the command in the pull request's conversation.")
}
