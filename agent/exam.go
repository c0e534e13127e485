package agent

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/evidence"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/worker"
)

// An Exam sets an attempt against the fix that people made. Both are patches to the same commit.
type Exam struct {
	Fix, Attempt []byte
	Tests        []config.Check // if there are none, those that a command would run
}

// A Verdict is what the fix's tests make of the attempt.
type Verdict = evidence.Verdict

// RequestIn is what people wrote in an issue's body, without a design or a plan of the action's.
func RequestIn(body string) (string, error) {
	parts, err := issue.ParseBody(body)
	return parts.Request, err
}

// Examine runs the fix's tests on the attempt's code, at the branch's tip. It starts no agent, and writes nothing to GitHub.
// Its clone, the only one that holds the fix, is gone when it returns.
func Examine(ctx context.Context, options Options, factory *worker.Factory, cfg config.Config, base string, exam Exam) (Verdict, error) {
	ctx, stop := context.WithTimeoutCause(ctx, cfg.StateRules("").RunLimit, errOutOfTime)
	defer stop()
	clone, err := newClone(ctx, options, nil)
	if err != nil {
		return Verdict{}, err
	}
	defer func() { options.Log.WarnOf(clone.Close()) }()
	fetched, err := clone.Fetch(ctx, base)
	if err != nil {
		return Verdict{}, err
	}
	if err := factory.ExpectNoAgent(); err != nil {
		return Verdict{}, err
	}
	tip, alternates := fetched[0].SHA, store.NewAlternateFetcher(clone.Clone)
	alternates.Fetch(ctx, tip, tip, tip) // Later it would ask for the history of a commit that only this clone has.
	launcher := &role.Launcher{
		Sandboxes: factory, Clone: clone.Clone, Alternates: alternates, Working: ctx, NoReview: true,
		Checks: cfg.Checks, Redactor: options.Redactor, Record: new(report.Record), Log: options.Log, Runs: new(evidence.Runs),
	}
	if len(exam.Tests) > 0 {
		launcher.Checks.Commands = exam.Tests
	}
	return launcher.Examine(branch.Work{Branch: base, Trusted: tip}, cfg, exam.Fix, exam.Attempt)
}
