package github

import (
	"context"
	"net/http"
	"net/url"

	rest "github.com/google/go-github/v62/github"
)

// LabelDescription fails, with IsNotFound, if the repository has no such label.
func (r *Repo) LabelDescription(ctx context.Context, name string) (string, error) {
	label, _, err := r.api.Issues.GetLabel(ctx, r.owner, r.name, url.PathEscape(name))
	return label.GetDescription(), explain(needing("label", label.GetName() != "", err), "issues: read", "read the label %s", name)
}

// DefineLabel makes a label unless it is there, and returns the description that stands. Of callers that race, one wins.
func (r *Repo) DefineLabel(ctx context.Context, name, description string) (string, error) {
	label, _, err := r.api.Issues.CreateLabel(idempotent(ctx), r.owner, r.name, &rest.Label{Name: &name, Description: &description})
	err = explain(needing("label", label.GetName() != "", err), "issues: write", "make the label %s", name)
	if Status(err) == http.StatusUnprocessableEntity {
		if standing, unread := r.LabelDescription(ctx, name); !IsNotFound(unread) { // Else the refusal had another cause.
			return standing, unread
		}
	}
	return label.GetDescription(), err
}
