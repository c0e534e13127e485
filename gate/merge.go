package gate

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// maxRounds is how often one sweep judges a pull request that will not stand still.
const maxRounds = 3

// decision is a verdict with the facts behind it, and what came of it.
type decision struct {
	facts
	verdict verdict
	merged  bool
	again   bool // another round may end differently

	ownExit          string // this sweep took it out of the merge queue
	keepsQueuedLabel bool
}

func (d decision) outcome() outcome {
	if d.merged {
		return merged
	}
	return d.verdict.outcome()
}

func delay(reason string) verdict {
	return verdict{delayed: true, causes: []cause{{gate: pullGate, waits: true, release: byTime, reason: reason}}}
}

func tryAgain(f facts, reason string) decision {
	return decision{facts: f, verdict: delay(reason), again: true}
}

// decide judges, and merges what passes. Every further round starts from fresh facts.
func (s *sweep) decide(ctx context.Context, f facts) (decision, error) {
	for round := 1; ; round++ {
		d, err := s.judgeSettled(f), error(nil)
		if d.outcome() == passed && !s.dryRun {
			d, err = s.land(ctx, f)
		} else if d.outcome() == passed {
			d, err = s.foresee(ctx, d)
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

// foresee is land for a dry run.
func (s *sweep) foresee(ctx context.Context, d decision) (decision, error) {
	if s.line.isTakenFrom(d.facts) {
		return d.delayed(notItsTurn), nil
	}
	behind, err := s.isBehind(ctx, d.facts)
	if behind {
		return d.delayed("It is behind its base, and would be updated in its turn"), err
	}
	return d, err
}

// judgeSettled judges only facts that belong together.
func (s *sweep) judgeSettled(f facts) decision {
	if f.unsettled {
		return tryAgain(f, "It changed while it was being judged")
	}
	return decision{facts: f, verdict: judge(f, s.policy)}
}

// land merges the judged commit and no other. It first looks once more, since other merges may have come between.
func (s *sweep) land(ctx context.Context, f facts) (decision, error) {
	if len(f.duplicates) > 0 { // Once it is merged, no sweep may come back for them.
		return tryAgain(f, "Another sweep was at work on it"), s.deleteDuplicates(ctx, f)
	}
	if s.line.isTakenFrom(f) {
		return s.awaitTurn(ctx, f)
	}
	f, err := s.awaitMergeability(ctx, f)
	d := s.judgeSettled(f)
	if err != nil || d.outcome() != passed {
		return d, err
	}
	if s.usesQueue(f.branch) && (f.Pull.Mergeable != nil || f.queue.Queued) {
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
		return d.delayed("GitHub is still working out whether it can be merged"), nil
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
		now, err := s.lastLook(ctx, f)
		if err != nil || now.unsettled || now.Pull.Mergeable != nil || round == maxRounds {
			return now, err
		}
		if err := s.rest(ctx); err != nil {
			return now, err
		}
	}
}

func (s *sweep) rest(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(s.pause):
		return nil
	}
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
	case now.unsettled || refusal.Status == http.StatusConflict:
		now.unsettled = true
		return s.judgeSettled(now), nil
	case strings.Contains(refusal.Message, "Base branch was modified"):
		return tryAgain(now, "Its base moved during the merge"), nil
	case strings.Contains(refusal.Message, "already in progress"):
		return tryAgain(now, "Another merge of it is under way"), nil
	case refusal.Status == http.StatusMethodNotAllowed || refusal.Status == http.StatusUnprocessableEntity,
		strings.Contains(refusal.Message, "refusing to allow"): // The token may not change workflows.
		return s.refused(ctx, now, refusal.Message)
	default:
		return d, failure
	}
	return d, nil
}

// refused makes a hold of GitHub's refusal. One that we cannot account for gets a second try, in the
// next sweep. After that the hold has a source to watch, so no merge is asked for until something changes.
func (s *sweep) refused(ctx context.Context, f facts, message string) (decision, error) {
	d := s.judgeSettled(f)
	if d.outcome() != passed {
		return d, nil
	}
	refusal := cause{
		gate: pullGate, reason: "GitHub refused the merge",
		remedy: "Remove what GitHub objects to, then write any comment here to have the merge tried again.",
	}
	err := s.read(ctx, &d.facts, fromSettings)
	switch {
	case !d.methods[s.Merge.Method] && strings.Contains(message, "not allowed"):
		refusal.watch, refusal.remedy = fromSettings, "Allow this kind of merge in the repository's settings, or change `merge.method`."
	default:
		refusal = refusal.refusalOf(f)
	}
	d.verdict.causes = refusal.about([]string{message})
	return d, err
}

// refusalOf marks a cause as GitHub's refusal, and gives it a source to watch if the last sweep met one too.
func (c cause) refusalOf(f facts) cause {
	if c.refused = true; f.notice.State.Head == f.Pull.Head.SHA && f.notice.State.Refused {
		c.watch = fromMergeBox
	}
	return c
}
