// Package issue keeps the command's issue: its authorized text, its progress labels and its tasks.
package issue

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/plan"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// History reads an issue, and its earlier texts.
type History interface {
	Issue(ctx context.Context, number int) (github.Issue, error)
	Revisions(ctx context.Context, number int) ([]github.Revision, error)
}

// Snapshot is the text that was authorized, and what our own verbs have made of it since.
type Snapshot struct{ github.Issue }

// CatchUp takes in what has happened to the issue since the event: its state and labels, and edits that were ours.
// A person's edit is never taken in, since nobody has authorized it.
func (s *Snapshot) CatchUp(ctx context.Context, history History, self state.Self) error {
	now, err := history.Issue(ctx, s.Number)
	if err != nil {
		return err
	}
	s.Open, s.Labels = now.Open, now.Labels
	if now.Body == s.Body || !Sealed(now.Body) {
		return nil
	}
	revisions, err := history.Revisions(ctx, s.Number)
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
func BodyOf(issue github.Issue) (plan.Body, error) {
	_, text := state.Split(issue.Body)
	body, err := plan.Parse(text)
	if err != nil {
		return body, outcome.Refuse("Mend the markers, or comment {revert}.", "%w", err)
	}
	return body, nil
}

// PlanOf is BodyOf, with the waves of the plan, if it has any.
func PlanOf(issue github.Issue) (plan.Body, []plan.Wave, error) {
	body, err := BodyOf(issue)
	if err != nil {
		return body, nil, err
	}
	waves, err := body.Waves()
	if err != nil {
		return body, nil, outcome.Refuse("Mend the plan, or comment {engineer} for a new one.", "%w", err)
	}
	return body, waves, nil
}
