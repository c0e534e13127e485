package github

import (
	"context"
	"fmt"
	"slices"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// MaxBodyRunes is the most characters that GitHub takes in an issue's body.
const MaxBodyRunes = 65_536

// SetBody replaces an issue's body with exactly this text, which holds a person's words.
// So it is neither cut nor redacted: a text with one of our secrets in it is refused whole.
func (r *Repo) SetBody(ctx context.Context, number int, body string) error {
	_, _, err := r.api.Issues.Edit(context.WithValue(ctx, verbatim{}, true), r.owner, r.name, number, &rest.IssueRequest{Body: &body})
	return explain(err, "issues: write", "edit #%d", number)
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
