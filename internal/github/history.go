package github

import (
	"context"
	"fmt"
	"slices"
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
	Enqueued       EventKind = "added_to_merge_queue"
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

// Revision is one version of an issue's body.
type Revision struct {
	Editor  User
	Body    string
	Deleted bool // someone removed its text from the history
}

// Revisions lists the versions of an issue's body, newest first. It is empty for a body that was never edited.
func (r *Repo) Revisions(ctx context.Context, number int) ([]Revision, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { issue(number: $number) { userContentEdits(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { editedAt deletedAt diff editor { login __typename } }
  } } }
}`
	var edits []bodyEdit
	variables := map[string]any{"owner": r.owner, "name": r.name, "number": number}
	for range maxPages {
		var data struct {
			Repository struct {
				Issue struct{ UserContentEdits editsPage }
			}
		}
		if err := r.graphQL(ctx, query, variables, &data); err != nil {
			return nil, explain(err, "issues: read", "read the edit history of #%d", number)
		}
		page := data.Repository.Issue.UserContentEdits
		if edits = append(edits, page.Nodes...); !page.PageInfo.HasNextPage {
			return revisionsFrom(edits), nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
	return nil, fmt.Errorf("#%d has more than %d edits, which is the limit", number, maxPages*pageSize)
}

type editsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []bodyEdit
}

type bodyEdit struct {
	EditedAt  time.Time
	DeletedAt *time.Time
	Diff      string // Despite its name, this is the whole body after the edit.
	Editor    struct {
		Login string
		Type  string `json:"__typename"`
	}
}

func revisionsFrom(edits []bodyEdit) []Revision {
	slices.SortStableFunc(edits, func(a, b bodyEdit) int { return b.EditedAt.Compare(a.EditedAt) })
	revisions := make([]Revision, len(edits))
	for i, edit := range edits {
		editor := User{Login: edit.Editor.Login, Bot: edit.Editor.Type == "Bot"}
		if editor.Bot { // REST has the suffix and GraphQL does not.
			editor.Login += "[bot]"
		}
		revisions[i] = Revision{Editor: editor, Body: edit.Diff, Deleted: edit.DeletedAt != nil}
	}
	return revisions
}

const maxTitlePages = 1000

const titlesQuery = `query($owner: String!, $name: String!, $number: Int!, $before: String) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    timelineItems(last: 100, before: $before, itemTypes: [RENAMED_TITLE_EVENT]) {
      pageInfo { hasPreviousPage startCursor }
      nodes { ... on RenamedTitleEvent { id currentTitle } }
    }
  } }
}`

// A Rename is one change of an issue's title. Nobody can edit or delete it.
type Rename struct {
	ID    string
	Title string `json:"currentTitle"`
}

type renamesPage struct {
	PageInfo struct {
		HasPreviousPage *bool
		StartCursor     string
	}
	Nodes []Rename
}

// Renames lists the changes of an issue's title, oldest first. It starts at the one with that id, or else at the first.
// GitHub leaves out the rest of the timeline, so comments and references cannot make the read longer.
func (r *Repo) Renames(ctx context.Context, number int, from string) ([]Rename, error) {
	var renames []Rename
	variables := map[string]any{"owner": r.owner, "name": r.name, "number": number}
	for range maxTitlePages {
		var data struct {
			Repository struct {
				Issue struct{ TimelineItems renamesPage }
			}
		}
		err := r.graphQL(ctx, titlesQuery, variables, &data)
		page := data.Repository.Issue.TimelineItems
		whole := page.PageInfo.HasPreviousPage != nil && page.Nodes != nil &&
			!slices.ContainsFunc(page.Nodes, func(rename Rename) bool { return rename.ID == "" || rename.Title == "" })
		if err = requireField("titles", whole, err); err != nil {
			return nil, explain(err, "issues: read", "read the titles of #%d", number)
		}
		start := slices.IndexFunc(page.Nodes, func(rename Rename) bool { return rename.ID == from })
		if renames = append(page.Nodes[max(start, 0):], renames...); start >= 0 || !*page.PageInfo.HasPreviousPage {
			return renames, nil
		}
		variables["before"] = page.PageInfo.StartCursor
	}
	return nil, fmt.Errorf("#%d has had more than %d titles, which is the limit", number, maxTitlePages*pageSize)
}
