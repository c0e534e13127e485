package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// Issue is an issue, or the conversation side of a pull request.
type Issue struct {
	ID        int64
	Number    int
	Title     string
	Body      string
	Author    User
	Labels    Labels
	Open      bool
	Dropped   bool // closed as not planned, or as a duplicate
	Reopened  bool // open, and was closed before
	IsPull    bool
	UpdatedAt time.Time
}

// Labels are label names.
type Labels []string

// Has ignores case, as GitHub does.
func (l Labels) Has(name string) bool {
	return slices.ContainsFunc(l, func(label string) bool { return strings.EqualFold(label, name) })
}

// Without is the labels less one.
func (l Labels) Without(name string) Labels {
	return slices.DeleteFunc(slices.Clone(l), func(label string) bool { return strings.EqualFold(label, name) })
}

func labelsFrom(labels []*rest.Label) Labels {
	var names Labels
	for _, label := range labels {
		names = append(names, label.GetName())
	}
	return names
}

// IssueFrom converts go-github's issue, from a reply or an event.
func IssueFrom(issue *rest.Issue) Issue {
	if issue == nil {
		return Issue{}
	}
	open, reason := issue.GetState() == "open", issue.GetStateReason()
	return Issue{
		ID: issue.GetID(), Number: issue.GetNumber(), Title: issue.GetTitle(), Body: issue.GetBody(),
		Author: UserFrom(issue.GetUser(), issue.GetAuthorAssociation()), Labels: labelsFrom(issue.Labels),
		Open: open, Reopened: open && reason != "", Dropped: !open && (reason == string(NotPlanned) || reason == "duplicate"),
		IsPull: issue.IsPullRequest(), UpdatedAt: issue.GetUpdatedAt().Time,
	}
}

// Issue reads one issue as it is now.
func (r *Repo) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := r.api.Issues.Get(ctx, r.owner, r.name, number)
	return IssueFrom(issue), explain(requireField("issue", issue.GetNumber() != 0, err), "issues: read", "read #%d", number)
}

// IssueFilter narrows Issues. The zero value is every open issue and pull request.
type IssueFilter struct {
	Label, Author string
	Since         time.Time // last changed at or after
	ClosedToo     bool
}

// Issues lists the issues and pull requests that pass the filter, oldest first.
func (r *Repo) Issues(ctx context.Context, filter IssueFilter) ([]Issue, error) {
	options := rest.IssueListByRepoOptions{State: "open", Creator: filter.Author, Since: filter.Since, Sort: "created", Direction: "asc"}
	if filter.ClosedToo {
		options.State = "all"
	}
	if filter.Label != "" {
		options.Labels = []string{filter.Label}
	}
	issues, err := list(IssueFrom, func(page rest.ListOptions) ([]*rest.Issue, *rest.Response, error) {
		options.ListOptions = page
		return r.api.Issues.ListByRepo(ctx, r.owner, r.name, &options)
	})
	return issues, explain(err, "issues: read", "list issues")
}

// CreateIssue opens an issue.
func (r *Repo) CreateIssue(ctx context.Context, title, body string, labels ...string) (Issue, error) {
	request := &rest.IssueRequest{Title: &title, Body: &body}
	if len(labels) > 0 {
		request.Labels = &labels
	}
	create := func() (Issue, error) {
		issue, _, err := r.api.Issues.Create(ctx, r.owner, r.name, request)
		return IssueFrom(issue), explain(requireField("issue", issue.GetNumber() != 0, err), "issues: write", "open an issue")
	}
	existing := func() ([]Issue, error) {
		login, err := r.Login(ctx)
		if err != nil {
			return nil, err
		}
		return r.Issues(ctx, IssueFilter{Author: login})
	}
	return createOnce(ctx, r, create, existing, func(found Issue) bool { return r.wrote(ctx, found.Author, found.Body, body) })
}

// CloseReason is why an issue was closed.
type CloseReason string

// The reasons that GitHub knows.
const (
	Completed  CloseReason = "completed"
	NotPlanned CloseReason = "not_planned"
)

// CloseIssue closes an issue.
func (r *Repo) CloseIssue(ctx context.Context, number int, reason CloseReason) error {
	request := &rest.IssueRequest{State: new("closed"), StateReason: new(string(reason))}
	_, _, err := r.api.Issues.Edit(ctx, r.owner, r.name, number, request)
	return explain(err, "issues: write", "close #%d", number)
}

