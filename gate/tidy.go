package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// tidy deletes the action's branch, whose last commit is tip, and closes its issue. The merge is done, so a failure only warns.
// The issue comes last: while it is open, tidyClosedPulls knows that there is work left.
func (s *sweep) tidy(ctx context.Context, f facts, tip string) (unfinished error) {
	if f.ours.Issue == 0 {
		return nil
	}
	if err := s.deleteBranch(ctx, f.Pull, tip); github.IsTemporary(err) {
		s.log.Warnf("#%d is merged, but its branch and its issue are left for the next sweep: %v", f.Pull.Number, err)
		return err
	} else if err != nil {
		s.log.Warnf("#%d is merged, but its branch is left: %v", f.Pull.Number, err)
	}
	err := s.github.CloseIssue(ctx, f.ours.Issue, github.Completed)
	if err != nil {
		s.log.Warnf("#%d is merged, but its issue is left: %v", f.Pull.Number, err)
	}
	return err
}

func (s *sweep) deleteBranch(ctx context.Context, pull github.Pull, tip string) error {
	open, err := s.openPulls()
	if err != nil || tip != pull.Head.SHA || !branchIsUnused(pull, open, s.Bases) {
		return err
	}
	return s.github.DeleteBranch(ctx, pull.Head.Branch)
}

// branchIsUnused spares a branch that another pull request uses: deleting it would close that one.
func branchIsUnused(pull github.Pull, open []github.Pull, bases config.Bases) bool {
	branch := pull.Head.Branch
	return !pull.Fork && !bases.Has(branch) && !slices.ContainsFunc(open, func(other github.Pull) bool {
		return other.Number != pull.Number && (other.Base.Branch == branch || !other.Fork && other.Head.Branch == branch)
	})
}

// tidyClosedPulls tidies up after a pull request that was dropped, and after a sweep that died.
// Merges go one at a time, and this comes before each sweep's first, so only the last can be unfinished.
func (s *sweep) tidyClosedPulls(ctx context.Context) {
	if s.tidied || s.dryRun || s.only != 0 || s.affordable() == 0 {
		return
	}
	s.tidied = true
	closed, err := s.closedPulls()
	merged := where(closed, func(pull github.Pull) bool { return pull.Merged })
	if err = errors.Join(err, s.clearLastHold(ctx, merged), s.clearQueued(ctx, closed), s.tidyLastOfOurs(ctx, merged)); err != nil {
		s.log.Warnf("The last merge may have left its hold, its branch or its issue behind: %v", err)
	}
	if err := s.dropFindings(ctx, closed); err != nil {
		s.log.Warnf("The findings of a closed pull request are left for the next sweep: %v", err)
	}
}

func (s *sweep) clearLastHold(ctx context.Context, merged []github.Pull) error {
	last := slices.IndexFunc(merged, func(pull github.Pull) bool {
		return pull.Labels.Has(s.Merge.HoldLabel) && !pull.Labels.Has(state.QueuedLabel)
	})
	if last < 0 {
		return nil
	}
	return s.settle(ctx, s.examine(ctx, merged[last])).err
}

// clearQueued takes them all, since a merge queue can merge several at once.
func (s *sweep) clearQueued(ctx context.Context, closed []github.Pull) (err error) {
	for _, pull := range closed {
		if pull.Labels.Has(state.QueuedLabel) {
			err = errors.Join(err, s.settle(ctx, s.examine(ctx, pull)).err)
		}
	}
	return err
}

func (s *sweep) tidyLastOfOurs(ctx context.Context, merged []github.Pull) error {
	last := slices.IndexFunc(merged, func(pull github.Pull) bool {
		return pull.Labels.Has(s.Merge.ReadyLabel) && s.factsOf(pull).ours.Issue != 0 && !pull.Labels.Has(state.QueuedLabel)
	})
	if last < 0 {
		return nil
	}
	return s.tidyAfterMerge(ctx, s.factsOf(merged[last]))
}

func (s *sweep) tidyAfterMerge(ctx context.Context, f facts) error {
	if f.ours.Issue == 0 {
		return nil
	}
	issue, err := s.github.Issue(ctx, f.ours.Issue)
	if err != nil {
		return err
	}
	// The description closes the issue too, so a closed one does not show that the branch was deleted.
	tip, err := s.github.BranchTip(ctx, f.Pull.Head.Branch)
	if err != nil || !issue.Open && tip != f.Pull.Head.SHA {
		return err
	}
	if untouched, err := s.untouchedSinceOurMerge(ctx, f); !untouched {
		return err
	}
	if !issue.Open {
		return s.deleteBranch(ctx, f.Pull, tip)
	}
	return s.tidy(ctx, f, tip)
}

// untouchedSinceOurMerge is true when our token merged or enqueued it,
// and nobody has restored the branch or reopened the issue since.
func (s *sweep) untouchedSinceOurMerge(ctx context.Context, f facts) (bool, error) {
	events, err := s.github.Events(ctx, f.Pull.Number)
	merge := slices.IndexFunc(events, func(event github.Event) bool {
		return event.Kind == github.Merged && (event.Actor.Is(string(s.Self)) || f.Pull.Labels.Has(state.QueuedLabel))
	})
	if err != nil || merge < 0 {
		return false, err
	}
	history, err := s.github.Events(ctx, f.ours.Issue)
	return err == nil && !slices.ContainsFunc(slices.Concat(events[merge:], history), func(event github.Event) bool {
		return (event.Kind == github.Reopened || event.Kind == github.BranchRestored) && !event.At.Before(events[merge].At)
	}), err
}

// dropFindings closes what was filed against our pull requests that were closed without a merge. What someone reopened stays open.
func (s *sweep) dropFindings(ctx context.Context, closed []github.Pull) error {
	dropped := where(closed, func(pull github.Pull) bool { return !pull.Merged && s.factsOf(pull).ours.Issue != 0 })
	if len(dropped) == 0 {
		return nil
	}
	oldest := slices.MinFunc(dropped, func(a, b github.Pull) int { return a.CreatedAt.Compare(b.CreatedAt) })
	issues, err := s.github.Issues(ctx, github.IssueFilter{Label: state.FindingLabel, Author: string(s.Self), Since: oldest.CreatedAt})
	for _, issue := range issues {
		filed, _, ours := state.FindingMarker.Read(s.Self, issue.Author, issue.Body)
		isDropped := slices.ContainsFunc(dropped, func(pull github.Pull) bool { return pull.Number == filed.Pull })
		if ours && isDropped && !issue.Reopened && s.affordable() > 0 {
			err = errors.Join(err, s.github.CloseIssue(ctx, issue.Number, github.NotPlanned))
		}
	}
	return err
}
