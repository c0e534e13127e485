package authorize

import (
	"context"
	"errors"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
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

func (e *commentEvent) readCause(c *inquiry) (state.Trigger, error) {
	if e.Action == "" || e.Comment.GetID() == 0 || e.Issue.GetNumber() < 1 {
		return state.Trigger{}, errors.New("the issue_comment event lacks its action, comment or issue; check GITHUB_EVENT_PATH")
	}
	c.Comment, c.Issue = github.CommentFrom(e.Comment), github.IssueFrom(e.Issue)
	cause := state.Trigger{
		Kind: state.ByComment, Actor: c.Comment.Author, Key: c.Comment.ID, At: c.Comment.CreatedAt,
		ReplyTo: state.Place{Issue: c.Issue.Number, Comment: c.Comment.ID},
	}
	if e.Action != "created" {
		return cause, c.ignoreEdit()
	}
	if !command.Possible(c.Comment.Body) { // Our own comments start with the marker, so they end here.
		return cause, c.ignoreComment()
	}
	return cause, nil
}

func (*commentEvent) readCommand(c *inquiry) error {
	if c.Command, c.badOption = c.Config.Grammar.Parse(c.Comment.Body); errors.Is(c.badOption, command.ErrNotACommand) {
		return c.ignoreComment()
	}
	return nil
}

// readIssue fetches nothing: what is judged and vouched for is the text in the event, not a later edit.
func (*commentEvent) readIssue(context.Context, *inquiry) error { return nil }

// ignoreEdit exists because others can edit a comment, and it keeps its author.
func (c *inquiry) ignoreEdit() error {
	return c.conclude(NotACommand, ruleNotCreated, "Only a new comment can be a command.")
}

func (c *inquiry) ignoreComment() error {
	return c.conclude(NotACommand, ruleNoCommand,
		"The comment does not start with a command. Quotes and code, also indented code, do not count.")
}
