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
func (r *Request) readQueue(ctx context.Context) (err error) {
	var login string
	if state.Marked(r.Issue.Body) {
		login, err = r.github.Login(ctx)
	}
	r.queue = state.QueueOf(state.Self(login), r.Issue)
	return err
}

// queueName gives each /stop a queue of its own: it must neither wait, nor push a waiting command out.
func (d Decision) queueName() string {
	switch {
	case d.Verdict != Authorized:
		return ""
	case d.Command.Verb == command.Stop:
		return fmt.Sprintf("%d-stop-%d", d.queue, d.Trigger.Key)
	}
	return strconv.Itoa(d.queue)
}

// answerDropped speaks for a command whose job ended before it could say anything.
func (r *Request) answerDropped(ctx context.Context) error {
	if !r.job.Dropped || r.Verdict != Authorized {
		return nil
	}
	login, err := r.github.Login(ctx)
	if err != nil {
		return err
	}
	comments, err := r.github.Comments(ctx, r.Issue.Number)
	statuses := state.Statuses(state.Self(login), comments)
	if err != nil || slices.ContainsFunc(statuses, func(status state.Found[state.Status]) bool {
		return status.State.TriggerID == r.Trigger.ID()
	}) {
		return err
	}
	r.log.WarnOf(r.Trigger.ReplyTo.React(ctx, r.github, github.Failed))
	text := fmt.Sprintf("%s%s did not start: its job was cancelled or killed. GitHub lets one command wait for an issue and its pull "+
		"request, and drops it when another comes. Give it again when no command is running here.", r.mention(), r.spell(r.Command.Verbs()[0]))
	return r.explainOnce(ctx, state.Denial{Actor: r.Actor.Login, Topic: "dropped", TriggerID: r.Trigger.ID()}, text)
}
