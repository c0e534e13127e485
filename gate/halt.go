package gate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
)

// commitsAtOnce keeps a query for their checks small, since GitHub ends one after ten seconds.
const commitsAtOnce = 5

// mergedInto lists the recent merges into a base, newest first.
func (s *sweep) mergedInto(base string) ([]github.Pull, error) {
	closed, err := s.closedPulls()
	return where(closed, func(pull github.Pull) bool { return pull.MergeCommit != "" && pull.Base.Branch == base }), err
}

// readHalt finds out whether a merge by the sweep has broken a base. Nothing of that is stored, so a halt ends with its cause.
func (s *sweep) readHalt(ctx context.Context, base string) (rules.Halt, error) {
	merges, err := s.mergedInto(base)
	if closed, _ := s.closedPulls(); err != nil || len(merges) == 0 && len(closed) < github.RecentPulls {
		return rules.Halt{}, err
	}
	halt, err := s.findHalt(ctx, base, merges)
	if failure, is := errors.AsType[*github.Error](err); !is || failure.RateLimited || ctx.Err() != nil {
		return halt, err
	}
	s.log.Warnf("Each merge into %s needs an approval for now: %v", base, err)
	halt = rules.Halt{Unread: err.Error(), Temporary: github.IsTemporary(err)}
	if len(merges) > 0 {
		halt.At = merges[0].MergedAt
	}
	return halt, nil
}

// findHalt tries each recent merge that may have failed, newest first. While the base stays red, older merges count too.
func (s *sweep) findHalt(ctx context.Context, base string, merges []github.Pull) (rules.Halt, error) {
	commits, err := s.github.Line(ctx, base)
	line, read := make(rules.Line, len(commits)), map[int]github.Push{}
	for i := range line {
		line[i] = sync.OnceValue(func() (commit rules.BaseCommit) {
			if _, known := read[i]; !known && err == nil {
				var pushes []github.Push
				pushes, err = s.github.Pushes(ctx, base, commits[i:min(i+commitsAtOnce, len(commits))])
				for n, push := range pushes {
					read[i+n] = push
				}
			}
			if err == nil {
				commit, err = s.judgePush(ctx, read[i])
			}
			return commit
		})
	}
	stillRed := true
	for i, commit := range commits {
		isRecent := slices.ContainsFunc(merges, func(pull github.Pull) bool { return pull.MergeCommit == commit.SHA })
		stillRed = stillRed && commit.MayFail
		if suspect := isRecent && commit.MayFail || stillRed && commit.Failed; !suspect {
			continue
		}
		if halt := line.HaltAt(i); halt.Pull != 0 && err == nil {
			if events, err := s.github.Events(ctx, halt.Pull); err != nil || s.wasMergedBySweep(events) {
				return halt, err
			}
		}
	}
	return rules.Halt{}, err
}

func (s *sweep) judgePush(ctx context.Context, push github.Push) (_ rules.BaseCommit, err error) {
	said, policy := ci.Facts{Checks: push.Checks, Statuses: push.Statuses, Runs: push.Runs}, s.CIOn(github.BranchRules{})
	if len(push.FailedAt) > 0 { // The failure may be the action's own.
		said, err = s.workflows.LearnFailures(ctx, said, policy)
	}
	return rules.BaseCommit{Push: push, CI: said.Judge(policy)}, err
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
