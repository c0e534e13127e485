package gate

import (
	"context"
	"slices"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
)

// lookBack is how many commits before a merge are searched for the last pass.
const lookBack = 20

// mergedInto lists the recent merges into a base, newest first.
func (s *sweep) mergedInto(base string) ([]github.Pull, error) {
	closed, err := s.closedPulls()
	return where(closed, func(pull github.Pull) bool { return pull.MergeCommit != "" && pull.Base.Branch == base }), err
}

// readHalt finds out whether the sweep's merges have broken a base. Nothing of that is stored, so a halt ends with its cause.
func (s *sweep) readHalt(ctx context.Context, base string) (rules.Halt, error) {
	merges, err := s.mergedInto(base)
	if err != nil || len(merges) == 0 {
		return rules.Halt{}, err
	}
	line, err := s.readLine(ctx, base, merges)
	if err != nil {
		return rules.Halt{}, err
	}
	halt := rules.FindHalt(line)
	for _, number := range halt.Pulls {
		if events, err := s.github.Events(ctx, number); err != nil || !s.wasMergedBySweep(events) {
			return rules.Halt{}, err
		}
	}
	return halt, nil
}

// readLine lists a base's commits with their CI, oldest first. It is empty if no check of a merge has failed or is running.
func (s *sweep) readLine(ctx context.Context, base string, merges []github.Pull) (line []rules.BaseCommit, err error) {
	commits, err := s.github.Line(ctx, base)
	var depth int
	for i, commit := range commits {
		if commit.MayFail && slices.ContainsFunc(merges, func(pull github.Pull) bool { return pull.MergeCommit == commit.SHA }) {
			depth = min(i+1+lookBack, len(commits))
		}
	}
	if err != nil || depth == 0 {
		return nil, err
	}
	pushes, err := s.github.Pushes(ctx, base, commits[:depth])
	if err != nil {
		return nil, err
	}
	policy := s.CIOn(github.BranchRules{})
	for _, push := range slices.Backward(pushes) {
		said := ci.Facts{Checks: push.Checks, Statuses: push.Statuses, Runs: push.Runs}
		if !push.FailedAt.IsZero() { // The failure may be the action's own.
			if said, err = s.workflows.LearnFailures(ctx, said, policy); err != nil {
				return nil, err
			}
		}
		commit := rules.BaseCommit{URL: push.URL, CI: said.Judge(policy), FailedAt: push.FailedAt}
		if at := slices.IndexFunc(merges, func(pull github.Pull) bool { return slices.Contains(push.Pulls, pull.Number) }); at >= 0 {
			commit.Pull = merges[at].Number
		}
		line = append(line, commit)
	}
	return line, nil
}

// wasMergedBySweep holds if our login merged or enqueued a ready pull request. The label may have been taken off since.
func (s *sweep) wasMergedBySweep(events []github.Event) bool {
	var ready, ours bool
	for _, event := range s.StateRules(s.Self).EventsOf(events, github.Labeled, github.Unlabeled, github.Enqueued, github.Merged) {
		switch {
		case event.Kind == github.Labeled || event.Kind == github.Unlabeled:
			ready = event.Kind == github.Labeled
		case !event.Actor.Is(github.QueueLogin):
			ours = ready && event.Actor.Is(string(s.Self))
		}
	}
	return ours
}
