package agent_test

import (
	"fmt"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func aStrangersIssue(t *testing.T, security string) *world {
	w := withSecurity(t, security)
	w.issue = w.OpenIssue(fakehub.Issue{Author: stranger, Title: "Greet", Body: "THE REPORT"})
	return w
}

func (w *world) lastPrompt() string { return w.launches[len(w.launches)-1].Prompt }

func TestAVouchOutlastsOurOwnEditsAndReachesThePull(t *testing.T) {
	testkit.Slow(t)
	w := aStrangersIssue(t, "")
	w.Inject(fakehub.Fault{Match: "graphql", Status: 404})
	w.expect(w.say("/architect --vouch"), "done")
	w.expect(w.say("/engineer"), "done")
	w.ClearFaults() // It takes GraphQL to mark a draft as ready.
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.Issue(w.issue).Body, "[x]")
	w.script["ask"] = func(*launch) any { return object{"answer": "Because."} }
	w.script["developer"] = edits("echo quack >> greeting.txt")
	for _, text := range []string{"/fix Louder.", "/review Again.", "/ask Why?"} {
		w.expect(w.sayOn(w.onlyPull().Number, colleague, text), "done")
		testkit.Says(t, fenced(w.lastPrompt(), "LINKED_ISSUE"), "THE REPORT")
	}

	w.EditBody(w.issue, stranger, w.Issue(w.issue).Body+"\nINJECTED")
	w.expect(w.say("/fix"), "denied")
	testkit.Says(t, w.status(), "edited after it was vouched for", "`/fix --vouch`")
	w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/review Again."), "done")
	testkit.NeverSays(t, w.lastPrompt(), "INJECTED", "THE REPORT")
	testkit.Says(t, fmt.Sprint(w.ourComments(w.onlyPull().Number)), "#2 was not given to the worker, since it was edited")
}

func TestTickingAPlanVouchesForNoEditOfTheAuthors(t *testing.T) {
	testkit.Slow(t)
	w := aStrangersIssue(t, "")
	w.script["developer"] = func(l *launch) any {
		if taskOf(l) == "a" {
			w.EditBody(w.issue, stranger, w.Issue(w.issue).Body+"\nINJECTED")
		}
		return writesItsTask(l)
	}
	w.expect(w.say("/engineer --vouch #auto:execute"), "done")
	w.expect(w.say("/review Again."), "denied")
}

func TestWhatEndsAVouch(t *testing.T) {
	t.Parallel()
	configure := func(security string) func(*world) {
		return func(w *world) { testkit.Must(w.T, w.SetFile(config.Path, `{"security": {`+security+`}}`)) }
	}
	for name, change := range map[string]func(*world){
		"vouching is turned off":      configure(`"untrusted_authors": "deny"`),
		"the author is denied":        configure(`"per_agent": {"execute": {"deny": ["mallory"]}}`),
		"the voucher may not execute": configure(denying("execute")),
		"the voucher has left":        func(w *world) { w.AddPerson(fakehub.Person{Login: colleague}) },
		"a stranger's copy of it": func(w *world) {
			ours := w.Comments(w.issue)[1]
			testkit.Says(w.T, ours.Body, "autoducks:vouch v1")
			w.DeleteComment(ours.ID)
			w.Comment(w.issue, stranger, ours.Body)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := aStrangersIssue(t, "")
			w.expect(w.sayOn(w.issue, colleague, "/architect --vouch"), "done")
			change(w)
			w.expect(w.say("/execute"), "denied")
		})
	}
}

func TestThePullGetsNoIssueThatTheConfigRulesOut(t *testing.T) {
	testkit.Slow(t)
	for _, security := range []string{`"untrusted_authors": "deny"`, `"deny": ["mallory"]`, denying("review")} {
		w := aStrangersIssue(t, "")
		w.script["developer"] = edits("echo quack > greeting.txt")
		w.expect(w.sayOn(w.issue, colleague, "/execute --vouch"), "done")
		testkit.Must(t, w.SetFile(config.Path, `{"security": {`+security+`}}`))
		w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/review"), "done")
		testkit.NeverSays(t, w.lastPrompt(), "THE REPORT")
	}
}

func TestAnImpliedVerbNeedsAVouchOfItsOwn(t *testing.T) {
	t.Parallel()
	w := aStrangersIssue(t, denying("architect"))
	w.expect(w.sayOn(w.issue, colleague, "/engineer --vouch"), "refused")
	w.expect(w.say("/engineer"), "refused")
	testkit.Says(t, w.status(), "`/architect --vouch`")
	testkit.Equal(t, "launches", len(w.launches), 0)
}

func TestAVouchForTheThread(t *testing.T) {
	t.Parallel()
	w := aStrangersIssue(t, "")
	kept, changed := w.Comment(w.issue, stranger, "TRACEBACK"), w.Comment(w.issue, stranger, "Harmless.")
	w.Comment(w.issue, "bystander", "BYSTANDER")
	w.expect(w.say("/architect --vouch"), "done")
	testkit.NeverSays(t, w.lastPrompt(), "TRACEBACK")
	testkit.Says(t, w.status(), "2 comments by the author were not given to the worker; `--vouch=thread` hands them over.")
	testkit.Says(t, w.status(), "1 comment on #2 by people")

	event := w.CommentEvent(w.Comment(w.issue, maintainer, "/architect --vouch=thread"))
	w.EditComment(changed, stranger, "EDITED")
	w.Comment(w.issue, stranger, "LATER")
	w.expect(w.deliver(event), "done")
	w.expect(w.say("/architect"), "done")
	for _, l := range w.launches[1:] {
		testkit.Says(t, l.Prompt, "TRACEBACK")
		testkit.NeverSays(t, l.Prompt, "EDITED", "LATER", "BYSTANDER")
	}

	w.EditComment(kept, stranger, "REWRITTEN")
	w.expect(w.say("/architect"), "done")
	testkit.NeverSays(t, w.lastPrompt(), "REWRITTEN")
}

func TestABadVouchIsAnswered(t *testing.T) {
	t.Parallel()
	w := aStrangersIssue(t, "")
	for _, typed := range []string{"--vouch=all", "--vouch=", "—vouch:threads Go on."} {
		w.expect(w.say("/execute "+typed), "denied")
		testkit.Says(t, w.status(), "use `--vouch` or `--vouch=thread`")
	}
}

func TestAHintNeverVouchesAgain(t *testing.T) {
	t.Parallel()
	w := aStrangersIssue(t, "")
	w.script["architect"] = func(*launch) any { return object{"escalate": "Which ducks?"} }
	w.expect(w.say("/architect --vouch"), "needs-person")
	testkit.Says(t, fmt.Sprint(w.ourComments(w.issue)), "comment `/architect` again")
	w.expect(w.say("/architect"), "needs-person")
}

func TestAPushToAForkEndsItsVouch(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.issue = w.openPull(fakehub.Pull{Author: stranger, Fork: stranger, Head: "main"})
	w.expect(w.say("/review --vouch"), "done")
	w.expect(w.say("/review Again."), "done")
	_, err := w.PushToPull(w.issue, "More", fakehub.Put("more.txt", "INJECTED"))
	testkit.Must(t, err)
	w.expect(w.say("/review"), "denied")
	testkit.Says(t, w.status(), "new commits since it was vouched for")
	w.expect(w.say("/review --vouch"), "done")
}
