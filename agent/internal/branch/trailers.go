package branch

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/state"
)

// trailers lead a later run to the work and to its base, before a pull request does.
func (w *Work) trailers() []string {
	if w.pickedBase == "" {
		return []string{state.IssueTrailer(w.Issue)}
	}
	return []string{state.IssueTrailer(w.Issue), state.BaseTrailer(w.pickedBase)}
}

// History is the commits that the work has added, oldest first.
type History []store.Commit

// With is the commits that have the trailer.
func (h History) With(trailer string) History {
	return slices.DeleteFunc(slices.Clone(h), func(commit store.Commit) bool {
		return !slices.Contains(strings.Split(commit.Message, "\n"), trailer)
	})
}

// IsOnlyOurs reports whether we made every commit, for that issue.
func (h History) IsOnlyOurs(issue int) bool { return len(h.With(state.IssueTrailer(issue))) == len(h) }

// Has reports whether any commit has the trailer.
func (h History) Has(trailer string) bool { return len(h.With(trailer)) > 0 }
