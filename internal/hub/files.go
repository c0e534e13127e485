package hub

import (
	"context"
	"strings"

	"github.com/google/go-github/v62/github"
)

// ChangedFile is one file of a pull request.
type ChangedFile struct {
	Path      string
	OldPath   string // set for a rename
	Removed   bool
	Additions int // lines
	Submodule bool
}

func changedFileFrom(file *github.CommitFile) ChangedFile {
	changed := ChangedFile{Path: file.GetFilename(), Removed: file.GetStatus() == "removed", Additions: file.GetAdditions()}
	if file.GetStatus() != "copied" {
		changed.OldPath = file.GetPreviousFilename()
	}
	// The list gives no file modes, so a submodule shows only in its patch.
	patch := file.GetPatch()
	changed.Submodule = strings.Contains(patch, "\n+Subproject commit ") || strings.Contains(patch, "\n-Subproject commit ")
	return changed
}

// ChangedFiles lists a pull request's files. GitHub stops at 3,000 without saying so:
// compare the length with Pull.ChangedFiles.
func (r *Repo) ChangedFiles(ctx context.Context, number int) ([]ChangedFile, error) {
	files, err := list(changedFileFrom, func(page github.ListOptions) ([]*github.CommitFile, *github.Response, error) {
		return r.api.PullRequests.ListFiles(ctx, r.owner, r.name, number, &page)
	})
	return files, explain(err, "pull-requests: read", "list the files of #%d", number)
}
