// Package issue keeps the command's issue: its authorized text, the design and the plan in its body, its progress labels and its tasks.
package issue

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// GitHub is what this package asks of the repository.
type GitHub interface {
	History
	Issues(ctx context.Context, filter github.IssueFilter) ([]github.Issue, error)
	Events(ctx context.Context, number int) ([]github.Event, error)
	CreateIssue(ctx context.Context, title, body string, labels ...string) (github.Issue, error)
	EditIssue(ctx context.Context, number int, title, body string) error
	SetBody(ctx context.Context, number int, body string) error
	CloseIssue(ctx context.Context, number int, reason github.CloseReason) error
	SubIssueIDs(ctx context.Context, number int) ([]int64, error)
	AddSubIssue(ctx context.Context, parent int, id int64) error
	AddLabels(ctx context.Context, number int, labels ...string) error
	RemoveLabel(ctx context.Context, number int, label string) error
}

// History reads an issue, and its earlier texts.
type History interface {
	Issue(ctx context.Context, number int) (github.Issue, error)
	Revisions(ctx context.Context, number int) ([]github.Revision, error)
}

// Snapshot is the text that was authorized, and what our own verbs have made of it since.
type Snapshot struct{ github.Issue }

// CatchUp takes in what has happened to the issue since the event: its state and labels, and edits that were ours.
// A person's edit is never taken in, since nobody has authorized it.
func (s *Snapshot) CatchUp(ctx context.Context, api History, self state.Self) error {
	now, err := api.Issue(ctx, s.Number)
	if err != nil {
		return err
	}
	s.Open, s.Labels = now.Open, now.Labels
	if now.Body == s.Body || !Sealed(now.Body) {
		return nil
	}
	revisions, err := api.Revisions(ctx, s.Number)
	if onlyWeEditedSince(s.Body, revisions, self) {
		s.Body = revisions[0].Body
	}
	return err
}

func onlyWeEditedSince(body string, newestFirst []github.Revision, self state.Self) bool {
	for _, revision := range newestFirst {
		if !revision.Deleted && revision.Body == body {
			return true
		}
		if !revision.Editor.Is(string(self)) || !Sealed(revision.Body) {
			return false
		}
	}
	return false
}

// Sealed reports whether a body is as one of our verbs would have left it.
func Sealed(body string) bool {
	_, text := state.Split(body)
	return state.Sealed(text)
}

// BodyOf takes an issue's body apart.
func BodyOf(issue github.Issue) (Body, error) {
	_, text := state.Split(issue.Body)
	body, err := ParseBody(text)
	if err != nil {
		return body, report.Refuse("Mend the markers, or comment {revert}.", "%w", err)
	}
	return body, nil
}

// PlanOf is BodyOf, with the waves of the plan, if it has any.
func PlanOf(issue github.Issue) (Body, []Wave, error) {
	body, err := BodyOf(issue)
	if err != nil {
		return body, nil, err
	}
	waves, err := body.Waves()
	if err != nil {
		return body, nil, report.Refuse("Mend the plan, or comment {engineer} for a new one.", "%w", err)
	}
	return body, waves, nil
}
