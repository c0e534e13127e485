package worker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/project"
)

const (
	maxManifestBytes = 4 << 20
	maxListBytes     = 256 << 20
)

// detect reads the base commit in the dispatcher's bare clone, so a repository with nothing to install costs one run of git.
func detect(ctx context.Context, checkout Checkout, versions map[string]string) (project.Plan, error) {
	paths, err := readStore(ctx, checkout, maxListBytes, "ls-tree", "-r", "-z", "--name-only", checkout.Trusted)
	if err != nil {
		return project.Plan{}, fmt.Errorf("list the files of the base branch: %w", err)
	}
	readFile := func(path string) ([]byte, error) {
		return readStore(ctx, checkout, maxManifestBytes, "cat-file", "blob", checkout.Trusted+":"+path)
	}
	return project.Detect(strings.FieldsFunc(string(paths), func(r rune) bool { return r == 0 }), readFile, versions), nil
}

// readStore runs git in the dispatcher's bare clone.
func readStore(ctx context.Context, checkout Checkout, limit int, args ...string) ([]byte, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	output := capped{limit: limit, overflow: func() { giveUp(fmt.Errorf("it is over the limit of %d MB", limit>>20)) }}
	git := exec.CommandContext(ctx, "git", args...)
	git.Env = []string{"GIT_DIR=" + filepath.Dir(checkout.Objects), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	git.Dir, git.Stdout = checkout.Objects, &output
	if err := git.Run(); ctx.Err() == nil {
		return output.kept, err
	}
	return nil, context.Cause(ctx)
}

// fromRoot turns a step into a command for the clone's root.
func fromRoot(step project.Step) config.Check {
	if step.Dir == "." {
		return config.Check{Name: step.Name, Run: step.Run}
	}
	return config.Check{Name: step.Name, Run: "cd './" + strings.ReplaceAll(step.Dir, "'", `'\''`) + "'; " + step.Run}
}
