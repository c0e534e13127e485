// Package branch finds the work on an issue or a pull request in git, and reads its commits. It cannot push.
package branch

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gosimple/slug"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const maxSlugBytes = 40

// Bases are the branches that work starts from and goes to.
type Bases struct {
	config.Bases
	Picked string // by this command
}

// CanBePushedTo refuses a fork's branch, and a protected one.
func (b Bases) CanBePushedTo(w *Work) error {
	switch {
	case w.Pull != nil && w.Pull.Fork:
		return report.Refuse("Ask its author for the change, or open a pull request from a branch of this repository.",
			"this pull request comes from a fork, which we cannot push to")
	case b.Has(w.Branch):
		return report.Refuse("Make the change on a branch of its own.", "nothing is ever pushed to %s", w.Branch)
	}
	return nil
}

// trustedFor is the branch whose code may be trusted by work that goes to the target.
func (b Bases) trustedFor(target string) string {
	if b.Allows(target) {
		return target
	}
	return b.Start
}

// stillPicks refuses to move work that has begun, since its branch holds the commits of its old base.
func (b Bases) stillPicks(w *Work) error {
	if b.Picked == "" || b.Picked == w.Target {
		return nil
	}
	return report.Refuse("Repeat the command without `base:`. To start again, close the pull request and delete its branch.",
		"this work goes to %s, not to %s", w.Target, b.Picked)
}

// Work is an issue's branch and pull request. It is worked out from GitHub each time, so any run can resume another's.
type Work struct {
	Issue  int
	Branch string
	Target string // the branch that its pull request goes to
	Base   string // the commit of the branch that it builds on
	// Trusted is the configured base branch's commit. A pull request's own base may be a worker's unmerged code.
	Trusted string
	Tip     string       // the branch's commit, or Base before the first push
	Pull    *github.Pull // the open one, if any

	pickedBase    string // empty for the configured one
	repositoryURL string
}

// Begun reports whether the branch has a commit of its own.
func (w *Work) Begun() bool { return w.Tip != w.Base }

// IsNew reports whether the branch is still to be made.
func (w *Work) IsNew() bool { return !w.Begun() && w.Pull == nil }

// Link is Markdown that leads to the branch's change.
func (w *Work) Link() string {
	comparison := url.URL{Path: "/compare/" + w.Target + "..." + w.Branch}
	return fmt.Sprintf("[%s](%s%s)", markdown.Code(w.Branch), w.repositoryURL, comparison.EscapedPath())
}

// freeName puts a number after the issue's branch name if that is taken. To git, a name cannot be both a branch and a folder of branches.
func freeName(of github.Issue, title string, taken []string) string {
	isBranch := func(name string) bool { return slices.Contains(taken, name) }
	plain := state.BranchName(of.Number, of.Labels.Has(state.Bug.String()), cmp.Or(shortSlug(title), "work"), isBranch)
	name := plain
	isInTheWay := func(other string) bool { return other == name || strings.HasPrefix(other, name+"/") }
	for n := 2; slices.ContainsFunc(taken, isInTheWay); n++ {
		name = fmt.Sprintf("%s-%d", plain, n)
	}
	return name
}

func shortSlug(title string) string {
	words := slug.Make(title)
	if len(words) <= maxSlugBytes {
		return words
	}
	if lastBreak := strings.LastIndex(words[:maxSlugBytes+1], "-"); lastBreak > 0 {
		return words[:lastBreak]
	}
	return words[:maxSlugBytes]
}

func tipOf(branches []store.Branch, name string) string {
	at := slices.IndexFunc(branches, func(branch store.Branch) bool { return branch.Name == name })
	if at < 0 {
		return ""
	}
	return branches[at].SHA
}

// Trailers lead a later run to the work and to its base, before a pull request does.
func (w *Work) Trailers() []string {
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
