package modeltest

import (
	"fmt"
	"slices"
)

// record is what has happened, kept apart from GitHub and from all that the action stores there.
type record struct {
	bound   int
	trusted map[string]bool

	head                 string
	red, conflict        bool
	running              int64            // the run of CI that has not ended
	requests             map[string]int64 // each person's standing request for changes to this head
	threads              map[int64]bool   // the reviews that only open a thread
	asked                int64            // the comment with the last question
	closed, textIsEdited bool
	vetoed               bool

	commander            string
	commanded, stopped   int64 // the ids of the latest command and stop that have run
	rounds               int   // since that command
	paid                 []string
	roundsMayHaveGotLost bool
}

// A licence is one round that may be spent.
type licence struct {
	reason, of, verb, person string
}

func (r *record) licences() (all []licence) {
	if r.commander == "" || r.closed || r.textIsEdited || r.stopped > r.commanded {
		return nil
	}
	for _, person := range people {
		if id := r.requests[person]; id != 0 {
			all = append(all, licence{"review", fmt.Sprint(id), "fix", person})
		}
	}
	if r.conflict {
		all = append(all, licence{"conflict", r.head, "resolve", r.commander})
	}
	if r.red && r.running == 0 {
		all = append(all, licence{"ci", r.head, "fix", r.commander})
	}
	return slices.DeleteFunc(all, func(l licence) bool { return !r.trusted[l.person] || slices.Contains(r.paid, l.reason+l.of) })
}

// commandRan counts a command once, and only if none that was typed later has run.
func (w *world) commandRan(e event) {
	isAnswer := e.afterQuestion && (e.text == answer || e.text == "> @autoducks fix it")
	if isAnswer || e.text == mention {
		w.count[map[bool]string{true: "answers", false: "mentions"}[isAnswer]]++
		e.text = "/fix"
	}
	switch {
	case !w.trusted[e.by] && !e.wasTrusted:
		w.fail("a stranger's command ran")
	case e.text == dispatched:
		w.count["dispatched agents"]++
	case !slices.Contains([]string{"/fix", "/stop", "/ask Why?", "@autoducks why?"}, e.text):
		w.fail("%q started a command", e.text)
	case e.text == "/stop":
		w.stopped = max(w.stopped, e.id)
		w.count["stops"]++
	case e.text == "/fix" && e.id > w.commanded:
		w.commander, w.commanded, w.rounds = e.by, e.id, 0
	case e.text == "/fix":
		w.count["replayed commands"]++
	}
}

// roundRan takes the licences that held at some time while the job read: no reader can exclude a change just after it has read.
func (w *world) roundRan(held []licence, verb, person string, review int64) {
	at := slices.IndexFunc(held, func(l licence) bool {
		sameReview := l.reason == "review" && l.of == fmt.Sprint(review) || l.reason != "review" && review == 0
		return l.verb == verb && l.person == person && sameReview && !slices.Contains(w.paid, l.reason+l.of)
	})
	if at < 0 {
		w.fail("%s ran for %s without a trusted cause that is still unpaid", verb, person)
		return
	}
	w.paid = append(w.paid, held[at].reason+held[at].of)
	if w.count["rounds for "+held[at].reason]++; w.threads[review] {
		w.count["rounds for a thread"]++
	}
	if w.rounds++; w.rounds > w.bound {
		w.fail("the bound is passed")
	}
}
