package check

import "cmp"

func allStepsUseOneVersion(r *repository, report reporter) {
	first := ""
	for _, s := range r.steps(allModes()...) {
		uses := s.get("uses")
		if first = cmp.Or(first, uses.text()); uses.text() != first {
			report(Warning, uses.place, "this step uses %s and another uses %s; "+
				"give them all one reference, so that an update reaches each", uses.text(), first)
		}
	}
}
