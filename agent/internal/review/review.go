// Package review is what a model's review of a change says, and how it is shown. It does no I/O.
package review

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
)

const (
	maxFindings    = 20
	maxDetailBytes = 2000
)

// State is stored in a pull request's review comment, and in the review that /review posts.
type State struct {
	Head    string `json:"head"`
	Changes bool   `json:"changes,omitempty"` // /review asked for some
}

// Review has the form of the reviewer's answer.
type Review struct {
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`

	Diff string `json:"-"` // what was reviewed
}

// Finding is one fault.
type Finding struct {
	Severity  string `json:"severity"`
	Dimension string `json:"dimension"`
	Title     string `json:"title"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Detail    string `json:"detail"`

	Fixed   bool `json:"-"`
	FiledAs int  `json:"-"`
}

func severities() []string { return []string{"critical", "high", "medium", "low"} }

// rank is 0 for the gravest. A severity that is not in the schema counts as that.
func (f Finding) rank() int { return max(slices.Index(severities(), f.Severity), 0) }

// Key is the same for a finding that a later review makes again.
func (f Finding) Key() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.File+"\n"+strings.ToLower(f.Title))))
}

// Badge is the severity and the dimension, in Markdown.
func (f Finding) Badge() string {
	return []string{"🔴", "🟠", "🟡", "⚪"}[f.rank()] + " " + severities()[f.rank()] + " · " + markdown.Line(f.Dimension)
}

// Place is the file and the line, in Markdown.
func (f Finding) Place() string {
	if f.Line > 0 {
		return markdown.Code(fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	return markdown.Code(f.File)
}

func (f Finding) state() string {
	switch {
	case f.Fixed:
		return "fixed"
	case f.FiledAs != 0:
		return fmt.Sprintf("filed as #%d", f.FiledAs)
	}
	return "open"
}

// Trim puts the gravest findings first, and cuts the review to what fits in a comment.
func (r *Review) Trim() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return a.rank() - b.rank() })
	r.Findings = r.Findings[:min(len(r.Findings), maxFindings)]
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Title = fmt.Sprintf("%.120s", f.Title)
		f.Dimension = fmt.Sprintf("%.20s", f.Dimension)
		f.File = fmt.Sprintf("%.300s", f.File)
		f.Detail = markdown.Cut(f.Detail, maxDetailBytes)
	}
}

// WantsChanges reports whether any finding is more than low.
func (r *Review) WantsChanges() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity != "low" })
}

// Numbered lists the findings for the developer.
func (r *Review) Numbered() string {
	var list []string
	for i, f := range r.Findings {
		list = append(list, fmt.Sprintf("%d. [%s, %s] %s (%s:%d)\n%s", i+1, f.Severity, f.Dimension, f.Title, f.File, f.Line, f.Detail))
	}
	return markdown.Paragraphs(list...)
}

// Tally counts the findings, and those that were fixed.
func (r *Review) Tally() string {
	if len(r.Findings) == 0 {
		return "No findings."
	}
	fixed := 0
	for _, f := range r.Findings {
		if f.Fixed {
			fixed++
		}
	}
	return fmt.Sprintf("%s, %d fixed.", markdown.Count(len(r.Findings), "finding"), fixed)
}

// Text is the review for people, as of a commit.
func (r *Review) Text(head string) string {
	var rows [][]string
	var details []string
	for i, f := range r.Findings {
		rows = append(rows, []string{strconv.Itoa(i + 1), f.Badge(), markdown.Line(f.Title), f.Place(), f.state()})
		details = append(details, fmt.Sprintf("**%d. %s**", i+1, markdown.Line(f.Title)), markdown.Inert(f.Detail))
	}
	parts := []string{"### 🔎 Review: " + r.Tally(), markdown.Inert(r.Summary)}
	if len(rows) > 0 {
		parts = append(parts, markdown.Table([]string{"", "Severity", "Finding", "Where", "State"}, rows), markdown.Folded("Details", details...))
	}
	footer := fmt.Sprintf("<sub>A model's review, as of %.12s. It is advice and decides no merge.</sub>", head)
	return markdown.Paragraphs(append(parts, footer)...)
}
