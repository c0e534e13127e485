package authorize

import (
	"context"
	"errors"

	"github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/trigger"
)

// openedEvent is something that happened to a pull request. With review.auto, offering one for review is /review by whoever did it.
type openedEvent struct {
	inRepository
	Action string
	Pull   *github.PullRequest `json:"pull_request"`
	Sender *github.User
}

func (e *openedEvent) readCause(c *inquiry) (trigger.Cause, error) {
	if e.Action == "" || e.Pull.GetNumber() < 1 {
		return trigger.Cause{}, errors.New("the pull_request event lacks its action or pull request; check GITHUB_EVENT_PATH")
	}
	pull, issue := hub.PullFromEvent(e.Pull)
	c.Issue = issue
	cause := trigger.Cause{
		Kind: trigger.Opened, Actor: hub.UserFrom(e.Sender, ""), Key: max(pull.UpdatedAt.Unix(), 0), At: pull.UpdatedAt,
		ReplyTo: trigger.Place{Issue: pull.Number},
	}
	if cause.Actor.Is(pull.Author.Login) {
		cause.Actor = pull.Author
	}
	switch {
	case e.Action != "opened" && e.Action != "ready_for_review" || pull.Draft || !pull.Open:
		return cause, c.conclude(NotACommand, ruleNoCommand, "A pull request is reviewed unasked only when it opens ready, or leaves draft.")
	case state.Marked(pull.Body): // A copied marker costs its author no more than this review.
		return cause, c.conclude(NotACommand, ruleNoCommand, "The action reviews its own pull requests as it makes them.")
	case pull.Fork:
		return cause, c.ignoreFork()
	}
	return cause, nil
}

func (*openedEvent) readCommand(c *inquiry) error {
	if !c.Config.Review.Auto {
		return c.conclude(NotACommand, ruleNoCommand, "`review.auto` is off.")
	}
	c.Command.Verb = command.Review
	return nil
}

func (*openedEvent) readIssue(context.Context, *inquiry) error { return nil }

// spareWhoAskedNothing keeps a denial from putting a failed check on a pull request that was only opened.
func (c *inquiry) spareWhoAskedNothing() {
	if c.Verdict == Denied && c.Cause.Kind == trigger.Opened {
		c.Verdict = NotACommand
	}
}
