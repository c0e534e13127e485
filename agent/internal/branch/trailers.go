package branch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/store"
)

// Our commits end in trailers, which are the record of what has been done.
const (
	trailerPrefix = "Autoducks-"
	baseTrailer   = trailerPrefix + "Base: "
	// OtherRepositoryTrailer says that another repository must change first.
	OtherRepositoryTrailer = trailerPrefix + "Other-Repository: true"
)

func issueTrailer(issue int) string { return fmt.Sprint(trailerPrefix, "Issue: ", issue) }

// trailers lead a later run to the work and to its base, before a pull request does.
func (w *Work) trailers() []string {
	if w.pickedBase == "" {
		return []string{issueTrailer(w.Issue)}
	}
	return []string{issueTrailer(w.Issue), baseTrailer + w.pickedBase}
}

func baseIn(commit store.Commit) string {
	_, rest, _ := strings.Cut(commit.Message, "\n"+baseTrailer)
	base, _, _ := strings.Cut(rest, "\n")
	return base
}

// TaskTrailer says that a task of the plan has landed.
func TaskTrailer(task int) string { return fmt.Sprint(trailerPrefix, "Task: ", task) }

// History is the commits that the work has added, oldest first.
type History []store.Commit

// With is the commits that have the trailer.
func (h History) With(trailer string) History {
	return slices.DeleteFunc(slices.Clone(h), func(commit store.Commit) bool {
		return !slices.Contains(strings.Split(commit.Message, "\n"), trailer)
	})
}

// IsOnlyOurs reports whether we made every commit, for that issue.
func (h History) IsOnlyOurs(issue int) bool { return len(h.With(issueTrailer(issue))) == len(h) }

// Has reports whether any commit has the trailer.
func (h History) Has(trailer string) bool { return len(h.With(trailer)) > 0 }
