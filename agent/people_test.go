package agent_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// delivered is a world whose issue has a ready pull request, #2, and whose next developer adds a line.
func (w *world) delivered() *world {
	w.T.Helper()
	w.executed().script["developer"] = edits("echo honk >> greeting.txt")
	return w
}

// meanwhile has a person act while the next developer works.
func (w *world) meanwhile(act func()) {
	script := w.script["developer"]
	w.script["developer"] = func(l *launch) any {
		w.script["developer"] = script
		act()
		return script(l)
	}
}

func (w *world) isReady() bool { return slices.Contains(w.Pull(2).Labels, readyLabel) }

func (w *world) withPersonalToken() *world {
	w.Env = []string{"INPUT_GITHUB-TOKEN=" + w.AddMaintainer(maintainer)}
	return w
}

func TestTheLabelIsOffFromTheStartOfAFixUntilItDelivers(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.Inject(fakehub.Fault{Match: "info/refs", Status: 422})
	w.expect(w.say("/fix it is wrong"), "failed")
	testkit.Equal(t, "ready after a fix that could not even fetch", w.isReady(), false)
	testkit.Says(t, w.status(), "took the ready label off #2")

	w.ClearFaults()
	w.expect(w.say("/fix it is wrong"), "done")
	testkit.Equal(t, "ready after delivery", w.isReady(), true)
}

