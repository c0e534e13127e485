package agent

import (
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
)

// undoChecks puts the clone back to the patch that was last taken, so that what a check writes is never published.
const undoChecks = "git checkout-index --all --force; git clean --force -d --quiet"

type failedCheck struct{ name, run, output string }

// runChecks runs the default branch's checks.commands in the developer's sandbox.
func (r *run) runChecks(d *developer) (failing []failedCheck, err error) {
	if len(r.config.Checks.Commands) == 0 {
		return nil, nil
	}
	if err := r.seat(d); err != nil {
		return nil, err
	}
	for _, check := range r.config.Checks.Commands {
		output, passed, err := d.bench.Shell(r.working, check.Run)
		if err != nil {
			return nil, err
		}
		r.Log.Infof("The check %q passed: %t", check.Name, passed)
		if !passed {
			failing = append(failing, failedCheck{check.Name, check.Run, output})
		}
	}
	_, _, err = d.bench.Shell(r.working, undoChecks)
	return failing, err
}

func withFailures(b brief, failing []failedCheck) brief {
	var report []string
	for _, check := range failing {
		report = append(report, fmt.Sprintf("%s, which runs: %s\n%s", check.name, check.run, check.output))
	}
	return b.adding(" The work is in your clone already, but the repository's checks fail on it, as FAILED_CHECKS shows. "+
		"Fix the cause and weaken no check. In your summary, say only what you changed this time.", code("FAILED_CHECKS", paragraphs(report...)))
}

func (r *run) checksStillFail(w *work, failing []failedCheck) error {
	var names, details []string
	for _, check := range failing {
		names = append(names, check.name)
		details = append(details, markdown.Code(check.name), markdown.Block("text", check.output))
	}
	return &setback{
		error:  fmt.Errorf("the checks still fail: %s", strings.Join(names, ", ")),
		detail: paragraphs("The work is on "+r.branchLink(w)+", and is not marked ready.", folded("Their output", details...)),
		next:   "`" + r.spell(command.Fix) + "` tries again.",
	}
}
