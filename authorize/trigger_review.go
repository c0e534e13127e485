package authorize

import (
	"context"
	"errors"
	"strings"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// reviewEvent is a submitted review: a command if its body is one, or else perhaps a request for changes.
type reviewEvent struct {
	inRepository
	Action string
	Review *rest.PullRequestReview
	Pull   *rest.PullRequest `json:"pull_request"`
}

func (e *reviewEvent) readCause(c *inquiry) (state.Trigger, error) {
	if e.Action == "" || e.Review.GetID() == 0 || e.Pull.GetNumber() < 1 {
		return state.Trigger{}, errors.New("the pull_request_review event lacks its action, review or pull request; check GITHUB_EVENT_PATH")
	}
	author, at := github.UserFrom(e.Review.GetUser(), e.Review.GetAuthorAssociation()), e.Review.GetSubmittedAt().Time
	c.Comment = github.Comment{Author: author, Body: e.Review.GetBody(), CreatedAt: at, UpdatedAt: at}
	pull, issue := github.PullFromEvent(e.Pull)
	c.Issue = issue
	cause := state.Trigger{Kind: state.ByReview, Actor: author, Key: e.Review.GetID(), At: at, ReplyTo: state.Place{Issue: c.Issue.Number}}
	if e.Action != "submitted" { // Others can edit a review, and it keeps its author.
		return cause, c.conclude(NotACommand, ruleNotCreated, "Only a new review starts anything.")
	}
	if !command.Possible(c.Comment.Body) && !e.requestsChanges() {
		return cause, c.ignoreComment()
	}
	if pull.Fork {
		return cause, c.ignoreFork()
	}
	return cause, nil
}

func (e *reviewEvent) requestsChanges() bool {
	return strings.EqualFold(e.Review.GetState(), string(github.ChangesRequested))
}

func (e *reviewEvent) readCommand(c *inquiry) error {
	if c.Command, c.badOption = c.Config.Grammar.Parse(c.Comment.Body); !errors.Is(c.badOption, command.ErrNotACommand) {
		return nil
	}
	if !e.requestsChanges() {
		return c.ignoreComment()
	}
	c.Cause.Kind, c.Comment, c.badOption = state.ByFollowUp, github.Comment{}, nil
	c.search = &search{
		Waking: followup.Waking{Reviews: true, Review: e.Review.GetID()},
		pulls:  func(ctx context.Context) ([]github.Pull, error) { return c.onePull(ctx, e.Pull.GetNumber()) },
	}
	return nil
}

func (*reviewEvent) readIssue(context.Context, *inquiry) error { return nil }
