package crew

import (
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/internal/engine"
)

const maxGaps = 10

// borrow starts to fetch a clone's history and submodules, so that this overlaps with installing the agent CLI.
func borrow(l *Launcher, w *branch.Work) func(commit string) engine.Loan {
	trusted, tip := w.Trusted, w.Tip
	loan := func(commit string) engine.Loan { return l.Clone.Loan(l.Working, trusted, tip, commit) }
	go loan(tip)
	return loan
}

// gapsIn says what a clone lacks.
func gapsIn(loan engine.Loan) (notes []string) {
	if loan.History == "" {
		notes = append(notes, "The clone has no tags and no earlier commits, since they could not be fetched in time.")
	}
	for _, submodule := range loan.Submodules {
		if submodule.Missing != "" && len(notes) < maxGaps {
			notes = append(notes, fmt.Sprintf("The submodule %.100q was not checked out: %s.", submodule.Path, submodule.Missing))
		}
	}
	return notes
}
