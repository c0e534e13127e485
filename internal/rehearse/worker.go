package rehearse

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/worker"
)

// scriptedWorkshop stands in for the sandbox and the model. Its worker adds one file and finds no fault.
type scriptedWorkshop struct {
	file       string
	opened     atomic.Int32
	sawFailure atomic.Bool // a prompt has had the line of CI's log
}

func (w *scriptedWorkshop) Open(context.Context, worker.Checkout) (engine.Workspace, error) {
	w.opened.Add(1)
	return scriptedWorkspace{w.file, &w.sawFailure}, nil
}

func (*scriptedWorkshop) Tally() worker.Tally { return worker.Tally{} }

type scriptedWorkspace struct {
	file       string
	sawFailure *atomic.Bool
}

func (s scriptedWorkspace) Ask(_ context.Context, job engine.Job) (engine.Answer, error) {
	if strings.Contains(job.Prompt, ciFailure) {
		s.sawFailure.Store(true)
	}
	answer, scripted := map[string]string{
		"developer": fmt.Sprintf(`{"outcome": "done", "title": "Add %s", "summary": "A scripted change."}`, s.file),
		"architect": `{"kind": "feature", "design": {"problem_statement": "Scripted.", "proposed_solution": "Scripted.",
			"technical_design": "Scripted.", "dependencies": "None.", "constraints": "None.", "out_of_scope": "None."}}`,
		"engineer": `{"tasks": [{"id": "all", "title": "Do it", "summary": "Scripted.", "steps": ["Write it"], "acceptance": ["It is there"]}]}`,
		"reviewer": `{"summary": "A scripted review.", "findings": []}`,
	}[job.Name]
	if !scripted {
		return engine.Answer{}, fmt.Errorf("the rehearsal has no script for the %s", job.Name)
	}
	return engine.Answer{Output: []byte(answer), Turns: 1}, nil
}

// Shell runs nothing: without a sandbox there is no safe place for the repository's commands.
func (scriptedWorkspace) Shell(context.Context, string) (string, bool, error) { return "", true, nil }

func (s scriptedWorkspace) Patch(context.Context) ([]byte, error) {
	return fmt.Appendf(nil, "diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n"+
		"--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+// scripted\n", s.file), nil
}

func (scriptedWorkspace) Close() error { return nil }

func (scriptedWorkspace) Setup() engine.Setup { return engine.Setup{} }
