package modeltest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// People give commands and open threads at any moment. The jobs of their commands are late, dropped, or die after any write.

const (
	commandWaits = "a command has not been carried out"
	threadIsOpen = "an approver's thread is open"
)

// order is a command that ends the work or changes the branch, from someone who may give it.
type order struct {
	state.Command
	verb    command.Verb
	on, nth int // nth orders all that people and the action do in a history
	hadAJob bool
}

type thread struct {
	id       int64
	by       string
	nth      int
	resolved bool
	// These count what was there before it.
	reviews, comments, replies int
}

func (r *record) next() int {
	r.acts++
	return r.acts
}

// waitingOrders are those that no later command and no person's label has overtaken.
func (r *record) waitingOrders(p *pull) []*order {
	return slices.DeleteFunc(slices.Clone(p.orders), func(o *order) bool {
		reaches := o.on == p.number || p.recorded != nil && !p.fork
		return !reaches || o.nth <= p.takenUp || slices.ContainsFunc(p.labels, func(l *label) bool {
			isAPersons := l.by != r.self && r.approvers[l.by] || l.by == r.self && p.recorded == nil
			return isAPersons && l.nth > o.nth
		})
	})
}

func (r *record) openThreads(p *pull, as reading) []*thread {
	return slices.DeleteFunc(slices.Clone(p.threads), func(t *thread) bool {
		since := *p
		since.reviews, since.comments, since.replies = p.reviews[t.reviews:], p.comments[t.comments:], p.replies[t.replies:]
		return t.resolved || !r.approvers[t.by] || max(r.byReview(&since, as), r.byComment(&since, as), byDiscord(&since, as)) > nothing
	})
}

var wordMoves = []move{(*world).giveCommand, (*world).giveCommand, (*world).openThread, (*world).toggleThread, (*world).runJob}

func (w *world) giveCommand(d dice, p *pull) {
	said := pick(d, "/stop", "/stop", "/close", "/fix It drops orders.", "/fix model:nonsense", "/execute", "/resolve", "/ask Why?", "> /stop")
	by := pick(d, "mia", "max", "tri", "outsider", "other[bot]")
	o := &order{on: p.number, verb: command.Verb(strings.Fields(said)[0][1:]), nth: w.next()}
	switch o.Kind = pick(d, state.ByComment, state.ByComment, state.ByComment, state.ByReview, state.ByReviewComment); {
	case o.Kind == state.ByReview:
		o.Key = w.fake.Review(p.number, fakehub.Review{Author: by, State: "COMMENTED", Body: said})
	case o.Kind == state.ByReviewComment && len(p.threads) > 0:
		o.Key = w.fake.Remark(p.number, by, fakehub.LineComment{ReplyTo: p.threads[0].id, Body: said})
	default:
		o.Kind, o.on = state.ByComment, pick(d, p.number, p.issue)
		o.Key = w.fake.Comment(o.on, by, said)
	}
	o.By, o.At = by, w.fake.Now().Unix()
	if by != "outsider" && by != "other[bot]" && o.verb != "" && o.verb != command.Ask {
		p.orders = append(p.orders, o)
	}
	w.tell(p, "%s %d by %s on #%d: %q", o.Kind, o.Key, by, o.on, said)
}

// runJob writes what the dispatcher writes, in its order, until it dies.
func (w *world) runJob(d dice, p *pull) {
	at := slices.IndexFunc(p.orders, func(o *order) bool { return !o.hadAJob && d.oneIn(2) })
	if at < 0 {
		return
	}
	o := p.orders[at]
	status := func(outcome string) {
		id := state.Trigger{Kind: o.Kind, Key: o.Key}.ID()
		w.fake.Comment(o.on, w.self, state.StatusMarker.Stamp(state.Status{Verb: o.verb, TriggerID: id, Outcome: outcome}, "A status."))
	}
	withdraw := func() {
		w.fake.Unlabel(p.number, w.self, readyLabel)
		w.fake.Dequeue(p.number, w.self)
		p.label = nil
	}
	writes := []func(){func() { status("") }, withdraw, func() {
		if p.recorded != nil && o.nth > p.takenUp {
			p.takenUp, p.command = o.nth, o.Command
			w.writeRecord(p)
		}
	}}
	switch {
	case d.oneIn(4):
		writes = []func(){func() { status("refused") }}
	case o.verb == command.Stop:
		writes = []func(){withdraw, func() { w.fake.Comment(o.on, w.self, state.StopMarker.Stamp(o.Command, "Stopped.")) }}
	case o.verb == command.Close:
		writes = writes[:2]
	}
	done := 1 + d.IntN(len(writes))
	for _, write := range writes[:done] {
		write()
	}
	o.hadAJob = true
	w.count[map[bool]string{true: "jobs that ended", false: "jobs that died"}[done == len(writes)]]++
	w.tell(p, "the job of %d makes %d of its %d writes", o.Key, done, len(writes))
}

