package check

import "strings"

func theGateCanFailItsJob(r *repository, report reporter) {
	for _, gate := range r.steps(authorize) {
		for _, excuse := range []node{gate.get("continue-on-error"), gate.job.get("continue-on-error")} {
			if excuse.text() != "" && !strings.EqualFold(excuse.text(), "false") {
				report(Error, excuse.place, "the gate refuses by failing, so with continue-on-error a refused command goes on; remove it")
			}
		}
		if condition := gate.get("if"); condition.text() != "" {
			report(Error, condition.place, "when the gate's step is skipped its job succeeds, and all that follows runs; move this `if` to the job")
		}
	}
}
