package role

import (
	"cmp"
	"strings"

	"github.com/org/autoducks-action/agent/internal/evidence"
	"github.com/org/autoducks-action/internal/markdown"
)

// Answer is what a developer says of its work. It has the form of developer.json.
type Answer struct {
	Outcome         string   `json:"outcome"`
	Title           string   `json:"title"`
	PullTitle       string   `json:"pull_title"`
	Summary         string   `json:"summary"`
	Description     string   `json:"description"`
	OtherRepository string   `json:"other_repository"`
	Meant           string   `json:"meant"`
	Fixed           []int    `json:"fixed"`
	Replies         []Reply  `json:"replies"`
	Labels          []string `json:"labels"`
}

// Reply is what a developer did about one review thread.
type Reply struct {
	Thread int    `json:"thread"`
	Text   string `json:"text"`
}

// followedBy keeps the description of the change itself when a later launch only mends its checks.
func (a Answer) followedBy(later Answer) Answer {
	return Answer{
		Outcome:         later.Outcome,
		Title:           cmp.Or(a.Title, later.Title),
		PullTitle:       cmp.Or(later.PullTitle, a.PullTitle),
		Summary:         markdown.Paragraphs(a.Summary, later.Summary),
		Description:     cmp.Or(a.Description, later.Description),
		OtherRepository: cmp.Or(a.OtherRepository, later.OtherRepository),
		Meant:           cmp.Or(later.Meant, a.Meant),
		Fixed:           append(a.Fixed, later.Fixed...),
		Replies:         append(a.Replies, later.Replies...),
		Labels:          append(a.Labels, later.Labels...),
	}
}

// Attempt is what a developer made of one brief.
type Attempt struct {
	Answer
	Patch       []byte // everything since the session's start; worth keeping even if unfinished
	Interrupted error
	Failing     []evidence.Run
	// LeftOut says what cannot be published, and why. Only a person can finish such an attempt.
	LeftOut *LeftOut
}

// LeftOut is Markdown.
type LeftOut struct {
	Why, Patch  string
	AfterChecks bool // The checks ran with some of it.
}

// NeedsOtherRepository reports whether the developer says that another repository must change first.
func (a Answer) NeedsOtherRepository() bool { return strings.TrimSpace(a.OtherRepository) != "" }

// PullText is what the pull request should say: the account of the change, once, and then the template.
func (a Answer) PullText() string {
	if strings.Contains(a.Description, strings.TrimSpace(a.Summary)) {
		return strings.TrimSpace(a.Description)
	}
	return markdown.Paragraphs(a.Summary, strings.TrimSpace(a.Description))
}

// AsksForPerson takes anything but a plain "done" as a call for help.
func (a Attempt) AsksForPerson() bool { return a.Interrupted == nil && a.Outcome != "done" }

// Finished reports whether the developer is done and the checks pass.
func (a Attempt) Finished() bool {
	return a.Interrupted == nil && !a.AsksForPerson() && len(a.Failing) == 0 && a.LeftOut == nil
}

// TitleOr is the developer's title, if it gave one.
func (a Attempt) TitleOr(fallback string) string { return cmp.Or(strings.TrimSpace(a.Title), fallback) }

// Subject is the first line of the attempt's commit message.
func (a Attempt) Subject(fallback string) string {
	if !a.Finished() {
		return "Unfinished: " + a.TitleOr(fallback)
	}
	return a.TitleOr(fallback)
}
