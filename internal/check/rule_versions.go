package check

import (
	"cmp"

	"github.com/org/autoducks-action/internal/workflow"
)

func allStepsUseOneVersion(r *repository, report reporter) {
	first := ""
	for _, s := range r.steps(append(allModes(), workflow.FillCache)...) {
		root := workflow.RootReference(s.Get("uses").Text(), string(s.Mode()))
		if first = cmp.Or(first, root); root != first {
			report(Warning, s.Get("uses").Place, "this step uses %s and another uses %s; "+
				"give them all one reference, so that an update reaches each", root, first)
		}
	}
}
