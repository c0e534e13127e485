package github

import (
	"context"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// EventKind is GitHub's name for what happened.
type EventKind string

// The kinds of event that we read. An ordinary push leaves none.
const (
	Labeled        EventKind = "labeled"
	Unlabeled      EventKind = "unlabeled"
	Drafted        EventKind = "convert_to_draft"
	Renamed        EventKind = "renamed"
	Reopened       EventKind = "reopened"
	Merged         EventKind = "merged"
	Retargeted     EventKind = "base_ref_changed"
	AutoRetargeted EventKind = "automatic_base_change_succeeded"
	BranchRestored EventKind = "head_ref_restored"
	ForcePushed    EventKind = "head_ref_force_pushed"
)

// Event is one entry in the history of an issue or pull request.
type Event struct {
	ID    int64
	Kind  EventKind
	Actor User
	Label string
	At    time.Time
}

func eventFrom(event *rest.IssueEvent) Event {
	return Event{
		ID: event.GetID(), Kind: EventKind(event.GetEvent()), Actor: UserFrom(event.GetActor(), ""),
		Label: event.GetLabel().GetName(), At: event.GetCreatedAt().Time,
	}
}

// Events lists the history of an issue or pull request, oldest first.
func (r *Repo) Events(ctx context.Context, number int) ([]Event, error) {
	events, err := list(eventFrom, func(page rest.ListOptions) ([]*rest.IssueEvent, *rest.Response, error) {
		return r.api.Issues.ListIssueEvents(ctx, r.owner, r.name, number, &page)
	})
	return events, explain(err, readConversation, "read the history of #%d", number)
}
