package github

import (
	"context"
	"fmt"
	"slices"

	rest "github.com/google/go-github/v62/github"
)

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
		if err = needing("titles", whole, err); err != nil {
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

// RenameAndClose gives an issue a title and closes it, in one request. An empty body leaves the body as it is.
func (r *Repo) RenameAndClose(ctx context.Context, number int, title, body string) error {
	request := &rest.IssueRequest{Title: &title, State: new("closed")}
	if body != "" {
		request.Body = &body
	}
	_, _, err := r.api.Issues.Edit(ctx, r.owner, r.name, number, request)
	return explain(err, "issues: write", "edit #%d", number)
}
