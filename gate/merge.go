package gate

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/clock"
	"github.com/org/autoducks-action/internal/github"
)

// maxRounds is how often one sweep judges a pull request that keeps changing.
const maxRounds = 3

const mergeabilityUnknown = "GitHub is still working out whether it can be merged"

// The outcomes that a sweep adds to those of a verdict.
const (
	merged rules.Outcome = "merged"
	failed rules.Outcome = "error"
)

// A decision is a verdict with the facts behind it, and what came of it.
type decision struct {
	facts
	verdict    rules.Verdict
	merged     bool
	postponed  bool // the sweep has put the merge off, so the verdict has that one cause and no gate's answer
	again      bool // another round may end differently
	awaitsTurn bool // it passed the gates, and another pull request goes first

	refused          bool   // GitHub refused to merge, enqueue or update it, for a reason that the sweep cannot check
	retryWhenChanged source // the refusal will be repeated until this changes; empty if the next sweep should try again

	ownExit          string // the id of the event by which this sweep took it out of the merge queue
	keepsQueuedLabel bool
}

func (d decision) outcome() rules.Outcome {
	if d.merged {
		return merged
	}
	return d.verdict.Outcome()
}

func (d decision) delayed(reason string) decision {
	d.postponed = true
	d.verdict.Skip, d.verdict.Asked, d.verdict.Released = "", nil, nil
	d.verdict.Causes = []rules.Cause{{Gate: rules.PullGate, Waits: true, Release: rules.ByTime, Reason: reason}}
	return d
}

func (s *sweep) tryAgain(f facts, reason string) decision {
	d := s.judge(f).delayed(reason)
	d.again = true
	return d
}

// decide judges, and merges what passes. Every further round starts from fresh facts.
func (s *sweep) decide(ctx context.Context, f facts) (decision, error) {
	for round := 1; ; round++ {
		d, err := s.judge(f), error(nil)
		if d.outcome() == rules.Passed && !s.dryRun {
			d, err = s.land(ctx, f)
		} else if d.outcome() == rules.Passed {
			d, err = s.dryLand(ctx, d)
		}
		if err != nil || !d.again || round == maxRounds {
			return d, err
		}
		if err := s.rest(ctx); err != nil {
			return d, err
		}
		if f, err = s.gather(ctx, s.factsOf(d.Pull)); err != nil {
			return d, err
		}
	}
}

// dryLand is land for a dry run.
func (s *sweep) dryLand(ctx context.Context, d decision) (decision, error) {
	if s.line.isTakenFrom(d.facts) {
		return d.delayed(notItsTurn), nil
	}
	behind, err := s.isBehind(ctx, d.facts)
	if behind {
		return d.delayed("It is behind its base, and would be updated in its turn"), err
	}
	return d, err
}

// judge asks the rules. It puts off a pull request whose facts may not belong together.
func (s *sweep) judge(f facts) decision {
	d := decision{facts: f, verdict: rules.Judge(f.Facts, s.Policy, s.now())}
	if f.stale {
		d = d.delayed("It changed while it was being judged")
		d.again = true
	}
	return d
}

// land merges the judged commit and no other. It first judges once more, since other merges may have come between.
func (s *sweep) land(ctx context.Context, f facts) (decision, error) {
	if len(f.overview.Extra) > 0 { // After the merge, no sweep would come back to delete them.
		return s.tryAgain(f, "Another job was at work on it"), s.deleteExtraOverviews(ctx, f)
	}
	if s.line.isTakenFrom(f) {
		return s.awaitTurn(ctx, f)
	}
	s.tidyClosedPulls(ctx)
	f, err := s.awaitMergeability(ctx, f)
	d := s.judge(f)
	if err != nil || d.outcome() != rules.Passed {
		return d, err
	}
	if s.UsesQueue(f.Branch) && (f.Pull.Mergeable != nil || f.Queue.Queued) {
		return s.enqueue(ctx, d)
	}
	commits, err := s.commitsToCredit(ctx, f)
	if err != nil {
		return d, err
	}
	switch behind, err := s.isBehind(ctx, f); { // It is asked last, since the merge cannot be bound to the base's tip.
	case err != nil:
		return d, err
	case behind:
		return s.update(ctx, d)
	case f.Pull.Mergeable == nil:
		return d.delayed(mergeabilityUnknown), nil
	}
	if err := s.github.Merge(ctx, f.Pull.Number, mergeOf(d, s.Merge.Method, commits)); err != nil {
		return s.afterFailedMerge(ctx, d, err)
	}
	d.merged = true
	return d, nil
}

