package worker

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/manifest"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/project"
)

// Checkout says what a worker's clone holds.
type Checkout struct {
	Objects   string // the dispatcher's object folder, which the clone reads and cannot write
	Shallow   string // the content of its .git/shallow
	Branch    string
	Commit    string
	Trusted   string // the base branch's commit, the only code that set-up runs on
	ReadOnly  bool
	ForChecks bool // No agent will run in it.
	NoReview  bool // No reviewer follows, so no tree is written for one.
	// Alternates waits for the history and for the submodules of Commit or Trusted. It may be nil.
	Alternates func(commit string) engine.Alternates
}

func (c Checkout) alternatesOf(commit string) engine.Alternates {
	if c.Alternates == nil {
		return engine.Alternates{}
	}
	return c.Alternates(commit)
}

const gitConfig = "[user]\nname = worker\nemail = worker@localhost\n[safe]\ndirectory = *\n[core]\nfsync = none\n[checkout]\nworkers = 0\n"

//go:embed clone.sh
var cloneScript string

// clone fills a worker's sandbox. A ReadOnly clone is writable too, so that tests can run in it, but no patch is taken from it.
func (ws *workspace) clone(ctx context.Context, checkout Checkout) error {
	switch {
	case ws.setupSandbox != nil:
		if err := ws.copyInstalled(ctx); err != nil {
			return err
		}
		if err := ws.cloneAt(ctx, checkout, checkout.Commit); err != nil {
			return err
		}
		return ws.runCloneScript(ctx, "the worker's clone", "ignore_untracked")
	case ws.config.Checks.Setup == "" || checkout.ReadOnly:
		return ws.cloneAt(ctx, checkout, checkout.Commit)
	}
	// checks.setup has the whole public network, so it runs on the base commit and never on what an earlier worker wrote.
	if err := ws.cloneAt(ctx, checkout, checkout.Trusted); err != nil {
		return err
	}
	if err := ws.runChecksSetup(ctx); err != nil {
		return err
	}
	if err := ws.runCloneScript(ctx, "the worker's clone", "reset_to", checkout.Commit); err != nil {
		return err
	}
	return ws.addSubmodules(ctx, checkout.alternatesOf(checkout.Commit).Submodules)
}

func (ws *workspace) copyInstalled(ctx context.Context) error {
	if ws.built != "" {
		return project.CopyBuild(ctx, ws.built, ws)
	}
	return ws.setup.CopyTo(ctx, ws)
}

// stepsToRepeat lists what must run again in a clone for checks, since set-up ran on the base commit.
// The install steps run again if a manifest changed. checks.setup may build from any file, so it runs again after any change.
func (f *Factory) stepsToRepeat(ctx context.Context, checkout Checkout) (steps []config.Check, err error) {
	if !checkout.ForChecks || len(f.setup.Installs) == 0 && f.config.Checks.Setup == "" {
		return nil, nil
	}
	changed, err := checkout.git(ctx, maxListBytes, "diff-tree", "-r", "-z", "--name-only", checkout.Trusted, checkout.Commit)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	if slices.ContainsFunc(strings.Split(string(changed), "\x00"), func(path string) bool {
		_, parsed := manifest.Knows(path)
		return parsed
	}) {
		steps = slices.Clone(f.setup.Installs)
	}
	if f.config.Checks.Setup != "" {
		steps = append(steps, config.Check{Name: "checks.setup", Run: f.config.Checks.Setup})
	}
	return steps, nil
}

// newClone makes a clone and repeats the steps in it. A step that fails may have deleted what it installed for the base commit,
// so newClone then starts again without that step.
func (f *Factory) newClone(ctx context.Context, checkout Checkout, built *build, steps []config.Check) (*workspace, error) {
	ws, err := f.spareOrNewWorkspace(ctx, checkout)
	if err != nil {
		return nil, err
	}
	ws.use(built)
	if err := ws.clone(ctx, checkout); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	for i, step := range steps {
		output, passed, err := ws.Shell(ctx, step.Run) // The step now runs a worker's code, so it gets only a worker's hosts.
		if err == nil && passed {
			continue
		}
		if err := errors.Join(err, ws.Close()); err != nil {
			return nil, err
		}
		if ws, err = f.newClone(ctx, checkout, built, slices.Concat(steps[:i], steps[i+1:])); err == nil {
			const note = "The step %q failed when it was repeated on the change, so the checks had what it made of the base commit: %s"
			ws.notes = append(ws.notes, fmt.Sprintf(note, step.Name, project.Summarize(output)))
		}
		return ws, err
	}
	if len(steps) == 0 {
		return ws, nil
	}
	if err := ws.runCloneScript(ctx, "the clone for checks", "reset_to", checkout.Commit); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	return ws, nil
}

func (ws *workspace) cloneAt(ctx context.Context, checkout Checkout, commit string) error {
	err := ws.runCloneScript(ctx, "the worker's clone", "check_out", checkout.Branch, checkout.Objects, checkout.Shallow, commit)
	if err != nil {
		return err
	}
	alternates := checkout.alternatesOf(commit)
	if alternates.History != "" {
		if err := ws.runCloneScript(ctx, "the clone's history", "add_history", alternates.History); err != nil {
			return err
		}
	}
	return ws.addSubmodules(ctx, alternates.Submodules)
}

func (ws *workspace) addSubmodules(ctx context.Context, submodules []engine.Submodule) error {
	if len(submodules) == 0 {
		return nil
	}
	args := []string{"add_submodules"}
	for _, submodule := range submodules {
		args = append(args, submodule.Path, submodule.Commit, submodule.Repository)
	}
	return ws.runCloneScript(ctx, "the clone's submodules", args...)
}

// runCloneScript calls a function of clone.sh.
func (ws *workspace) runCloneScript(ctx context.Context, what string, args ...string) error {
	output, passed, err := ws.Offline(ctx, nil, nil, cloneScript, args...)
	if err == nil && !passed {
		return fmt.Errorf("%s failed:\n%s", what, output)
	}
	return err
}
