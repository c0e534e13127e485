package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// dropFindings closes what was filed against our pull requests that were closed without a merge. What someone reopened stays open.
func (s *sweep) dropFindings(ctx context.Context, closed []github.Pull) error {
	dropped := where(closed, func(pull github.Pull) bool { return !pull.Merged && s.factsOf(pull).ours.Issue != 0 })
	if len(dropped) == 0 {
		return nil
	}
	oldest := slices.MinFunc(dropped, func(a, b github.Pull) int { return a.CreatedAt.Compare(b.CreatedAt) })
	issues, err := s.github.Issues(ctx, github.IssueFilter{Label: state.FindingLabel, Author: string(s.self), Since: oldest.CreatedAt})
	for _, issue := range issues {
		filed, _, ours := state.FindingMarker.Read(s.self, issue.Author, issue.Body)
		isDropped := slices.ContainsFunc(dropped, func(pull github.Pull) bool { return pull.Number == filed.Pull })
		if ours && isDropped && !issue.Reopened && s.affordable(0) > 0 {
			err = errors.Join(err, s.github.CloseIssue(ctx, issue.Number, github.NotPlanned))
		}
	}
	return err
}
