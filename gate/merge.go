package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
)

// maxRounds is how often one sweep judges a pull request that will not stand still.
const maxRounds = 3

// decision is a verdict with the facts behind it, and what came of it.
type decision struct {
	facts
	verdict verdict
	merged  bool
	again   bool // another round may end differently
}

func (d decision) outcome() outcome {
	if d.merged {
		return merged
	}
	return d.verdict.outcome()
}

func delay(reason string) verdict {
	return verdict{causes: []cause{{gate: pullGate, waits: true, release: byTime, reason: reason}}}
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
		}
		if err != nil || !d.again || round == maxRounds {
			return d, err
		}
		if err := s.rest(ctx); err != nil {
			return d, err
		}
		if f, err = s.gather(ctx, d.pull); err != nil {
			return d, err
		}
	}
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
	f, err := s.awaitMergeability(ctx, f)
	d := s.judgeSettled(f)
	if err != nil || d.outcome() != passed {
		return d, err
	}
	if f.pull.Mergeable == nil {
		d.verdict = delay("GitHub is still working out whether it can be merged")
		return d, nil
	}
	if err := s.github.Merge(ctx, f.pull.Number, mergeOf(f, s.Merge.Method)); err != nil {
		return s.afterFailedMerge(ctx, d, err)
	}
	d.merged = true
	return d, nil
}

// awaitMergeability gives GitHub a moment: each merge makes it work out the other pull requests anew.
func (s *sweep) awaitMergeability(ctx context.Context, f facts) (facts, error) {
	for round := 1; ; round++ {
		now, err := s.reread(ctx, f)
		if err != nil || now.unsettled || now.pull.Mergeable != nil || round == maxRounds {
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
	refusal, answered := errors.AsType[*hub.Error](failure)
	switch {
	case now.pull.Merged && now.pull.Head.SHA == d.pull.Head.SHA:
		d.merged = true
	case !answered || refusal.RateLimited:
		return d, failure
	case now.unsettled || refusal.Status == http.StatusConflict:
		now.unsettled = true
		return s.judgeSettled(now), nil
	case strings.Contains(refusal.Message, "Base branch was modified"):
		return tryAgain(now, "Its base moved during the merge"), nil
	case refusal.Status == http.StatusMethodNotAllowed || refusal.Status == http.StatusUnprocessableEntity:
		d.verdict.causes = cause{
			gate: pullGate, reason: "GitHub refused the merge",
			remedy: "Check the rules of the base branch, and that the repository allows `merge.method`.",
		}.about([]string{refusal.Message})
	default:
		return d, failure
	}
	return d, nil
}

// mergeOf always gives a title and a message. GitHub's own would quote the body or the branch's
// commits, where a model's words could close issues or skip CI.
func mergeOf(f facts, method string) hub.Merge {
	title := markdown.Plain(strings.Join(strings.Fields(f.pull.Title), " "))
	message := fmt.Sprintf("Passed the merge gates at %s.", f.pull.Head.SHA)
	if f.ours.Issue != 0 {
		message += fmt.Sprintf("\n\nRefs #%d", f.ours.Issue)
	}
	return hub.Merge{Head: f.pull.Head.SHA, Method: method, Title: fmt.Sprintf("%s (#%d)", title, f.pull.Number), Message: message}
}
