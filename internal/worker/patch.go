package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/sandbox"
)

const (
	maxPatchBytes = 16 << 20
	diffScript    = `git diff-index --cached --patch --binary --full-index --find-renames "$@"`
)

var errPatchTooLarge = fmt.Errorf("the change is over the limit of %d MB; is a build folder missing from .gitignore?", maxPatchBytes>>20)

// takePatch runs the worker's own git, with the worker's own config, so the result is only as honest as the worker.
// The limit is on new content: a patch that is too long is taken again, without the text of the files that it deletes.
func takePatch(ctx context.Context, ws *workspace) ([]byte, error) {
	patch, err := readPatch(ctx, ws, "{\n"+engine.StageScript+"\n} >&2\n"+diffScript, ws.commit)
	if errors.Is(err, errPatchTooLarge) {
		return readPatch(ctx, ws, diffScript, "--irreversible-delete", ws.commit)
	}
	return patch, err
}

func readPatch(ctx context.Context, ws *workspace, script string, args ...string) ([]byte, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	patch := capped{limit: maxPatchBytes, overflow: func() { giveUp(errPatchTooLarge) }}
	var complaints tail
	exitCode, err := ws.run(ctx, nil, sandbox.Command{
		Args: append([]string{"bash", "-e", "-c", script, "bash"}, args...), Stdout: &patch, Stderr: &complaints,
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	if exitCode != 0 {
		return nil, errors.New("the worker left its clone unreadable:\n" + complaints.text(ws.options.Redactor))
	}
	return patch.kept, nil
}