func TestAPersonsPushIsBuiltOnAndCheckedAgain(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"checks": {"commands": [{"run": "! test -f mine.txt || test -f adapted.txt"}]}}`).delivered()
	w.script["developer"] = func(l *launch) any {
		return edits(map[bool]string{false: "echo honk >> greeting.txt", true: "touch adapted.txt"}[l.nth == 3])(l)
	}
	w.meanwhile(func() { _, _ = w.Commit(branch, "Mine", fakehub.Put("mine.txt", "x")) })
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "files", []string{w.file(branch, "mine.txt"), w.file(branch, "greeting.txt")}, []string{"x", "quack\nhonk\n"})
	testkit.Says(t, w.launchesOf("developer")[2].Prompt, "<<<FAILED_CHECKS")
	testkit.Equal(t, "commits", w.subjects(), []string{"Add a greeting", "Add a greeting", "Mine"})
}

func TestAChangeThatConflictsWithAPersonsPushIsMadeAgain(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.meanwhile(func() { _, _ = w.Commit(branch, "Mine", fakehub.Put("greeting.txt", "moo\n")) })
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "file", w.file(branch, "greeting.txt"), "moo\nhonk\n")
}

func TestAPushDuringTheReviewIsNotCalledReady(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = func(l *launch) any {
		_, _ = w.Commit(branch, "Mine", fakehub.Put("mine.txt", "x"))
		return finds()(l)
	}
	w.expect(w.say("/execute"), "needs-person")
	testkit.Equal(t, "ready", w.isReady(), false)
}

func TestClosingStopsTheWorkAndKeepsIt(t *testing.T) {
	testkit.Slow(t)
	for _, number := range []int{1, 2} {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).delivered()
			tip := w.Head(branch)
			w.meanwhile(func() { w.SetState(number, maintainer, "closed") })
			testkit.Says(t, w.expect(w.sayOn(2, maintainer, "/fix"), "cancelled").Summary, fmt.Sprintf("#%d was closed", number), "+honk")
			testkit.Equal(t, "tip and label", []any{w.Head(branch), w.isReady()}, []any{tip, false})
		})
	}
}

func TestAVetoLastsUntilAPersonLiftsIt(t *testing.T) {
	testkit.Slow(t)
	for name, veto := range map[string]struct{ give, lift func(*world) }{
		"label": {func(w *world) { w.Unlabel(2, maintainer, readyLabel) }, func(w *world) { w.Label(2, maintainer, readyLabel) }},
		"draft": {func(w *world) { w.SetDraft(2, maintainer, true) }, func(w *world) { w.SetDraft(2, maintainer, false) }},
	} {
		for token, with := range map[string]func(*world) *world{
			"workflow": func(w *world) *world { return w }, "own": (*world).withPersonalToken,
		} {
			t.Run(name+" with the "+token+" token", func(t *testing.T) {
				t.Parallel()
				w := with(newWorld(t)).delivered()
				w.expect(w.say("/fix"), "done")
				veto.give(w)
				for range 2 {
					testkit.Says(t, w.expect(w.say("/fix"), "needs-person").Summary, "not marked ready", maintainer)
					testkit.Equal(t, "ready and draft", []bool{w.isReady(), w.Pull(2).Draft}, []bool{false, name == "draft"})
				}
				veto.lift(w)
				w.expect(w.say("/fix"), "done")
				testkit.Equal(t, "ready", w.isReady(), true)
			})
		}
	}
}

func TestOurOwnWithdrawalInAPullOfTheFirstReleaseIsNoVeto(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.EditBody(2, fakehub.ActionsBot, strings.Replace(w.Pull(2).Body, `,"own":{}`, "", 1))
	testkit.NeverSays(t, w.Pull(2).Body, `"own"`)
	w.Unlabel(2, fakehub.ActionsBot, readyLabel)
	w.expect(w.say("/fix"), "done")
}

func TestFixPostsItsAnswerAndKeepsTheDescriptionTrue(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	testkit.Says(t, w.Pull(2).Body, "Refs #1\nCloses #1\n")
	answer := func(script, summary string) {
		w.script["developer"] = func(l *launch) any {
			l.sh(script)
			return object{"outcome": "done", "title": "Honk", "summary": summary}
		}
	}
	answer("echo honk > greeting.txt", "It honks now.")
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, w.status(), "It honks now.")
	testkit.Says(t, w.Pull(2).Body, "It honks now.")

	answer("true", "The test is flaky.")
	w.expect(w.say("/fix CI is red"), "no-change")
	testkit.Says(t, w.status(), "@olive", "The test is flaky.")
	testkit.Equal(t, "reviews and label", []any{len(w.launchesOf("reviewer")), w.isReady()}, []any{2, false})
}

func TestFixChangesATaskThatHasLanded(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.expect(w.say("/engineer #auto:execute"), "done")
	testkit.Says(t, w.onlyPull().Body, "Quack twice.", "Write a (", "): It is done.")
	w.expect(w.sayOn(2, maintainer, "/fix"), "no-change")
	w.script["developer"] = edits("git mv a.txt x.txt")
	w.expect(w.sayOn(2, maintainer, "/fix rename it"), "done")
	testkit.Equal(t, "file and labels", fmt.Sprint(w.file(branch, "x.txt"), w.onlyPull().Labels), "a\n[]")
}

func TestAPlansPullGetsTheReviewersTitle(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.script["reviewer"] = func(*launch) any { return object{"summary": "Fine.", "title": "Add two greetings"} }
	w.expect(w.say("/engineer #auto:execute"), "done")
	testkit.Equal(t, "title", w.onlyPull().Title, "Add two greetings")
}

func TestARepeatAfterAFailureInPublishingCallsNoModel(t *testing.T) {
	testkit.Slow(t)
	for _, request := range []string{"POST .*/pulls$", "POST .*/issues$", "POST .*/issues/2/comments", "POST .*/issues/2/labels"} {
		t.Run(request, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.script["reviewer"] = finds(fault("Too loud", "greeting.txt", 1))
			w.Inject(fakehub.Fault{Match: request, Status: 403})
			w.expect(w.say("/execute"), "failed")
			w.ClearFaults()
			paid := len(w.launches)
			w.expect(w.say("/execute"), "done")
			testkit.Equal(t, "launches, label and title", []any{len(w.launches), w.isReady(), w.Pull(2).Title}, []any{paid, true, "Add a greeting"})
			testkit.Says(t, w.ourComments(2)[0], "Too loud")
		})
	}
}

func TestAFailedReviewIsAllThatARepeatPaysFor(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = func(*launch) any { return errors.New("down") }
	w.expect(w.say("/execute"), "failed")
	w.script["reviewer"] = finds()
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "developers", len(w.launchesOf("developer")), 1)
}

func TestOnAForkNoVerbSendsPeopleInACircle(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.openPull(fakehub.Pull{Author: maintainer, Fork: maintainer, Head: "main", Labels: []string{readyLabel}})
	w.script["reviewer"] = finds(fault("Wrong", "a b.txt", 1))
	testkit.NeverSays(t, w.expect(w.sayOn(pull, maintainer, "/review"), "done").Summary, "`/fix`")
	testkit.NeverSays(t, w.expect(w.sayOn(pull, maintainer, "/fix"), "refused").Summary, "`/review`")
	testkit.Equal(t, "the label of a pull request that /fix cannot change", w.isReady(), true)
}

func TestTheLabelIsOffFromTheStartOfAChainOrATasksFix(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.Inject(fakehub.Fault{Match: "info/refs", Status: 422})
	w.expect(w.say("/engineer #auto:execute it is wrong"), "failed")
	testkit.Equal(t, "ready", w.isReady(), false)

	w = newWorld(t).withCrew("a", "b")
	w.expect(w.say("/engineer #auto:execute"), "done")
	w.Inject(fakehub.Fault{Match: "info/refs", Status: 422})
	w.expect(w.sayOn(2, maintainer, "/fix it is wrong"), "failed")
	testkit.Equal(t, "labels", len(w.onlyPull().Labels), 0)
}

func TestAFixThatChangesNothingStillSeesThatItWasClosed(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.script["developer"] = edits("true")
	w.meanwhile(func() { w.SetState(2, maintainer, "closed") })
	testkit.NeverSays(t, w.expect(w.say("/fix"), "cancelled").Summary, "Put it back")
}

func TestAVetoAndItsEndCountBeforeGitHubListsThem(t *testing.T) {
	testkit.Slow(t)
	listOnly := func(w *world, events string) {
		w.Inject(fakehub.Fault{Match: "issues/2/(events|timeline)", Kind: fakehub.WrongShape, Message: events})
	}
	w := newWorld(t).delivered()
	listOnly(w, "[]")
	w.meanwhile(func() { w.SetDraft(2, maintainer, true) })
	testkit.Says(t, w.expect(w.say("/fix"), "needs-person").Summary, "made it a draft")
	testkit.Equal(t, "ready and draft", []bool{w.isReady(), w.Pull(2).Draft}, []bool{false, true})

	w = newWorld(t).delivered()
	listOnly(w, `[{"event": "unlabeled", "actor": {"login": "olive"}, "label": {"name": "`+readyLabel+`"}}]`)
	w.expect(w.say("/fix"), "done")
}

func TestARepeatHearsWhatATrustedPersonHasSaidSince(t *testing.T) {
	testkit.Slow(t)
	for login, developers := range map[string]int{maintainer: 2, stranger: 1} {
		t.Run(login, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.script["reviewer"] = func(*launch) any { return errors.New("down") }
			w.expect(w.say("/execute"), "failed")
			w.script["reviewer"] = finds()
			w.Comment(w.issue, login, "It should honk.")
			w.expect(w.say("/fix"), "done")
			testkit.Equal(t, "developers", len(w.launchesOf("developer")), developers)
		})
	}
}

func TestAFindingStandsForTheCommitThatLacksItsFix(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"review": {"withhold_at": "medium"}}`)
	var reviewed string
	w.script["reviewer"] = func(l *launch) any {
		if l.nth > 1 {
			return errors.New("down")
		}
		reviewed = w.Head(branch)
		return finds(fault("Too loud", "greeting.txt", 1))(l)
	}
	w.script["developer"] = func(l *launch) any {
		l.sh(map[bool]string{true: "echo quack >> greeting.txt", false: "true"}[l.nth < 3])
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "fixed": []int{1}}
	}
	w.expect(w.say("/execute"), "failed")
	testkit.Must(t, w.ForcePush(branch, maintainer, reviewed))
	w.expect(w.say("/fix"), "needs-person")
	testkit.Equal(t, "ready", w.isReady(), false)
}

func TestARunThatDiedJustBeforeTheLabelIsFinishedByARepeat(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Inject(fakehub.Fault{Match: "POST .*/issues/2/labels|PATCH .*/comments/", Status: 403})
	w.expect(w.say("/execute"), "failed")
	w.ClearFaults()
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "ready", w.isReady(), true)
}
