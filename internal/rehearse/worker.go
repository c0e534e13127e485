package rehearse

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
	"github.com/org/autoducks-action/internal/worker"
)

// scriptedWorkers stands in for the sandbox and the model. Its worker adds one file and finds no fault.
type scriptedWorkers struct {
	file       string
	opened     atomic.Int32
	sawFailure atomic.Bool // a prompt has had the line of CI's log
}

func (w *scriptedWorkers) Open(ctx context.Context, checkout worker.Checkout) (engine.Workspace, error) {
	w.opened.Add(1)
	return (&fakeworker.Workers{Script: w.answer}).Open(ctx, checkout)
}

func (*scriptedWorkers) Summary() worker.Summary { return worker.Summary{} }

func (w *scriptedWorkers) answer(l *fakeworker.Launch) any {
	if strings.Contains(l.Prompt, ciFailure) {
		w.sawFailure.Store(true)
	}
	switch l.Name {
	case "developer":
		l.Add(w.file, "// scripted")
		return fmt.Sprintf(`{"outcome": "done", "title": "Add %s", "summary": "A scripted change."}`, w.file)
	case "architect":
		return `{"kind": "feature", "design": {"problem_statement": "Scripted.", "proposed_solution": "Scripted.",
			"technical_design": "Scripted.", "dependencies": "None.", "constraints": "None.", "out_of_scope": "None."}}`
	case "engineer":
		return `{"tasks": [{"id": "all", "title": "Do it", "summary": "Scripted.", "steps": ["Write it"], "acceptance": ["It is there"]}]}`
	case "reviewer":
		return `{"summary": "A scripted review.", "findings": []}`
	}
	return fmt.Errorf("the rehearsal has no script for the %s", l.Name)
}
