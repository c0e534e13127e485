package check

import (
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

func theGateCanFailItsJob(r *repository, report reporter) {
	for _, gate := range r.steps(workflow.Authorize) {
		for _, excuse := range []workflow.Node{gate.Get("continue-on-error"), gate.Job.Get("continue-on-error")} {
			if excuse.Text() != "" && !strings.EqualFold(excuse.Text(), "false") {
				report(Error, excuse.Place, "the gate refuses by failing, so with continue-on-error a refused command goes on; remove it")
			}
		}
		if condition := gate.Get("if"); condition.Text() != "" {
			report(Error, condition.Place, "when the gate's step is skipped its job succeeds, and all that follows runs; move this `if` to the job")
		}
	}
}
