package github

import (
	"context"
	"fmt"
	"net/url"

	rest "github.com/google/go-github/v62/github"
)

// EditIssue replaces the title and the body of an issue that we wrote.
func (r *Repo) EditIssue(ctx context.Context, number int, title, body string) error {
	_, _, err := r.api.Issues.Edit(ctx, r.owner, r.name, number, &rest.IssueRequest{Title: &title, Body: &body})
	return explain(err, "issues: write", "edit #%d", number)
}

// SubIssueIDs lists the ids of an issue's sub-issues. Ids, since a sub-issue may be in another repository, with any number.
// Enterprise Server has no sub-issues, so there the list is empty.
func (r *Repo) SubIssueIDs(ctx context.Context, number int) ([]int64, error) {
	ids, err := list((*rest.Issue).GetID, func(page rest.ListOptions) ([]*rest.Issue, *rest.Response, error) {
		var issues []*rest.Issue
		response, err := r.getPage(ctx, fmt.Sprintf("issues/%d/sub_issues", number), url.Values{}, page, &issues)
		return issues, response, err
	})
	return ids, goneAlready(explain(err, "issues: read", "list the sub-issues of #%d", number))
}

// AddSubIssue puts the issue with that id under a parent.
func (r *Repo) AddSubIssue(ctx context.Context, parent int, id int64) error {
	create := func() (int64, error) {
		err := r.post(ctx, fmt.Sprintf("issues/%d/sub_issues", parent), map[string]int64{"sub_issue_id": id})
		return id, explain(err, "issues: write", "add a sub-issue to #%d", parent)
	}
	existing := func() ([]int64, error) { return r.SubIssueIDs(ctx, parent) }
	_, err := createOnce(ctx, r, create, existing, func(found int64) bool { return found == id })
	return err
}
