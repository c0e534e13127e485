package gate

import (
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestTheSweepMergesIntoABaseByPatternAndHaltsIt(t *testing.T) {
	w := newAppWorld(t)
	w.options.Config.Defaults.AllowedBases = []string{"release/*"}
	w.Advance(time.Since(w.Now()))
	releaseCI := func(conclusion string) {
		w.AddWorkflowRun(w.BaseTip("release/2"), fakehub.WorkflowRun{
			Event: "push", Branch: "release/2", Conclusion: conclusion, Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: conclusion}},
		})
	}
	w.PushToBase("release/2", "a.go")
	releaseCI("success")
	w.ci(w.open(fakehub.Pull{Base: "release/2"}, fakehub.Modified(harmless)...), "success")
	w.offerFor(1, w.head(1), w.OpenIssue(fakehub.Issue{Author: "mia", Title: "Round totals"}))
	w.expect(merged)

	releaseCI("failure")
	w.options.Wake = Wake{Branches: []string{"release/2"}}
	w.mustSweep()
	contains(t, w.alarm(1), "CI passed on `release/2` until the sweep merged #1")

	w.options.Wake = Wake{}
	w.ci(w.open(fakehub.Pull{Base: "release/2"}, fakehub.Modified(harmless)...), "success")
	w.mustSweep()
	w.hasMerged(1)
}

func TestNoPatternLetsTheSweepMergeIntoOurWork(t *testing.T) {
	w := newWorld(t)
	w.options.Config.Defaults.AllowedBases = []string{"feature/*"}
	w.ci(w.open(fakehub.Pull{Base: "feature/7-work"}, fakehub.Modified(harmless)...), "success")
	w.expect(skipped)
}

func TestAPatternCostsAnIdleSweepNothing(t *testing.T) {
	w := newWorld(t)
	requests := func() int {
		w.ResetRequests()
		w.mustSweep()
		return len(w.Requests())
	}
	requests() // The first sweep learns what later ones keep.
	without := requests()
	w.options.Config.Defaults.AllowedBases = []string{"release/*"}
	testkit.Equal(t, "requests", requests(), without)
}
