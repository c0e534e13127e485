package authorize

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// readQueue asks for our login only if the text claims to be ours.
func (c *inquiry) readQueue(ctx context.Context) (err error) {
	var login string
	if state.Marked(c.Issue.Body) {
		login, err = c.github.Login(ctx)
	}
	c.queue = state.QueueOf(state.Self(login), c.Issue)
	return err
}

// queueName gives each /stop a queue of its own: it must neither wait, nor push a waiting command out.
func (d Decision) queueName() string {
	switch {
	case d.Verdict != Authorized:
		return ""
	case d.Command.Verb == command.Stop:
		return fmt.Sprintf("%d-stop-%d", d.queue, d.Cause.Key)
	}
	return strconv.Itoa(d.queue)
}

// answerDropped speaks for a command whose job was cancelled before it could say anything.
// A follow-up needs no answer, since a later pass finds it again.
func (c *inquiry) answerDropped(ctx context.Context) error {
	if !c.trigger.Dropped || c.Verdict != Authorized || c.Cause.Kind == state.ByFollowUp {
		return nil
	}
	login, err := c.github.Login(ctx)
	if err != nil {
		return err
	}
	comments, err := c.github.Comments(ctx, c.Issue.Number)
	statuses := state.StatusMarker.Find(state.Self(login), comments)
	if err != nil || slices.ContainsFunc(statuses, func(status state.Found[state.Status]) bool {
		return status.State.TriggerID == c.Cause.ID()
	}) {
		return err
	}
	c.log.WarnOf(c.Cause.ReplyTo.React(ctx, c.github, github.Failed))
	text := fmt.Sprintf("%s%s did not start: its job was cancelled. GitHub lets one command wait for an issue and its pull request, "+
		"and drops it when another comes. Give it again when the running one has ended.", c.mention(), c.spell(c.Command.Verbs()[0]))
	return c.explainOnce(ctx, state.Denial{Actor: c.Actor.Login, Topic: "dropped", TriggerID: c.Cause.ID()}, text)
}
