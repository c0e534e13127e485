package crew

import (
	"fmt"

	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/markdown"
)

// undoChecks puts the clone back to the patch that was last taken, so that what a check writes is never published.
const undoChecks = "git checkout-index --all --force; git clean --force -d --quiet"

// FailedCheck is a check, and the end of what it printed.
type FailedCheck struct {
	config.Check
	Output string
}

// RunChecks runs the default branch's checks.commands in the developer's sandbox.
func (s *Session) RunChecks() (failing []FailedCheck, err error) {
	if len(s.Checks.Commands) == 0 {
		return nil, nil
	}
	if err := s.open(); err != nil {
		return nil, err
	}
	for _, check := range s.Checks.Commands {
		output, passed, err := s.clone.Shell(s.Launcher.Working, check.Run)
		if err != nil {
			return nil, err
		}
		s.Launcher.Log.Infof("The check %q passed: %t", check.Name, passed)
		if !passed {
			failing = append(failing, FailedCheck{check, output})
		}
	}
	_, _, err = s.clone.Shell(s.Launcher.Working, undoChecks)
	return failing, err
}

// WithFailures hands failed checks back to the developer.
func WithFailures(brief prompt.Brief, failing []FailedCheck) prompt.Brief {
	var report []string
	for _, check := range failing {
		report = append(report, fmt.Sprintf("%s, which runs: %s\n%s", check.Name, check.Run, check.Output))
	}
	return brief.With("The work is in your clone already, but the repository's checks fail on it, as FAILED_CHECKS shows. "+
		"Fix the cause and weaken no check. In your summary, say only what you changed this time.",
		prompt.Code("FAILED_CHECKS", markdown.Paragraphs(report...)))
}
