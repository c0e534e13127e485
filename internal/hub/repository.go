package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// Settings are the repository's own.
type Settings struct {
	DefaultBranch string
	Organization  bool // an organization owns it
}

// Settings reads the repository's settings.
func (r *Repo) Settings(ctx context.Context) (Settings, error) {
	found, _, err := r.api.Repositories.Get(ctx, r.owner, r.name)
	settings := Settings{DefaultBranch: found.GetDefaultBranch(), Organization: found.GetOwner().GetType() == "Organization"}
	err = needing("default branch", settings.DefaultBranch != "", err)
	return settings, explain(err, "contents: read", "read the repository %s", r.FullName())
}

// File reads a file from the current default branch, the only place that policy comes from.
// A missing file is an error for which IsNotFound holds.
func (r *Repo) File(ctx context.Context, path string) ([]byte, error) {
	address := fmt.Sprintf("repos/%s/contents/%s", r.FullName(), (&url.URL{Path: path}).EscapedPath())
	request, err := r.api.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github.raw+json") // The JSON form has no content past 1 MB.
	var content bytes.Buffer
	_, err = r.api.Do(ctx, request, &content)
	return content.Bytes(), explain(err, "contents: read", "read %s", path)
}

// DeleteBranch removes a branch, if it is still there.
func (r *Repo) DeleteBranch(ctx context.Context, branch string) error {
	_, err := r.api.Git.DeleteRef(ctx, r.owner, r.name, "heads/"+branch)
	err = explain(err, "contents: write", "delete the branch %s", branch)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Message == "Reference does not exist" {
		return nil
	}
	return goneAlready(err)
}
