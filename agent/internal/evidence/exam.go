package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/agent/internal/store"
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
func (in Inquiry) WithTestsOf(ctx context.Context, fix, attempt string) (string, error) {
	change, err := in.Clone.Between(ctx, fix, attempt)
	if err != nil {
		return "", err
	}
	parts, err := in.split(ctx, change)
	if err != nil {
		return "", err
	}
	differing, err := in.Clone.Files(ctx, fix, parts.oldTests)
	if err != nil {
		return "", err
	}
	return in.Clone.Without(ctx, parts.oldTests, slices.DeleteFunc(differing, func(file store.File) bool {
		known, _ := manifest.Knows(file.Path)
		return !known
	}))
}

// Examine compares the tests on two trees. It is an error if they cannot tell whether the attempt does as well as the fix.
func (in Inquiry) Examine(ctx context.Context, fix, attempt string) (verdict Verdict, err error) {
	g := gathering{Inquiry: in, trees: trees{base: fix, head: attempt}}
	if g.tests, err = in.Sandbox.Tests(ctx); err != nil {
		return verdict, err
	} else if len(g.tests) == 0 {
		return verdict, errors.New("no test can run in the sandbox")
	}
	_, verdict.Failing, err = g.regressions(ctx, attempt)
	verdict.Tests = g.tests
	for _, test := range g.tests {
		onFix, runs := in.Runs.Of(fix, test), in.Runs.Of(attempt, test)
		if len(onFix) > 0 && !onFix[0].Passed && !onFix[0].namesAll() {
			why := cmp.Or(onFix[0].Stopped, project.Summarize(onFix[0].Output))
			return verdict, fmt.Errorf("%s fails with the real fix too: %s", test.Name, why)
		}
		if verdict.Failing = without(verdict.Failing, flaky(slices.Clone(runs))); len(runs) == 0 || runs[len(runs)-1].Passed {
			continue
		}
		last := runs[len(runs)-1]
		if verdict.Output += last.Output + "\n"; last.Stopped != "" && ctx.Err() == nil {
			verdict.Failing, err = append(verdict.Failing, test.Name+" "+last.Stopped), nil
		}
	}
	return verdict, err
}
