package role

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxFindings    = 20
	maxDetailBytes = 2000
	maxStoredBytes = 16_000 // The text must fit in the same comment.
)

// Review is the reviewer's answer, with the means to show it.
type Review state.Verdict

// FindingBadge is the severity and the dimension, in Markdown.
func FindingBadge(f state.Finding) string {
	return []string{"🔴", "🟠", "🟡", "⚪"}[f.Rank()] + " " + state.Severities()[f.Rank()] + " · " + markdown.Line(f.Dimension)
}

// FindingPlace is the file and the line, in Markdown.
func FindingPlace(f state.Finding) string {
	if f.Line > 0 {
		return markdown.Code(fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	return markdown.Code(f.File)
}

func stateOf(f state.Finding) string {
	switch {
	case f.Fixed:
		return "fixed"
	case f.FiledAs != 0:
		return fmt.Sprintf("filed as #%d", f.FiledAs)
	}
	return "open"
}

// Accept ties a model's answer to what it reviewed, puts the gravest findings first, and cuts it to what fits in a comment.
func (r *Review) Accept(head, diff string) {
	r.Head, r.Diff, r.Answer = head, diff, ""
	slices.SortStableFunc(r.Findings, func(a, b state.Finding) int { return a.Rank() - b.Rank() })
	r.Findings = r.Findings[:min(len(r.Findings), maxFindings)]
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Fixed = false
		f.Title = fmt.Sprintf("%.120s", f.Title)
		f.Dimension = fmt.Sprintf("%.20s", f.Dimension)
		f.File = fmt.Sprintf("%.300s", f.File)
		f.Detail = markdown.Cut(f.Detail, maxDetailBytes)
	}
}

// WantsChanges reports whether any finding is more than low.
func (r *Review) WantsChanges() bool {
	return slices.ContainsFunc(r.Findings, func(f state.Finding) bool { return f.Severity != "low" })
}

// Open is the findings that are not fixed and are at least that severe.
func (r *Review) Open(severity string) []state.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f state.Finding) bool { return f.Fixed || !f.Reaches(severity) })
}

// ToStore is the open findings that were not filed, with as much of their details as fits beside the text.
func (r *Review) ToStore() []state.Finding {
	open := slices.DeleteFunc(r.Open("low"), func(f state.Finding) bool { return f.FiledAs != 0 })
	for room := maxDetailBytes / 2; len(open) > 0; room /= 2 {
		if stored, _ := json.Marshal(open); len(stored) <= maxStoredBytes {
			break
		}
		for i := range open {
			open[i].Detail = markdown.Cut(open[i].Detail, room)
		}
		if room == 0 {
			open = open[:len(open)-1]
		}
	}
	return open
}

// Answered is the review with the developer's word on it. fixed are numbers from Numbered.
func (r *Review) Answered(fixed []int, answer string) *Review {
	answered := *r // A checkpoint has the review for the commit without these fixes.
	answered.Findings, answered.Answer = slices.Clone(r.Findings), markdown.Cut(answer, maxDetailBytes)
	for i := range answered.Findings {
		answered.Findings[i].Fixed = slices.Contains(fixed, i+1)
	}
	return &answered
}

func (r *Review) quotedAnswer() string {
	if strings.TrimSpace(r.Answer) == "" || len(r.Open("low")) == 0 {
		return ""
	}
	return markdown.Paragraphs("The developer's answer:", markdown.Quote(r.Answer))
}

// Numbered lists the findings for the developer.
func (r *Review) Numbered() string {
	var list []string
	for i, f := range r.Findings {
		list = append(list, fmt.Sprintf("%d. [%s, %s] %s (%s:%d)\n%s", i+1, f.Severity, f.Dimension, f.Title, f.File, f.Line, f.Detail))
	}
	return markdown.Paragraphs(list...)
}

// Counts counts the findings, and those that were fixed.
func (r *Review) Counts() string {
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

// Text is the review for people.
func (r *Review) Text() string {
	var rows [][]string
	var details []string
	for i, f := range r.Findings {
		rows = append(rows, []string{strconv.Itoa(i + 1), FindingBadge(f), markdown.Line(f.Title), FindingPlace(f), stateOf(f)})
		details = append(details, fmt.Sprintf("**%d. %s**", i+1, markdown.Line(f.Title)), markdown.Inert(f.Detail))
	}
	parts := []string{"### 🔎 Review: " + r.Counts(), markdown.Inert(r.Summary)}
	if len(rows) > 0 {
		parts = append(parts, markdown.Table([]string{"", "Severity", "Finding", "Where", "State"}, rows), markdown.Folded("Details", details...))
	}
	footer := fmt.Sprintf("<sub>A model's review, as of %.12s. It is advice, and can release no merge.</sub>", r.Head)
	return markdown.Paragraphs(append(parts, r.quotedAnswer(), footer)...)
}

// IsOnDiff reports whether the finding's line is in one of the diff's hunks, which is where GitHub takes a review comment.
func IsOnDiff(f state.Finding, diff string) bool {
	inFile, inHeader := false, false
	for text := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(text, "diff --git "):
			inFile, inHeader = false, true
		case inHeader && strings.HasPrefix(text, "+++ "):
			inFile, inHeader = strings.TrimRight(text, "\t\n") == "+++ b/"+f.File, false
		case inFile && strings.HasPrefix(text, "@@ "):
			if slices.ContainsFunc(git.Hunks(text), func(h git.Hunk) bool { return h.Start <= f.Line && f.Line < h.Start+h.Count }) {
				return true
			}
		}
	}
	return false
}
