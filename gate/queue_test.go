package gate

import (
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// newQueueWorld has #1 in the merge queue.
func newQueueWorld(t *testing.T) *world {
	w := newFreshWorld(t)
	w.SetRules("main", fakehub.Rules{MergeQueue: true})
	w.ready(harmless)
	w.PushToBase("main", "a.go")
	w.expect(waiting, "in the merge queue")
	w.isQueued(true)
	return w
}

func (w *world) isQueued(want bool) {
	w.t.Helper()
	if labels := w.Pull(1).Labels; w.Queued(1) != want || slices.Contains(labels, state.QueuedLabel) != want {
		w.t.Fatalf("queued: %t with the labels %v, want %t\n%s", w.Queued(1), labels, want, w.log.String())
	}
}

func TestAllThatTheQueueMergesIsTidied(t *testing.T) {
	w := newQueueWorld(t)
	second := w.ready(harmless)
	for _, number := range []int{1, second} {
		w.offerFor(number, w.head(number), w.OpenIssue(fakehub.Issue{Author: "mia"}))
	}
	w.updates()
	w.updates()
	w.wroteNothing()
	testkit.Must(t, w.RunQueue(1, true))
	testkit.Must(t, w.RunQueue(second, true))
	w.updates()
	w.isQueued(false)
	contains(t, w.notice(), "**Merged.**")
	merge := w.Merges()[0]
	if merge.PinnedSHA != merge.SHA || len(w.Branches()) != 1 || w.Issue(3).State == "open" || w.Issue(4).State == "open" {
		t.Errorf("after %+v there are %v and %+v", merge, w.Branches(), w.Issues())
	}
}

func TestWhatLeftTheQueueStaysOutUntilItIsLabelledAgain(t *testing.T) {
	for why, leave := range map[string]func(*world){
		"failed_checks": func(w *world) { testkit.Must(t, w.RunQueue(1, false)) },
		"mia: manual":   func(w *world) { w.Dequeue(1, "mia") },
		"ducks: manual": func(w *world) { w.Dequeue(1, app) }, // As the owner of a personal token would.
		"head_changed":  func(w *world) { w.push(1, harmless) },
	} {
		w := newQueueWorld(t)
		leave(w)
		w.expect(held, "taken out of the merge queue", why)
		w.isQueued(false)
		w.updates()
		w.expect(held, "Unchanged")
		w.wroteNothing()
		w.offer(1, w.head(1))
		w.expect(waiting)
		w.isQueued(true)
	}
}

func TestAVetoTakesItOutOfTheQueue(t *testing.T) {
	w := newQueueWorld(t)
	w.ci(1, "")
	w.expect(waiting)
	w.isQueued(true)
	w.ci(1, "success")
	review := w.Review(1, fakehub.Review{Author: "mia", State: "CHANGES_REQUESTED"})
	w.expect(held, "Changes are requested")
	w.isQueued(false)
	w.DismissReview(1, review)
	w.expect(waiting)
	w.isQueued(true)
	w.Unlabel(1, "tri", readyLabel)
	w.expect(skipped)
	w.isQueued(false)
}

func TestAPersonMayEnqueueWhatIsHeld(t *testing.T) {
	w := newAppWorld(t)
	w.SetRules("main", fakehub.Rules{MergeQueue: true})
	w.ready(risky)
	w.Enqueue(1, "mia")
	if w.expect(held); !w.Queued(1) {
		t.Error("the sweep took it out")
	}
}

func TestARefusalOfTheQueueGetsASecondTry(t *testing.T) {
	w := newAppWorld(t)
	w.SetRules("main", fakehub.Rules{MergeQueue: true, Approvals: 1})
	w.ready(harmless)
	w.expect(held, "refused to put it in the merge queue")
	w.expect(held, "refused to put it in the merge queue")
	w.isQueued(false)
	w.updates()
	w.expect(held, "Unchanged")
	w.Review(1, fakehub.Review{Author: "mia", State: "APPROVED"})
	w.expect(waiting)
	w.isQueued(true)
}
