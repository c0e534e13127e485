package github

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"

	rest "github.com/google/go-github/v62/github"
)

const rawContent = "application/vnd.github.raw+json" // The JSON form has no content past 1 MB.

// File reads a file from the current default branch, the only place that policy comes from.
// A missing file is an error for which IsNotFound holds. GitHub also answers 404 to a token that may not look,
// and defaults would then stand in for a file that denies more. So a 404 counts only after the token has proved that it may.
func (r *Repo) File(ctx context.Context, path string) ([]byte, error) {
	proved := r.canReadFiles.Load()
	content, err := r.FileAt(ctx, "", path)
	if err == nil {
		r.canReadFiles.Store(true)
	}
	if proved || !IsNotFound(err) {
		return content, err
	}
	if err := r.ProveAccess(ctx); err != nil {
		return nil, err
	}
	return r.FileAt(ctx, "", path)
}

// ProveAccess fails unless the token can read the repository's files. Its error is never a 404.
func (r *Repo) ProveAccess(ctx context.Context) error {
	// This takes `contents: read`, needs no branch's name, and has a short answer.
	_, _, err := r.api.Git.ListMatchingRefs(ctx, r.owner, r.name, &rest.ReferenceListOptions{Ref: "heads/autoducks-no-such-branch"})
	err = explain(err, "contents: read", "read the files of %s", r.FullName())
	if IsNotFound(err) {
		return fmt.Errorf("the token cannot see the files of %s; add `contents: read` to the job's `permissions:`, "+
			"or give the token access to the repository", r.FullName())
	} else if err != nil && Status(err) != http.StatusConflict { // That is the answer for an empty repository.
		return err
	}
	r.canReadFiles.Store(true)
	return nil
}

// FileAt reads a file of one commit.
func (r *Repo) FileAt(ctx context.Context, commit, path string) ([]byte, error) {
	var content bytes.Buffer
	err := r.contents(ctx, commit, path, rawContent, &content)
	return content.Bytes(), err
}

// FileOf reads a file from the default branch of any repository, with the organization's token.
// If that token cannot see the file, an App tries again with a token for that repository.
func (r *Repo) FileOf(ctx context.Context, repository, path string) ([]byte, error) {
	var content bytes.Buffer
	err := getContents(ctx, r.org, repository, "", path, rawContent, &content)
	if status := Status(explain(err, "", "")); status == http.StatusNotFound || status == http.StatusForbidden {
		// Where no App is installed, the first answer stands: the repository may be public, and lack the file.
		if reader, unmade := r.installation.readerOf(ctx, repository); unmade != nil {
			err = unmade
		} else if reader != nil {
			err = getContents(ctx, reader, repository, "", path, rawContent, &content)
		}
	}
	return content.Bytes(), explain(err, "", "read %s of %s", path, repository)
}

// FindFile fails unless a repository has the file at that branch, tag or commit.
func (r *Repo) FindFile(ctx context.Context, repository, ref, path string) error {
	return explain(getContents(ctx, r.api, repository, ref, path, rawContent, new(bytes.Buffer)), "", "read %s of %s", path, repository)
}

// IsLink reports whether a path of one commit is a symbolic link. For a link to a file of the repository, GitHub describes that file.
func (r *Repo) IsLink(ctx context.Context, commit, path string) (bool, error) {
	var found struct{ Type, Path string }
	err := r.contents(ctx, commit, path, "application/vnd.github.object+json", &found)
	return err == nil && (found.Type == "symlink" || found.Path != path), err
}

func (r *Repo) contents(ctx context.Context, commit, path, form string, into any) error {
	return explain(getContents(ctx, r.api, r.FullName(), commit, path, form, into), "contents: read", "read %s", path)
}

func getContents(ctx context.Context, client *rest.Client, repository, commit, path, form string, into any) error {
	address := fmt.Sprintf("repos/%s/contents/%s", repository, (&url.URL{Path: path}).EscapedPath())
	if commit != "" {
		address += "?ref=" + url.QueryEscape(commit)
	}
	request, err := client.NewRequest(http.MethodGet, address, nil)
	if err == nil {
		request.Header.Set("Accept", form)
		_, err = client.Do(ctx, request, into)
	}
	return err
}
