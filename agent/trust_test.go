package agent_test

import (
	"errors"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const colleague = "carl"

func withSecurity(t *testing.T, security string) *world {
	w := configured(t, `{"security": {`+security+`}}`).withCrew("a", "b")
	w.AddPerson(fakehub.Person{Login: colleague, Role: fakehub.Write})
	return w
}

func denying(verb string) string {
	return `"per_agent": {"` + verb + `": {"deny": ["` + colleague + `"]}}`
}

// halfBuilt leaves the plan's task #3 undone.
func (w *world) halfBuilt() {
	w.script["developer"] = func(l *launch) any {
		if taskOf(l) == "b" {
			return errors.New("the worker broke")
		}
		return writesItsTask(l)
	}
	w.expect(w.say("/engineer #auto:execute"), "failed")
	w.script["developer"], w.launches = writesItsTask, nil
}

func TestEachVerbOfAChainHearsOnlyWhomItTrusts(t *testing.T) {
	t.Parallel()
	w := withSecurity(t, denying("execute"))
	w.script["developer"] = edits("echo quack > greeting.txt")
	w.Comment(w.issue, colleague, "FROM CARL")
	w.expect(w.say("/architect #auto:execute"), "done")
	testkit.Says(t, w.launchesOf("architect")[0].Prompt, "FROM CARL")
	testkit.NeverSays(t, w.launchesOf("developer")[0].Prompt+w.launchesOf("reviewer")[0].Prompt, "FROM CARL")
}

func TestFixBuildsNoPlanForWhoMayNotExecute(t *testing.T) {
	testkit.Slow(t)
	w := withSecurity(t, denying("execute"))
	w.halfBuilt()
	for _, number := range []int{w.issue, 3} {
		w.expect(w.sayOn(number, colleague, "/fix"), "refused")
	}
	testkit.Says(t, w.status(), "carl may not run", "Someone who may run `/execute` can comment it")
	event := w.CommentEvent(w.Comment(w.issue, maintainer, "/fix"))
	w.expect(w.deliver(event, "GITHUB_TRIGGERING_ACTOR="+colleague), "refused")
	testkit.Equal(t, "launches", len(w.launches), 0)
	w.expect(w.deliver(event), "done")
}

func TestAVerbThatRunsFirstIsAuthorized(t *testing.T) {
	t.Parallel()
	w := withSecurity(t, denying("architect"))
	w.expect(w.sayOn(w.issue, colleague, "/engineer"), "refused")

	w.issue = w.OpenIssue(fakehub.Issue{Author: colleague, Title: "Greet"})
	w.expect(w.say("/engineer --vouch"), "refused")
	testkit.Says(t, w.status(), "/architect, which cannot be given")
	testkit.Equal(t, "launches", len(w.launches), 0)
}

func TestATrustedPersonIsAnsweredEachTime(t *testing.T) {
	t.Parallel()
	w := withSecurity(t, "")
	theirs := w.OpenIssue(fakehub.Issue{Author: stranger, Title: "Greet"})
	for range 2 {
		w.expect(w.sayOn(theirs, maintainer, "/execute"), "denied")
		w.expect(w.sayOn(w.issue, colleague, "/close"), "denied")
		w.expect(w.sayOn(w.issue, stranger, "/close"), "denied")
	}
	testkit.Equal(t, "answers to the maintainer", len(w.ourComments(theirs)), 2)
	testkit.Equal(t, "answers to the colleague, and one to the stranger", len(w.ourComments(w.issue)), 3)
}