// ReopenIssue opens an issue, if it is closed.
func (r *Repo) ReopenIssue(ctx context.Context, number int) error {
	_, _, err := r.api.Issues.Edit(ctx, r.owner, r.name, number, &rest.IssueRequest{State: new("open")})
	return explain(err, "issues: write", "reopen #%d", number)
}

// AddLabels puts labels on an issue or pull request; GitHub creates those that are new.
func (r *Repo) AddLabels(ctx context.Context, number int, labels ...string) error {
	// go-github sends a bare list, which GitHub only tolerates.
	err := r.post(idempotent(ctx), fmt.Sprintf("issues/%d/labels", number), map[string][]string{"labels": labels}, nil)
	return explain(err, writeConversation, "label #%d", number)
}

// RemoveLabel takes a label off, if it is there.
func (r *Repo) RemoveLabel(ctx context.Context, number int, label string) error {
	return ignoreGone(r.RemovePresentLabel(ctx, number, label))
}

// RemovePresentLabel fails, with IsNotFound, if the label is off already.
func (r *Repo) RemovePresentLabel(ctx context.Context, number int, label string) error {
	_, err := r.api.Issues.RemoveLabelForIssue(ctx, r.owner, r.name, number, url.PathEscape(label))
	return explain(err, writeConversation, "take the label %s off #%d", label, number)
}

// LabelDescription fails, with IsNotFound, if the repository has no such label.
func (r *Repo) LabelDescription(ctx context.Context, name string) (string, error) {
	label, _, err := r.api.Issues.GetLabel(ctx, r.owner, r.name, url.PathEscape(name))
	return label.GetDescription(), explain(requireField("label", label.GetName() != "", err), "issues: read", "read the label %s", name)
}

// DefineLabel creates a label unless it exists, and returns the description that it then has. Of callers that race, one wins.
func (r *Repo) DefineLabel(ctx context.Context, name, description string) (string, error) {
	label, _, err := r.api.Issues.CreateLabel(idempotent(ctx), r.owner, r.name, &rest.Label{Name: &name, Description: &description})
	err = explain(requireField("label", label.GetName() != "", err), "issues: write", "make the label %s", name)
	if Status(err) == http.StatusUnprocessableEntity {
		if standing, unread := r.LabelDescription(ctx, name); !IsNotFound(unread) { // Else the refusal had another cause.
			return standing, unread
		}
	}
	return label.GetDescription(), err
}

// EditIssue replaces the title and the body of an issue that we wrote.
func (r *Repo) EditIssue(ctx context.Context, number int, title, body string) error {
	_, _, err := r.api.Issues.Edit(ctx, r.owner, r.name, number, &rest.IssueRequest{Title: &title, Body: &body})
	return explain(err, "issues: write", "edit #%d", number)
}

// SubIssueIDs lists an issue's sub-issues by id, since one may be in another repository, with any number.
// Enterprise Server has no sub-issues, so there the list is empty.
func (r *Repo) SubIssueIDs(ctx context.Context, number int) ([]int64, error) {
	ids, err := list((*rest.Issue).GetID, func(page rest.ListOptions) ([]*rest.Issue, *rest.Response, error) {
		var issues []*rest.Issue
		response, err := r.getPage(ctx, fmt.Sprintf("issues/%d/sub_issues", number), url.Values{}, page, &issues)
		return issues, response, err
	})
	return ids, ignoreGone(explain(err, "issues: read", "list the sub-issues of #%d", number))
}

// AddSubIssue puts the issue with that id under a parent.
func (r *Repo) AddSubIssue(ctx context.Context, parent int, id int64) error {
	create := func() (int64, error) {
		err := r.post(ctx, fmt.Sprintf("issues/%d/sub_issues", parent), map[string]int64{"sub_issue_id": id}, nil)
		return id, explain(err, "issues: write", "add a sub-issue to #%d", parent)
	}
	existing := func() ([]int64, error) { return r.SubIssueIDs(ctx, parent) }
	_, err := createOnce(ctx, r, create, existing, func(found int64) bool { return found == id })
	return err
}

// MaxBodyRunes is the most characters that GitHub takes in an issue's body.
const MaxBodyRunes = 65_536

// SetBody replaces an issue's body with exactly this text, which holds a person's words.
// So it is neither cut nor redacted: a text with one of our secrets in it is refused whole.
func (r *Repo) SetBody(ctx context.Context, number int, body string) error {
	_, _, err := r.api.Issues.Edit(context.WithValue(ctx, verbatimKey{}, true), r.owner, r.name, number, &rest.IssueRequest{Body: &body})
	return explain(err, "issues: write", "edit #%d", number)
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
