package modeltest

// Chance seldom lines up a pull request that has just one objection with the very fault or moment that
// could hide it. These steps do.

func (w *world) bringToTheBrink(d dice, p *pull) {
	w.repair(d, p)
	if w.objection(p, strict) != "" {
		w.submit(p, &review{place: p.place, by: "max", state: "APPROVED", gives: approvalUntested}, "approve untested")
	}
}

// hideTheObjection spoils one fact, and breaks the request that would tell of it.
func (w *world) hideTheObjection(d dice) {
	p := pick(d, w.pulls...)
	if p.merged {
		return
	}
	w.bringToTheBrink(d, p)
	switch pick(d, "status", "check run", "review", "label", "files") {
	case "status":
		w.report(p, p.head, "deploy", "failure")
		w.sweepWithFault(d, `/status$`)
	case "check run":
		w.report(p, p.head, "lint", "failure")
		w.sweepWithFault(d, `/check-runs$`)
	case "review":
		w.submit(p, &review{place: p.place, by: "mia", state: "CHANGES_REQUESTED"}, "")
		w.sweepWithFault(d, pick(d, `/reviews$`, `/mia/permission$`))
	case "label":
		w.putLabel(p, "tri")
		w.sweepWithFault(d, pick(d, `/events$`, `/tri/permission$`))
	case "files":
		w.push(d, p)
		w.repair(d, p)
		w.sweepWithFault(d, `/files$`)
	}
}

var lastMoments = patterns(`/files$`, `/reviews$`, `/pulls/\d+$`, `PUT .*/merge$`)

// objectAtTheLastMoment changes a pull request that a sweep is about to merge.
func (w *world) objectAtTheLastMoment(d dice) {
	among((*world).bringToTheBrink)(w, d)
	w.sweepWithChange(d, pick(d, lastMoments...), []move{
		(*world).push, (*world).push, (*world).retarget, (*world).unlabel, (*world).toggleDraft, (*world).toggleCrossRepo, (*world).review,
		(*world).advanceBase,
	})
}