func (w *world) writeRecord(p *pull) {
	record := state.Pull{Issue: p.issue, ReadyHead: p.recorded.sha, Command: &p.command}
	w.fake.EditBody(p.number, w.self, state.PullMarker.Stamp(record, "A change."))
}

func (w *world) openThread(d dice, p *pull) {
	t := &thread{by: d.someone(), nth: w.next(), reviews: len(p.reviews), comments: len(p.comments), replies: len(p.replies)}
	t.id = w.fake.Remark(p.number, t.by, fakehub.LineComment{Path: "cart/total.go", Line: 1, Body: "This is wrong."})
	p.threads = append(p.threads, t)
	w.tell(p, "thread %d by %s", t.id, t.by)
}

func (w *world) toggleThread(d dice, p *pull) {
	if len(p.threads) > 0 {
		t := pick(d, p.threads...)
		t.resolved = !t.resolved
		w.fake.ResolveThread(t.id, t.resolved)
		w.tell(p, "thread %d resolved: %t", t.id, t.resolved)
	}
}

var wordMoments = patterns(`GET .*/comments$`, `/issues/\d+$`, `/graphql$`, `/permission$`, `/reviews$`, `/pulls/\d+$`, `PUT .*/merge$`)

// speakAtTheBrink has someone speak just before a sweep that would merge, or in the middle of it.
func (w *world) speakAtTheBrink(d dice) {
	among((*world).bringToTheBrink)(w, d)
	if d.oneIn(2) {
		w.sweepWithChange(d, pick(d, wordMoments...), wordMoves)
		return
	}
	for range 1 + d.IntN(3) {
		among(wordMoves...)(w, d)
	}
	if d.oneIn(3) {
		among((*world).relabel, (*world).review)(w, d)
	}
	if w.catchUp(); d.oneIn(2) {
		w.sweepWithFault(d, pick(d, wordMoments...).String())
	} else {
		w.undisturbed()
	}
}

var lastReads = regexp.MustCompile(`GET .*/(?:pulls/(\d+)|issues/(\d+)/comments)$`)

// endGraceForWords leaves a merge no excuse for a word that came before the last read of its place.
func (s *sweep) endGraceForWords(request string) {
	match := lastReads.FindStringSubmatch(request)
	for _, p := range s.pulls {
		if match == nil || match[1] != fmt.Sprint(p.number) && match[2] != fmt.Sprint(p.issue) {
			continue
		}
		isRead := func(on, nth int) bool { return nth > s.actsBefore && fmt.Sprint(on) == match[1]+match[2] }
		if slices.ContainsFunc(s.waitingOrders(p), func(o *order) bool { return isRead(o.on, o.nth) }) ||
			slices.ContainsFunc(s.openThreads(p, lenient), func(t *thread) bool { return isRead(p.number, t.nth) }) {
			delete(s.grace, p)
			s.count["words in mid-sweep that had to be seen"]++
		}
	}
}

// untold names a command that alone stands in the way, and whose author has not been told so.
func (w *world) untold(p *pull) string {
	if w.objection(p, strict) != commandWaits {
		return ""
	}
	for _, o := range w.waitingOrders(p) {
		notices := slices.DeleteFunc(w.fake.Comments(p.number), func(c fakehub.Comment) bool {
			return c.Author != w.self || !strings.Contains(c.Body, "@"+o.By+" ") || !strings.Contains(c.Body, fmt.Sprintf(`"key":%d,`, o.Key))
		})
		if len(notices) == 0 {
			return fmt.Sprintf("#%d waits for %d, and %s has not been told", p.number, o.Key, o.By)
		}
		w.count["commanders who were told"]++
	}
	return ""
}
