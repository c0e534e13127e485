package steptest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/org/autoducks-action/internal/testkit/fakeworker"
	"github.com/org/autoducks-action/internal/worker"
)

// StageAll is a quick stand-in for engine.StageScript, for workers that leave nothing behind to tidy.
const StageAll = `git add --all && git diff-index --cached -p --binary --full-index -M -D "$1"`

// UseClones gives each worker a real clone, in which its scripts and the repository's checks run without a sandbox.
// stage is the script that prints a worker's edits as a patch.
func (w *World) UseClones(stage string) {
	w.Workers.Clone = func(checkout worker.Checkout) fakeworker.Clone {
		return &clone{Checkout: checkout, dir: w.T.TempDir(), stage: stage}
	}
}

type clone struct {
	worker.Checkout
	dir, stage string
	checkedOut bool
}

// checkOut waits for the first command, since most workers that only advise never run one.
func (c *clone) checkOut(ctx context.Context) error {
	if c.checkedOut {
		return nil
	}
	c.checkedOut = true
	for name, content := range map[string]string{
		"HEAD": "ref: refs/heads/" + c.Branch, "refs/heads/" + c.Branch: c.Commit, "objects/info/alternates": c.Objects, "shallow": c.Shallow,
	} {
		file := filepath.Join(c.dir, ".git", name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
	}
	if output, err := c.run(context.WithoutCancel(ctx), "git", "reset", "--quiet", "--hard"); err != nil {
		return fmt.Errorf("check out %s: %s: %w", c.Commit, output, err)
	}
	return nil
}

func (c *clone) run(ctx context.Context, name string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GIT_CONFIG_NOSYSTEM=1"}
	if caches, err := os.UserCacheDir(); err == nil { // A check in Go would take long without the machine's build cache.
		command.Env = append(command.Env, "GOCACHE="+cmp.Or(os.Getenv("GOCACHE"), filepath.Join(caches, "go-build")))
	}
	return command.CombinedOutput()
}

func (c *clone) Shell(ctx context.Context, script string) (string, bool, error) {
	if err := c.checkOut(ctx); err != nil {
		return "", false, err
	}
	output, err := c.run(ctx, "bash", "-ec", script)
	return string(output), err == nil, context.Cause(ctx)
}

func (c *clone) Patch(ctx context.Context) ([]byte, error) {
	if output, passed, err := c.Shell(ctx, "set -- "+c.Commit+"; exec >.git/patch\n"+c.stage); !passed {
		return nil, errors.Join(errors.New("stage: "+output), err)
	}
	return os.ReadFile(filepath.Join(c.dir, ".git/patch"))
}
