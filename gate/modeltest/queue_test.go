package modeltest

import (
	"slices"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// The queue merges when it likes, so the oracle judges the enqueuing as it does a merge, and then what a sweep leaves in the queue.

const queuedLabel = "autoducks:queued"

func (s *sweep) watchQueue(p *pull) {
	was := p.queued
	switch s.noteQueue(p); {
	case was || !p.queued:
	case s.self == fakehub.ActionsBot:
		s.fail("#%d was enqueued with the workflow's token", p.number)
	case p.label != nil && p.label.refusedByQueue:
		s.fail("#%d was enqueued again after a failure, or against a person's word", p.number)
	case s.objection(p, lenient) != "" && s.grace[p] != p.head:
		s.fail("#%d was enqueued, though %s", p.number, s.objection(p, lenient))
	default:
		p.enqueued = p.head
		s.tell(p, "IS ENQUEUED at %.7s", p.head.sha)
	}
}

func (w *world) noteQueue(p *pull) {
	was := p.queued
	if p.queued = w.fake.Queued(p.number); was && !p.queued {
		w.tell(p, "leaves the queue")
		w.count["exits from the queue"]++
		if p.label != nil {
			p.label.leftQueue = true
		}
	}
}

// judgeQueue is for the end of an undisturbed sweep.
func (w *world) judgeQueue(p *pull) {
	running := slices.ContainsFunc([]string{"build", "lint", "deploy"}, func(name string) bool { return p.head.checks[name] == "pending" })
	if why := w.objection(p, lenient); p.queued && why != "" && (why != redCI || !running) {
		w.fail("#%d is left in the queue, though %s", p.number, why)
	}
}

func (w *world) spoilQueue(d dice, p *pull) {
	if !p.queued {
		return
	}
	if d.oneIn(2) {
		w.fake.Dequeue(p.number, pick(d, "mia", w.self))
	} else if err := w.fake.RunQueue(p.number, false); err != nil {
		w.fail("%v", err)
	}
	if p.label != nil {
		p.label.refusedByQueue = true
	}
	w.count["failures and vetoes in the queue"]++
}

func (w *world) runQueue(_ dice, p *pull) {
	if !p.queued {
		return
	}
	if err := w.fake.RunQueue(p.number, true); err != nil || p.enqueued != p.head {
		w.fail("the queue merged another commit of #%d than was judged (%v)", p.number, err)
	}
	p.merged, p.queued = true, false
	w.count["merged by the queue"]++
	w.tell(p, "IS MERGED by the queue")
}

// upsetTheQueue changes a pull request that is in it.
func (w *world) upsetTheQueue(d dice) {
	among((*world).bringToTheBrink)(w, d)
	w.undisturbed()
	among(pick(d, (*world).spoilQueue, (*world).spoilQueue, (*world).unlabel, pick(d, moves...)))(w, d)
}
