package agent_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func answers(text string) func(*launch) any {
	return func(*launch) any { return object{"answer": text} }
}

func TestAskAnswersInACommentAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script["ask"] = answers("In `README.md`. Fixes #9, @everyone.")
	w.SetState(w.issue, maintainer, "closed")
	w.expect(w.say("/ask Where are the ducks?"), "done")
	testkit.Says(t, w.status(), "In `README.md`.")
	testkit.NeverSays(t, w.status(), "Fixes #9", "@everyone")
	testkit.Equal(t, "the question", fenced(w.launches[0].Prompt, "STEERING"), "Where are the ducks?")
	testkit.Equal(t, "read-only", w.launches[0].Checkout.ReadOnly, true)
	testkit.Equal(t, "branches and labels", []int{len(w.Branches()), len(w.Issue(w.issue).Labels)}, []int{1, 0})
}

func TestAskOnAPullSeesItsHead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.openPull(fakehub.Pull{Author: maintainer, Head: "mine"})
	w.script["ask"] = answers("Two lines.")
	w.expect(w.sayOn(pull, maintainer, "/ask How long is it?"), "done")
	testkit.Equal(t, "commit", w.launches[0].Checkout.Commit, w.Head("mine"))
	testkit.Says(t, w.ourComments(pull)[0], "Two lines.")
}

func TestAskNeedsAQuestionAndATrustedPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.expect(w.say("/ask"), "refused")
	w.expect(w.sayOn(w.issue, stranger, "/ask Why?"), "denied")
	testkit.Equal(t, "launches", len(w.launches), 0)
}

func TestAnAliasNamedAskKeepsItsMeaning(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"triggers": {"execute": ["ask"]}}`)
	testkit.Equal(t, "verb", w.expect(w.say("/ask nicely"), "done").Outputs["agent"], "execute")
}

func TestAskDoesNotHideTheLastRunFromTheNextCommand(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = func(*launch) any { return object{"outcome": "needs_person", "summary": "Which pond?"} }
	w.script["ask"] = answers("There are two.")
	w.expect(w.say("/execute"), "needs-person")
	w.expect(w.say("/ask How many ponds are there?"), "done")
	w.expect(w.say("/execute The first."), "needs-person")
	testkit.Says(t, fenced(w.launchesOf("developer")[1].Prompt, "LAST_RUN"), "Which pond?")
}
