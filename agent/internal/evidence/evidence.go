// Package evidence finds out what a project's own tests show of a change.
//
// It runs the old tests on the new code, then the new tests on the old code, and then the tests with each hunk undone.
// It starts no model and posts nothing. Start at Gather.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/state"
)

const (
	// A check hangs if it takes hangFactor times as long as on the head, and hangSlack more.
	hangFactor = 4
	hangSlack  = 20 * time.Second
	// timeToReview is kept back for what follows, unless that is more than half of the time that is left.
	timeToReview = 10 * time.Minute
	// timeToProbe is for the hunks, and for the run of the head that they are compared with.
	timeToProbe = 2 * time.Minute
)

var errNoTimeLeft = errors.New("there was no time left within limits.minutes_per_run")

// A Sandbox runs checks where no agent has been.
type Sandbox interface {
	// Tests are the checks but for those that only lint or build.
	Tests(ctx context.Context) ([]config.Check, error)
	// Switch makes the sandbox's files those of the tree.
	Switch(ctx context.Context, tree string) error
	// Run stops a check that has not ended within the limit. 0 leaves the limit to the sandbox.
	Run(ctx context.Context, check config.Check, limit time.Duration) (Run, error)
}

// An Inquiry is where and how a change is tested.
type Inquiry struct {
	Config  config.Config
	Clone   *store.Clone
	Sandbox Sandbox
	Runs    *Runs
	Log     *actions.Log
	// MayMend says that the developer gets a round at a gap that it can mend, so the slow part can wait.
	MayMend bool
}

type gathering struct {
	Inquiry
	trees
	Report
	tests  []config.Check
	onHead []Run
}

// stopped is a run that gave no result. It is a gap in the evidence, and no failure of the command.
type stopped struct{ error }

func (s stopped) Unwrap() error { return s.error }

// Gather tests a change. Whatever the tests do ends up in the report: an error is git's, or the end of ctx.
func Gather(ctx context.Context, in Inquiry, change git.Change) (Report, error) {
	g := gathering{Inquiry: in, Report: Report{Evidence: state.Evidence{Head: change.After}}}
	var err error
	if g.trees, err = in.split(ctx, change); err != nil {
		return Report{}, err
	}
	limited := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadlineCause(ctx, deadline.Add(-min(timeToReview, time.Until(deadline)/2)), errNoTimeLeft)
		defer cancel()
	}
	if err = g.gather(limited, change); errors.As(err, new(stopped)) {
		g.addGap(state.Unfinished, err.Error())
		err = nil
	}
	if tests := g.flakyTests(); len(tests) > 0 {
		g.addGap(state.Flaky, tests...)
	}
	return g.Report, cmp.Or(context.Cause(ctx), err)
}

func (g *gathering) gather(ctx context.Context, change git.Change) error {
	if !g.changeSource {
		if g.onlyProse = !g.changeTests && g.head != g.base; g.head == g.base {
			g.addGap(state.Empty)
		}
		if edited := g.editedTests(change); len(edited) > 0 {
			g.addGap(state.EditsTests, edited...)
		}
		if g.onlyProse || len(g.Gaps) > 0 {
			return nil
		}
	}
	var err error
	if g.tests, err = g.Sandbox.Tests(ctx); err != nil {
		return stopped{err}
	}
	if g.onlyAddsTests = !g.changeSource; len(g.tests) == 0 && g.changeSource {
		g.addGap(state.NoTests)
	}
	for _, step := range []func(context.Context) error{g.runHead, g.runOldTests, g.runNewTests, g.probe} {
		if err := step(ctx); err != nil || g.onlyAddsTests || g.hasGapBut(state.Broken) {
			return err
		}
	}
	return nil
}

// runHead seldom runs anything, since the checks have seen the head unless git alone has made it.
func (g *gathering) runHead(ctx context.Context) error {
	runs, failing, err := g.regressions(ctx, g.head)
	if g.onHead = runs; len(failing) > 0 {
		g.addGap(state.Failing, failing...)
	}
	for _, run := range runs {
		if len(g.Gaps) == 0 {
			g.failEitherWay = append(g.failEitherWay, run.named()...)
		}
	}
	return err
}

// runOldTests shows that nothing that worked is broken, whatever was done to the tests.
func (g *gathering) runOldTests(ctx context.Context) error {
	runs, broken, err := g.regressions(ctx, g.oldTests)
	if broken = append(broken, g.lostTests...); len(broken) > 0 {
		g.addGap(state.Broken, broken...)
	}
	g.OldTests, g.oldTestsPass = runs, err == nil && len(g.Gaps) == 0 && len(g.flakyTests()) == 0
	return err
}

// regressions lists what fails on the tree and not on the base. The tests run again if anything does, since it may be a flake.
func (g *gathering) regressions(ctx context.Context, tree string) (runs []Run, failures []string, err error) {
	for times := 1; times == 1 || times == 2 && len(failures) > 0; times++ {
		if runs, err = g.on(ctx, tree, times); err != nil || !slices.ContainsFunc(runs, func(run Run) bool { return !run.Passed }) {
			return runs, nil, err
		}
		onBase, err := g.on(ctx, g.base, 1)
		if err != nil {
			return nil, nil, err
		}
		tests, unbuilt := g.beyond(runs, onBase)
		failures = tests
		for _, name := range unbuilt {
			failures = append(failures, name+" (does not compile or load)")
		}
	}
	return runs, failures, nil
}

