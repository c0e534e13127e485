package authorize

import (
	"context"
	"errors"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// openedEvent is something that happened to a pull request. With review.auto, offering one for review is /review by whoever did it.
type openedEvent struct {
	inRepository
	Action string
	Pull   *rest.PullRequest `json:"pull_request"`
	Sender *rest.User
}

func (e *openedEvent) readTrigger(r *Request) (state.Trigger, error) {
	if e.Action == "" || e.Pull.GetNumber() < 1 {
		return state.Trigger{}, errors.New("the pull_request event lacks its action or pull request; check GITHUB_EVENT_PATH")
	}
	pull, issue := github.PullFromEvent(e.Pull)
	r.Issue = issue
	trigger := state.Trigger{
		Kind: state.ByOpening, Actor: github.UserFrom(e.Sender, ""), Key: max(pull.UpdatedAt.Unix(), 0), At: pull.UpdatedAt,
		ReplyTo: state.Place{Issue: pull.Number},
	}
	if trigger.Actor.Is(pull.Author.Login) {
		trigger.Actor = pull.Author
	}
	switch {
	case e.Action != "opened" && e.Action != "ready_for_review" || pull.Draft || !pull.Open:
		return trigger, r.conclude(NotACommand, ruleNoCommand, "A pull request is reviewed unasked only when it opens ready, or leaves draft.")
	case state.Marked(pull.Body): // A copied marker costs its author no more than this review.
		return trigger, r.conclude(NotACommand, ruleNoCommand, "The action reviews its own pull requests as it makes them.")
	case pull.Fork:
		return trigger, r.ignoreFork()
	}
	return trigger, nil
}

func (*openedEvent) readCommand(_ context.Context, r *Request) error {
	if !r.Config.Review.Auto {
		return r.conclude(NotACommand, ruleNoCommand, "`review.auto` is off.")
	}
	r.Command.Verb = command.Review
	return nil
}

// ignoreDeniedAutoReview keeps a denial from putting a failed check on a pull request that was only opened.
func (r *Request) ignoreDeniedAutoReview() {
	if r.Verdict == Denied && r.Trigger.Kind == state.ByOpening {
		r.Verdict = NotACommand
	}
}
