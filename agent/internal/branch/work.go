// Package branch finds an issue's work in git, and pushes to it. A Reader cannot write; a Pusher can.
package branch

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gosimple/slug"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxSlugBytes = 40

// Bases are the branches that work starts from and goes to.
type Bases struct {
	Default string
	Start   string // where work starts
	Target  string // where pull requests go
}

// Protected are the branches that nothing is ever pushed to.
func (b Bases) Protected() []string { return []string{b.Default, b.Start, b.Target} }

// Work is an issue's branch and pull request. It is worked out from GitHub each time, so any run can resume another's.
type Work struct {
	Issue  int
	Branch string
	Target string // the branch that its pull request goes to
	Base   string // the commit of the branch that it builds on
	// Trusted is the configured base branch's commit. A pull request's own base may be a worker's unmerged code.
	Trusted string
	Tip     string    // the branch's commit, or Base before the first push
	Pull    *hub.Pull // the open one, if any
	// IssueClosed says that the issue was closed before the command, which was given on its pull request.
	IssueClosed bool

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

// freeName is feature/N-slug, or fix/N-slug for a bug, with a number after it if that name is taken.
func freeName(of hub.Issue, title string, taken []store.Branch) string {
	prefix := "feature"
	if of.Labels.Has(issue.Bug.String()) {
		prefix = "fix"
	}
	plain := fmt.Sprintf("%s/%d-%s", prefix, of.Number, cmp.Or(shortSlug(title), "work"))
	name := plain
	for n := 2; tipOf(taken, name) != ""; n++ {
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
