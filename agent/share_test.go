package agent_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/worker"
)

// limitsOf is what a launch must leave of the money, and how much sooner than the reviewer it would be ended.
func (w *world) limitsOf(l *launch) string {
	ends, _ := l.Ctx.Deadline()
	runEnds, _ := w.launchesOf("reviewer")[0].Ctx.Deadline()
	return fmt.Sprintf("$%g and %s", l.KeptUSD, runEnds.Sub(ends))
}

func TestADeveloperLeavesAFifthForTheReviewAndItsAnswer(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = finds(fault("Too quiet", "greeting.txt", 1))
	w.expect(w.say("/execute"), "done")
	developers := w.launchesOf("developer")
	testkit.Equal(t, "turns", developers[0].MaxTurns, 200)
	testkit.Equal(t, "the developer leaves", w.limitsOf(developers[0]), "$1 and 9m0s")
	testkit.Equal(t, "the reviewer leaves", w.limitsOf(w.launchesOf("reviewer")[0]), "$0 and 0s")
	testkit.Equal(t, "the answer leaves", w.limitsOf(developers[len(developers)-1]), "$0 and 0s")
}

func TestFinishedWorkIsReviewedThoughNoMoneyIsLeftToMendItsEvidence(t *testing.T) {
	testkit.Slow(t)
	w := shop(t, roundTax)
	w.script["developer"] = func(l *launch) any {
		if l.nth > 1 {
			return worker.ErrOverBudget
		}
		return edits(roundTax)(l)
	}
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "launches", []int{len(w.launchesOf("developer")), len(w.launchesOf("reviewer"))}, []int{2, 1})
}

func TestARunThatEndsInAnOutageSaysSo(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"limits": {"minutes_per_run": 0.15}}`)
	await := w.showingProgress()
	w.script["developer"] = func(l *launch) any {
		defer l.Observer.Waiting("HTTP 529", "Overloaded, @olive "+modelKey)()
		await("Stage: developer, waiting for the model, after HTTP 529")
		select {
		case <-l.Ctx.Done():
		case <-time.After(time.Minute):
		}
		return context.Cause(l.Ctx)
	}
	w.expect(w.say("/execute"), "stopped")
	testkit.Says(t, w.status(), "must leave a fifth for the review", "The model was overloaded or down", "`HTTP 529: Overloaded, @olive ***`")
}

func TestTheStatusNamesAModelThatStoodInAndAGuessedPrice(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = func(l *launch) any {
		l.Observer.Answered("claude-opus-9")
		l.Observer.Guessed("claude-opus-9", "$5 in")
		return edits("echo quack > greeting.txt")(l)
	}
	w.script["reviewer"] = func(l *launch) any {
		l.Observer.Answered("claude-sonnet-5-6")
		return finds()(l)
	}
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.status(), " · `claude-opus-9`, `sonnet` · ", "The price of `claude-opus-9` is not known, so its cost is a guess: $5 in.")
}
