package faults

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/worker"
)

const (
	designText  = "A design with feathers"
	taskText    = "A task with feathers"
	findingText = "The quack is too loud"
)

// A crew is workers that follow a script. Each developer adds a file of its own; the reviewer always finds a fault.
type crew struct {
	mends     bool              // the developer fixes that fault, with another file
	meanwhile func(role string) // runs while a worker does

	lock     sync.Mutex
	benches  int
	answers  int
	reviewed []string // commits
	everMade []string // file names
	made     []string // in the last step: file names, and texts for the issue
}

func (c *crew) Tally() worker.Tally { return worker.Tally{} }

func (c *crew) Open(_ context.Context, checkout worker.Checkout) (engine.Workspace, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.benches++
	return &workspace{crew: c, commit: checkout.Commit, file: fmt.Sprintf("quack%d.txt", c.benches)}, nil
}

type workspace struct {
	*crew
	commit, file string
	patch        []byte
}

func (b *workspace) Ask(_ context.Context, job engine.Job) (engine.Answer, error) {
	if b.meanwhile != nil {
		b.meanwhile(job.Name)
	}
	b.lock.Lock()
	defer b.lock.Unlock()
	b.answers++
	answer := `{"outcome": "done", "title": "Add a greeting", "summary": "It is done."}`
	switch {
	case job.Name == "architect":
		b.made = append(b.made, designText)
		answer = fmt.Sprintf(`{"kind": "feature", "design": {"problem_statement": %[1]q, "proposed_solution": %[1]q,
			"technical_design": %[1]q, "dependencies": "None.", "constraints": "None.", "out_of_scope": "None."}}`, designText)
	case job.Name == "engineer":
		b.made = append(b.made, taskText)
		answer = fmt.Sprintf(`{"tasks": [{"id": "a", "title": %q, "acceptance": ["It quacks"]},
			{"id": "b", "title": "Another task", "acceptance": ["It waddles"], "depends_on": ["a"]}]}`, taskText)
	case job.Name == "agent":
		answer = fmt.Sprintf(`{"answer": %q, "labels": ["bug", %q]}`, agentsAnswer, readyLabel)
	case strings.Contains(job.Prompt, "<<<CONFLICTS_"):
		b.patch = []byte("diff --git a/quack1.txt b/quack1.txt\ndeleted file mode 100644\nindex 1111111..0000000\n")
		b.add(b.file)
	case job.Name == "reviewer":
		b.reviewed = append(b.reviewed, b.commit)
		answer = fmt.Sprintf(`{"summary": "I read it.", "findings": [{"severity": "medium", "title": %q, "file": "README.md"}]}`, findingText)
	case !strings.Contains(job.Prompt, "<<<FINDINGS_"):
		b.add(b.file)
	case b.mends:
		b.add("mended-" + b.file)
	}
	return engine.Answer{Output: []byte(answer), Turns: 1}, nil
}

func (b *workspace) add(file string) {
	if !strings.Contains(string(b.patch), "b/"+file) {
		b.made, b.everMade = append(b.made, file), append(b.everMade, file)
		b.patch = fmt.Appendf(b.patch,
			"diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+quack\n", file)
	}
}

func (b *workspace) Patch(context.Context) ([]byte, error) { return b.patch, nil }

func (*workspace) Shell(context.Context, string) (string, bool, error) { return "", true, nil }

func (*workspace) Close() error { return nil }

func (*workspace) Setup() engine.Setup { return engine.Setup{} }
