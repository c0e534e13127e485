package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/gate/rules/manifest"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/project"
)

// A Verdict is what the tests of a fix make of an attempt at the same task.
type Verdict struct {
	Tests   []config.Check
	Failing []string // with the attempt, both times, and not with the fix
	Output  string   // the end of what the failing checks printed
}

// WithTestsOf gives the attempt's tree the fix's tests and no others. It gets the fix's manifests and build files too, since those
// say which tests run.
func (in Inquiry) WithTestsOf(ctx context.Context, base, fix, attempt string) (string, error) {
	ofFix, err := in.splitBetween(ctx, base, fix)
	if err != nil {
		return "", err
	}
	// Seen from the fix, the attempt is a change whose old tests are the wanted ones.
	ofAttempt, err := in.splitBetween(ctx, fix, attempt)
	if err != nil {
		return "", err
	}
	differing, err := in.Clone.Files(ctx, fix, ofAttempt.oldTests)
	if err != nil {
		return "", err
	}
	// That misses the data which only the fix's tests name.
	besideSource, err := in.Clone.Files(ctx, base, ofFix.oldCode)
	if err != nil {
		return "", err
	}
	return in.Clone.Without(ctx, ofAttempt.oldTests, slices.DeleteFunc(differing, func(file store.File) bool {
		known, _ := manifest.Knows(file.Path)
		isMixed := content.InlineTestsOf(file.Path) != nil && rules.KindOf(file.Path, in.Config) == rules.Source
		return !known && (isMixed || !slices.Contains(store.Paths(besideSource), file.Path))
	}))
}

func (in Inquiry) splitBetween(ctx context.Context, from, to string) (trees, error) {
	change, err := in.Clone.Between(ctx, from, to)
	if err != nil {
		return trees{}, err
	}
	return in.split(ctx, change)
}

// Examine compares the tests on two trees. It is an error if they cannot tell whether the attempt does as well as the fix.
func (in Inquiry) Examine(ctx context.Context, fix, attempt string) (verdict Verdict, err error) {
	g := gathering{Inquiry: in, trees: trees{base: fix, head: attempt}}
	if g.tests, err = in.Sandbox.Tests(ctx); err != nil {
		return verdict, err
	} else if len(g.tests) == 0 {
		return verdict, errors.New("no test can run in the sandbox")
	}
	verdict.Tests = g.tests
	if _, verdict.Failing, err = g.regressions(ctx, attempt); err != nil {
		if !slices.ContainsFunc(g.tests, func(test config.Check) bool { return g.latest(attempt, test).Stopped != "" }) {
			return verdict, err
		}
		// A test that hangs counts as failing, if it ends with the fix.
		if _, err := g.on(ctx, fix, 1); err != nil {
			return verdict, fmt.Errorf("the tests give no result with the real fix either (%w)", err)
		}
	}
	for _, test := range g.tests {
		if onFix := g.latest(fix, test); !onFix.Passed && !onFix.namesAll() {
			return verdict, fmt.Errorf("%s fails with the real fix too: %s", test.Name, project.Summarize(onFix.Output))
		}
		verdict.Failing = without(verdict.Failing, flaky(in.Runs.Of(attempt, test)))
		last := g.latest(attempt, test)
		if last.Stopped != "" {
			verdict.Failing = append(verdict.Failing, test.Name+" "+last.Stopped)
		}
		if !last.Passed {
			verdict.Output += last.Output + "\n"
		}
	}
	return verdict, nil
}

// latest counts a test that had no need to run as passed.
func (g *gathering) latest(tree string, test config.Check) Run {
	runs := append([]Run{{Passed: true}}, g.Runs.Of(tree, test)...)
	return runs[len(runs)-1]
}
