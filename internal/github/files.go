package github

import (
	"context"
	"strings"

	rest "github.com/google/go-github/v62/github"
)

// ChangedFile is one file of a pull request.
type ChangedFile struct {
	Path                 string
	OldPath              string // set for a rename
	Added, Removed       bool
	Additions, Deletions int    // lines
	Blob                 string // the id of its content
	Submodule            bool
	Patch                string // the hunks; GitHub gives none for a binary file or a large diff
}

func changedFileFrom(file *rest.CommitFile) ChangedFile {
	status, patch := file.GetStatus(), file.GetPatch()
	changed := ChangedFile{
		Path: file.GetFilename(), Added: status == "added" || status == "copied", Removed: status == "removed",
		Additions: file.GetAdditions(), Deletions: file.GetDeletions(), Patch: patch, Blob: file.GetSHA(),
	}
	if status == "copied" { // Its patch is against the original, though all of it is new.
		changed.Patch = ""
	} else {
		changed.OldPath = file.GetPreviousFilename()
	}
	// The list gives no file modes, so a submodule shows only in its patch.
	changed.Submodule = strings.Contains(patch, "\n+Subproject commit ") || strings.Contains(patch, "\n-Subproject commit ")
	return changed
}

// ChangedFiles lists a pull request's files. GitHub stops at 3,000 without saying so:
// compare the length with Pull.ChangedFiles.
func (r *Repo) ChangedFiles(ctx context.Context, number int) ([]ChangedFile, error) {
	files, err := list(changedFileFrom, func(page rest.ListOptions) ([]*rest.CommitFile, *rest.Response, error) {
		return r.api.PullRequests.ListFiles(ctx, r.owner, r.name, number, &page)
	})
	return files, explain(err, "pull-requests: read", "list the files of #%d", number)
}
