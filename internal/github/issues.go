package github

import (
	"context"
	"fmt"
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
	return IssueFrom(issue), explain(needing("issue", issue.GetNumber() != 0, err), "issues: read", "read #%d", number)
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
		return IssueFrom(issue), explain(needing("issue", issue.GetNumber() != 0, err), "issues: write", "open an issue")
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

// AddLabels puts labels on an issue or pull request; GitHub creates those that are new.
func (r *Repo) AddLabels(ctx context.Context, number int, labels ...string) error {
	// go-github sends a bare list, which GitHub only tolerates.
	err := r.post(idempotent(ctx), fmt.Sprintf("issues/%d/labels", number), map[string][]string{"labels": labels})
	return explain(err, writeConversation, "label #%d", number)
}

// RemoveLabel takes a label off, if it is there.
func (r *Repo) RemoveLabel(ctx context.Context, number int, label string) error {
	return goneAlready(r.RemovePresentLabel(ctx, number, label))
}

// RemovePresentLabel fails, with IsNotFound, if the label is off already.
func (r *Repo) RemovePresentLabel(ctx context.Context, number int, label string) error {
	_, err := r.api.Issues.RemoveLabelForIssue(ctx, r.owner, r.name, number, url.PathEscape(label))
	return explain(err, writeConversation, "take the label %s off #%d", label, number)
}
