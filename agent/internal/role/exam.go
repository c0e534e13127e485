package role

import (
	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/evidence"
	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/config"
)

// Examine runs the tests of a fix on the code of an attempt. Both are patches to the work's trusted commit.
func (l *Launcher) Examine(w branch.Work, cfg config.Config, fix, attempt []byte) (evidence.Verdict, error) {
	ctx := l.Working
	inquiry := evidence.Inquiry{Config: cfg, Clone: l.Clone, Runs: l.Runs, Log: l.Log}
	fixed, err := l.Clone.Apply(ctx, w.Trusted, fix)
	if err != nil {
		return evidence.Verdict{}, err
	}
	tried, err := l.Clone.Apply(ctx, w.Trusted, attempt)
	if err == nil {
		tried, err = inquiry.WithTestsOf(ctx, w.Trusted, fixed, tried)
	}
	// The fix stands where the base would, so a check of CI is set aside only if it cannot pass on the fix.
	if err == nil {
		w.Base, err = l.Clone.Commit(ctx, store.Change{Parent: w.Trusted, Tree: fixed, Message: "The fix"})
	}
	if err == nil {
		w.Tip, err = l.Clone.Commit(ctx, store.Change{Parent: w.Base, Tree: tried, Message: "The attempt"})
	}
	if err != nil {
		return evidence.Verdict{}, err
	}
	sandbox := &bench{Launcher: l, work: w}
	defer sandbox.close()
	inquiry.Sandbox = sandbox
	return inquiry.Examine(ctx, fixed, tried)
}
