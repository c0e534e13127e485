package authorize

import (
	"context"
	"errors"
	"slices"
	"strings"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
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

func (e *reviewEvent) readTrigger(r *Request) (state.Trigger, error) {
	if e.Action == "" || e.Review.GetID() == 0 || e.Pull.GetNumber() < 1 {
		return state.Trigger{}, errors.New("the pull_request_review event lacks its action, review or pull request; check GITHUB_EVENT_PATH")
	}
	author, at := github.UserFrom(e.Review.GetUser(), e.Review.GetAuthorAssociation()), e.Review.GetSubmittedAt().Time
	r.Comment = github.Comment{Author: author, Body: e.Review.GetBody(), CreatedAt: at, UpdatedAt: at}
	pull, issue := github.PullFromEvent(e.Pull)
	r.Issue = issue
	trigger := state.Trigger{Kind: state.ByReview, Actor: author, Key: e.Review.GetID(), At: at, ReplyTo: state.Place{Issue: r.Issue.Number}}
	if e.Action != "submitted" { // Others can edit a review, and it keeps its author.
		return trigger, r.conclude(NotACommand, ruleNotCreated, "Only a new review starts anything.")
	}
	if !command.MayBeForUs(r.Comment.Body) && !e.mayRequestChanges() {
		return trigger, r.ignoreComment()
	}
	if pull.Fork {
		return trigger, r.ignoreFork()
	}
	return trigger, nil
}

func (e *reviewEvent) is(given github.ReviewState) bool {
	return strings.EqualFold(e.Review.GetState(), string(given))
}

// mayRequestChanges also holds for a person's review that only comments on our pull request. The event does not say if it opens threads.
func (e *reviewEvent) mayRequestChanges() bool {
	return e.is(github.ChangesRequested) ||
		e.is(github.Commented) && state.Marked(e.Pull.GetBody()) && !github.UserFrom(e.Review.GetUser(), "").Bot
}

func (e *reviewEvent) requestsChanges(ctx context.Context, r *Request) (bool, error) {
	if may := e.mayRequestChanges(); !may || e.is(github.ChangesRequested) {
		return may, nil
	}
	inline, err := r.github.ReviewComments(ctx, e.Pull.GetNumber())
	return slices.ContainsFunc(inline, func(c github.ReviewComment) bool { return c.Review == e.Review.GetID() && c.ReplyTo == 0 }), err
}

func (e *reviewEvent) readCommand(ctx context.Context, r *Request) error {
	if isCommand, err := r.parseComment(ctx); isCommand && !r.Command.NamesNoVerb || err != nil {
		return err
	}
	if requests, err := e.requestsChanges(ctx, r); err != nil {
		return err
	} else if !requests {
		return r.readComment(ctx)
	}
	r.Trigger.Kind, r.Comment, r.Command, r.badOption = state.ByFollowUp, github.Comment{}, command.Command{}, nil
	r.Wake = &Wake{Reviews: true, Review: e.Review.GetID(), Pull: e.Pull.GetNumber()}
	return nil
}
