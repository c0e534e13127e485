package worker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/engine"
	"github.com/org/autoducks-action/agent/proxy"
	"github.com/org/autoducks-action/internal/content/manifest"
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

// installNewDependencies repeats the install steps in a clone for checks, which has only the base's dependencies.
// The steps now run what a worker wrote, so they get a worker's hosts. Where one fails, the checks show whether that matters.
func (ws *workspace) installNewDependencies(ctx context.Context, checkout Checkout) error {
	if !checkout.ForChecks || len(ws.allowedHosts()) == 0 {
		return nil
	}
	changed, err := readStore(ctx, checkout, maxListBytes, "diff-tree", "-r", "-z", "--name-only", checkout.Trusted, checkout.Commit)
	if err != nil || !slices.ContainsFunc(strings.Split(string(changed), "\x00"), func(path string) bool {
		_, parsed := manifest.Knows(path)
		return parsed
	}) {
		return err
	}
	for _, script := range append(slices.Clone(ws.setup.installs), ws.config.Checks.Setup) {
		if err := ws.step(ctx, "Installing the change's dependencies", ws.allowedHosts(), script); err != nil {
			ws.options.Log.Infof("%s", gist(err.Error()))
		}
	}
	return ws.step(ctx, "the clone for checks", nil, resetScript, checkout.Commit)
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
