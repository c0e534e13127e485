package authorize

import (
	"context"
	"errors"
	"strings"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// labelEvent is something that happened to an issue. The start label is /execute, with no vouch, by whoever put it.
type labelEvent struct {
	inRepository
	Action string
	Label  *rest.Label
	Issue  *rest.Issue
	Sender *rest.User
}

func (e *labelEvent) readTrigger(r *Request) (state.Trigger, error) {
	if e.Action == "" || e.Issue.GetNumber() < 1 {
		return state.Trigger{}, errors.New("the issues event lacks its action or issue; check GITHUB_EVENT_PATH")
	}
	r.Issue = github.IssueFrom(e.Issue)
	// The one association in this event is the author's. It has no id either, but its time stays the same in a re-run.
	trigger := state.Trigger{
		Kind: state.ByLabel, Actor: github.UserFrom(e.Sender, ""), Key: max(r.Issue.UpdatedAt.Unix(), 0), At: r.Issue.UpdatedAt,
		ReplyTo: state.Place{Issue: r.Issue.Number},
	}
	if e.Action != "labeled" || r.Issue.IsPull || !r.Issue.Open {
		return trigger, r.conclude(NotACommand, ruleNoCommand, "Only a label that is put on an open issue starts work.")
	}
	return trigger, nil
}

func (e *labelEvent) readCommand(_ context.Context, r *Request) error {
	if !e.puts(r.Config.StartLabel) {
		return r.conclude(NotACommand, ruleNoCommand, "This is not the label that `start_label` names.")
	}
	r.Command.Verb = command.Execute
	return nil
}

func (e *labelEvent) puts(label string) bool {
	return label != "" && strings.EqualFold(e.Label.GetName(), label)
}

// wasMeant is false for a bot's label, and for one on an outsider's own issue: they cannot label, so a template did it in their name.
func (e *labelEvent) wasMeant(r *Request) bool {
	return !r.Actor.Bot && (!r.Actor.Is(r.Issue.Author.Login) || config.IsInsider(r.Issue.Author))
}
