package faults

import (
	"fmt"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/testkit/fakeworker"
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

	lock       sync.Mutex
	answers    int
	developers int      // that worked on a brief, and not on a review's findings
	reviewed   []string // commits
	everMade   []string // file names
	made       []string // in the last step: file names, and texts for the issue
}

func (c *crew) answer(l *fakeworker.Launch) any {
	if c.meanwhile != nil {
		c.meanwhile(l.Name)
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.answers++
	file := fmt.Sprintf("quack%d.txt", l.Number)
	switch {
	case l.Name == "architect":
		c.made = append(c.made, designText)
		return fmt.Sprintf(`{"kind": "feature", "design": {"problem_statement": %[1]q, "proposed_solution": %[1]q,
			"technical_design": %[1]q, "dependencies": "None.", "constraints": "None.", "out_of_scope": "None."}}`, designText)
	case l.Name == "engineer":
		c.made = append(c.made, taskText)
		return fmt.Sprintf(`{"tasks": [{"id": "a", "title": %q, "acceptance": ["It quacks"]},
			{"id": "b", "title": "Another task", "acceptance": ["It waddles"], "depends_on": ["a"]}]}`, taskText)
	case l.Name == "agent":
		c.made = append(c.made, agentsAnswer)
		return fmt.Sprintf(`{"answer": %q, "labels": ["bug", %q]}`, agentsAnswer, readyLabel)
	case strings.Contains(l.Prompt, "<<<CONFLICTS_"):
		l.Delete("quack1.txt")
		c.add(l, file)
	case l.Name == "reviewer":
		c.reviewed = append(c.reviewed, l.Checkout.Commit)
		return fmt.Sprintf(`{"summary": "I read it.", "findings": [{"severity": "medium", "title": %q, "file": "README.md"}]}`, findingText)
	case !strings.Contains(l.Prompt, "<<<FINDINGS_"):
		c.developers++
		c.add(l, file)
	case c.mends:
		c.add(l, "mended-"+file)
	}
	return `{"outcome": "done", "title": "Add a greeting", "summary": "It is done."}`
}

func (c *crew) add(l *fakeworker.Launch, file string) {
	if l.Add(file, "quack") {
		c.made, c.everMade = append(c.made, file), append(c.everMade, file)
	}
}
