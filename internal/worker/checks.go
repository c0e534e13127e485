package worker

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/sandbox"
)

const maxCheckBytes = 64 << 20

// ErrFlood ends a check that prints more than can be read.
var ErrFlood = fmt.Errorf("printed over %d MB, and was stopped", maxCheckBytes>>20)

// Check is Shell with all of the output, in which a runner names each test that fails.
func (ws *workspace) Check(ctx context.Context, script string) (string, bool, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	output := capped{limit: maxCheckBytes, overflow: func() { giveUp(ErrFlood) }}
	_, passed, err := ws.bash(ctx, network{hosts: ws.allowedHosts()}, sandbox.Command{Stdout: &output}, "exec 2>&1; "+script, nil)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		output.kept = output.kept[max(len(output.kept)-4*tailBytes, 0):]
	}
	return strings.ToValidUTF8(ws.options.Redactor.String(string(output.kept)), ""), passed && err == nil, err
}