// runNewTests shows that a test fails without the change.
func (g *gathering) runNewTests(ctx context.Context) error {
	// The old code never loads a new file, so the tests inside one can fail only with the rest of the new code around them.
	for _, tree := range []string{g.oldCode, g.newFilesHollow} {
		if tree == g.head || g.showing != "" {
			continue
		}
		runs, err := g.on(ctx, tree, 1)
		if err != nil {
			return err
		}
		if g.failedBefore, g.unbuilt = g.beyond(runs, g.onHead); len(g.failedBefore)+len(g.unbuilt) > 0 {
			g.showing = tree
		}
	}
	if g.showing == "" {
		g.addGap(state.NotShown)
	}
	return nil
}

// probe repeats the runs that the evidence rests on, to catch a flake, and then undoes each hunk until its time is up.
func (g *gathering) probe(ctx context.Context) error {
	if g.MayMend && g.Mendable() {
		return nil
	}
	// With no new test, a flake is the likeliest reason for a failure, so there is no evidence without this repeat.
	if g.unrepeated = g.changeTests && !g.hasTime(ctx); !g.unrepeated {
		if _, err := g.on(ctx, g.showing, 2); err != nil {
			return err
		}
	}
	hunks, err := g.hunks(context.WithoutCancel(ctx))
	probing, cancel := context.WithTimeoutCause(ctx, timeToProbe, errNoTimeLeft)
	defer cancel()
	if err == nil && g.hasTime(probing) { // This also shows that no earlier run has spoilt the sandbox.
		_, err = g.on(probing, g.head, len(g.Runs.Of(g.head, g.tests[0]))+1)
	}
	if err != nil && probing.Err() == nil || len(g.flakyTests()) > 0 {
		return err
	}
	g.untried = len(hunks)
	return g.undoEach(probing, hunks)
}

// hasTime reports whether the tests can be expected to run once more before ctx ends.
func (g *gathering) hasTime(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	for _, run := range g.onHead {
		deadline = deadline.Add(-run.Took)
	}
	return time.Now().Before(deadline)
}

// on returns the latest run of each test on the tree. It runs them only if they have not run there that many times.
func (g *gathering) on(ctx context.Context, tree string, times int) (runs []Run, err error) {
	if slices.ContainsFunc(g.tests, func(test config.Check) bool { return len(g.Runs.Of(tree, test)) < times }) {
		if err := g.run(ctx, tree); err != nil {
			return nil, stopped{fmt.Errorf("%s: %w", g.nameOf(tree), err)}
		}
	}
	for _, test := range g.tests {
		made := g.Runs.Of(tree, test)
		if runs = append(runs, made[len(made)-1]); made[len(made)-1].Stopped != "" {
			return nil, stopped{fmt.Errorf("%s: %s %s", g.nameOf(tree), test.Name, made[len(made)-1].Stopped)}
		}
	}
	return runs, nil
}

// run runs every test in order, since one may need what an earlier one has built.
func (g *gathering) run(ctx context.Context, tree string) error {
	g.Log.Infof("Evidence: %s", g.nameOf(tree))
	if err := g.Sandbox.Switch(ctx, tree); err != nil {
		return err
	}
	for i, test := range g.tests {
		var limit time.Duration
		if g.onHead != nil && (g.onHead[i].Passed || g.onHead[i].namesAll()) { // A run that broke off says nothing of the usual time.
			limit = hangSlack + hangFactor*g.onHead[i].Took
		}
		run, err := g.Sandbox.Run(ctx, test, limit)
		if err != nil {
			return err
		}
		// Where a project demands coverage, either half of a change can fall short without the other. That is no test's failure.
		run.Passed = run.Passed || run.OnlyCoverage && tree != g.head && tree != g.base
		g.Runs.Add(tree, run)
	}
	return nil
}

func (t trees) nameOf(tree string) string {
	switch tree {
	case t.head:
		return "on this commit"
	case t.base:
		return "on the base"
	case t.oldTests:
		return "old tests on the new code"
	case t.oldCode, t.newFilesHollow:
		return "new tests on the old code"
	}
	return "with a hunk undone"
}

// beyond compares two runs of each check. Where it cannot, that is a gap.
func (g *gathering) beyond(runs, others []Run) (tests, unbuilt []string) {
	for i, run := range runs {
		failures, sure := run.Beyond(others[i])
		if !sure {
			g.addGap(state.Incomparable, run.Name)
		}
		ran := without(failures, run.Unbuilt)
		tests, unbuilt = append(tests, ran...), append(unbuilt, without(failures, ran)...)
	}
	return tests, unbuilt
}

// flakyTests also sees the runs of the checks, which may have passed only when they were tried again.
func (g *gathering) flakyTests() (names []string) {
	for _, tree := range []string{g.head, g.oldTests, g.showing} {
		for _, test := range g.tests {
			names = append(names, flaky(g.Runs.Of(tree, test))...)
		}
	}
	return names
}
