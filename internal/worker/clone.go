package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/manifest"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/proxy"
)

// Checkout says what a worker's clone holds.
type Checkout struct {
	Objects   string // the dispatcher's object folder, which the clone reads and cannot write
	Shallow   string // the commits there that lack their parents
	Branch    string
	Commit    string
	Trusted   string // the base branch's commit, the only code that set-up runs on
	ReadOnly  bool
	ForChecks bool // No agent will run in it.
	Last      bool // No reviewer follows, so no tree is written for one.
	// Loan gives the history, and the submodules of Commit or Trusted. It may be nil.
	Loan func(commit string) engine.Loan
}

// The clone has no remote and no credential. Git runs in it under the worker's uid, and never otherwise.
const (
	gitConfig = "[user]\nname = worker\nemail = worker@localhost\n[safe]\ndirectory = *\n[core]\nfsync = none\n[checkout]\nworkers = 0\n"

	initScript = `git init --quiet --template=
git symbolic-ref HEAD "refs/heads/$1"
mkdir -p .git/info
printf '%s\n' "$2" > .git/objects/info/alternates
[ -z "$3" ] || printf '%s' "$3" > .git/shallow
if [ -d "$2/../lfs" ]; then # git-lfs borrows content as git borrows objects.
  git config filter.lfs.process 'git-lfs filter-process'
  git config lfs.skipDownloadErrors true
fi
`
	// In a spare tree this writes only the files that differ.
	cloneScript = initScript + `git reset --quiet --hard "$4"`

	// What the set-up left behind is no part of the change, whatever becomes of .gitignore.
	ignoreScript = `git ls-files -z --others --directory --no-empty-directory |
  sed -z 's/[][*?\\ ]/\\&/g; s/[\n\r]/?/g; s,^,/,' | tr '\0' '\n' >> .git/info/exclude`

	// resetScript undoes a set-up's edits to tracked files.
	resetScript = `git reset --quiet --hard "$1"; ` + ignoreScript
)

// clone fills a worker's box. An advisor's clone is writable too, so that it can run the tests: no patch is taken from it.
func (ws *workspace) clone(ctx context.Context, checkout Checkout) error {
	switch {
	case ws.setup.ws != nil:
		if err := ws.setup.copyTo(ctx, ws); err != nil {
			return err
		}
		if err := ws.cloneAt(ctx, checkout, checkout.Commit); err != nil {
			return err
		}
		return ws.step(ctx, "the worker's clone", nil, ignoreScript)
	case ws.config.Checks.Setup == "" || checkout.ReadOnly:
		return ws.cloneAt(ctx, checkout, checkout.Commit)
	}
	// The set-up has the whole network, so it must not run what an earlier worker wrote.
	if err := ws.cloneAt(ctx, checkout, checkout.Trusted); err != nil {
		return err
	}
	if err := ws.runOwnSetup(ctx); err != nil {
		return err
	}
	if err := ws.step(ctx, "the worker's clone", nil, resetScript, checkout.Commit); err != nil {
		return err
	}
	return borrowSubmodules(ctx, ws, checkout, checkout.Commit)
}

// stepsToRepeat are what a clone for checks runs again, since all that set-up made is of the base commit.
// checks.setup may build from any file.
func (w *Workshop) stepsToRepeat(ctx context.Context, checkout Checkout) (steps []config.Check, err error) {
	if !checkout.ForChecks || len(w.setup.installs) == 0 && w.config.Checks.Setup == "" {
		return nil, nil
	}
	changed, err := readStore(ctx, checkout, maxListBytes, "diff-tree", "-r", "-z", "--name-only", checkout.Trusted, checkout.Commit)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	if slices.ContainsFunc(strings.Split(string(changed), "\x00"), func(path string) bool {
		_, parsed := manifest.Knows(path)
		return parsed
	}) {
		steps = slices.Clone(w.setup.installs)
	}
	if w.config.Checks.Setup != "" {
		steps = append(steps, config.Check{Name: "checks.setup", Run: w.config.Checks.Setup})
	}
	return steps, nil
}

// newClone starts anew without a repeated step that fails, since that may have deleted what it installed for the base.
func (w *Workshop) newClone(ctx context.Context, checkout Checkout, steps []config.Check) (*workspace, error) {
	ws, err := w.spare.take(ctx, w, checkout)
	if err != nil {
		return nil, err
	}
	if err := ws.clone(ctx, checkout); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	for i, step := range steps {
		output, passed, err := ws.Shell(ctx, step.Run) // It now runs what a worker wrote, so it gets only a worker's hosts.
		if err == nil && passed {
			continue
		}
		if err := errors.Join(err, ws.Close()); err != nil {
			return nil, err
		}
		if ws, err = w.newClone(ctx, checkout, slices.Concat(steps[:i], steps[i+1:])); err == nil {
			const note = "The step %q failed when it was repeated on the change, so the checks had what it made of the base commit: %s"
			ws.notes = append(ws.notes, fmt.Sprintf(note, step.Name, gist(output)))
		}
		return ws, err
	}
	if len(steps) == 0 {
		return ws, nil
	}
	if err := ws.step(ctx, "the clone for checks", nil, resetScript, checkout.Commit); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	return ws, nil
}

func (ws *workspace) cloneAt(ctx context.Context, checkout Checkout, commit string) error {
	if err := ws.step(ctx, "the worker's clone", nil, cloneScript, checkout.Branch, checkout.Objects, checkout.Shallow, commit); err != nil {
		return err
	}
	return borrow(ctx, ws, checkout, commit)
}

func (ws *workspace) runOwnSetup(ctx context.Context) error {
	if ws.config.Checks.Setup == "" {
		return nil
	}
	ws.options.Log.Infof("Running checks.setup")
	ws.learning = true
	defer func() { ws.learning = false }()
	return ws.step(ctx, "checks.setup", ws.setUpHosts(), ws.config.Checks.Setup)
}

func (ws *workspace) step(ctx context.Context, name string, hosts proxy.Hosts, script string, args ...string) error {
	output, passed, err := ws.shell(ctx, hosts, script, args...)
	if err == nil && !passed {
		return fmt.Errorf("%s failed:\n%s", name, output)
	}
	return err
}