// awaitMergeability gives GitHub a moment: each merge makes it work out the other pull requests anew.
func (s *sweep) awaitMergeability(ctx context.Context, f facts) (facts, error) {
	for round := 1; ; round++ {
		now, err := s.rereadWithIssue(ctx, f)
		if err != nil || now.stale || now.Pull.Mergeable != nil || round == maxRounds {
			return now, err
		}
		if err := s.rest(ctx); err != nil {
			return now, err
		}
	}
}

func (s *sweep) rest(ctx context.Context) error {
	if !clock.Sleep(ctx, s.pause) {
		return context.Cause(ctx)
	}
	return nil
}

// afterFailedMerge asks what became of the pull request: the reply may be all that was lost.
func (s *sweep) afterFailedMerge(ctx context.Context, d decision, failure error) (decision, error) {
	now, err := s.reread(ctx, d.facts)
	if err != nil {
		return d, errors.Join(failure, err)
	}
	refusal, answered := errors.AsType[*github.Error](failure)
	switch {
	case now.Pull.Merged && now.Pull.Head.SHA == d.Pull.Head.SHA:
		d.merged = true
	case !answered || refusal.RateLimited:
		return d, failure
	case now.stale || refusal.Status == http.StatusConflict:
		now.stale = true
		return s.judge(now), nil
	case strings.Contains(refusal.Message, "Base branch was modified"):
		return s.tryAgain(now, "Its base moved during the merge"), nil
	case strings.Contains(refusal.Message, "already in progress"):
		return s.tryAgain(now, "Another merge of it is under way"), nil
	case refusal.Status == http.StatusMethodNotAllowed || refusal.Status == http.StatusUnprocessableEntity,
		strings.Contains(refusal.Message, "refusing to allow"): // The token may not change workflows.
		return s.mergeRefused(ctx, now, refusal.Message)
	default:
		return d, failure
	}
	return d, nil
}

// mergeRefused turns GitHub's refusal into a hold.
func (s *sweep) mergeRefused(ctx context.Context, f facts, message string) (decision, error) {
	d := s.judge(f)
	if d.outcome() != rules.Passed {
		return d, nil
	}
	const reason = "GitHub refused the merge"
	err := s.read(ctx, &d.facts, fromSettings)
	if !d.methods[s.Merge.Method] && strings.Contains(message, "not allowed") {
		d = d.heldByRefusal(reason, message, "Allow this kind of merge in the repository's settings, or change `merge.method`.")
		d.refused, d.retryWhenChanged = false, fromSettings
		return d, err
	}
	return d.heldByRefusal(reason, message, "Remove what GitHub objects to, then write any comment here to have the merge tried again."), err
}

// heldByRefusal leaves a first refusal to be tried again in the next sweep. A second one stands until something changes.
func (d decision) heldByRefusal(reason, message, remedy string) decision {
	d.refused = true
	if d.Hold.State.Head == d.Pull.Head.SHA && d.Hold.State.Refused {
		d.retryWhenChanged = fromMergeBox
	}
	d.verdict.Causes = []rules.Cause{{Gate: rules.PullGate, Reason: reason, Items: []string{message}, Remedy: remedy}}
	return d
}
