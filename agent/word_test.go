package agent_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// duringTheReview has someone comment while the next reviewer works, and returns where the comment's id will be.
func (w *world) duringTheReview(on int, login, text string) *int64 {
	id := new(int64)
	w.script["reviewer"] = func(l *launch) any {
		*id, w.script["reviewer"] = w.Comment(on, login, text), finds()
		return finds()(l)
	}
	return id
}

func TestACorrectionDuringTheReviewKeepsTheLabelOff(t *testing.T) {
	t.Parallel()
	for _, on := range []int{1, 2} {
		t.Run(map[int]string{1: "on the issue", 2: "on the pull request"}[on], func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			fix := w.duringTheReview(on, maintainer, "/fix It drops orders.")
			testkit.Says(t, w.expect(w.say("/execute"), "needs-person").Summary, "not marked ready: `olive` has given `/fix`")
			testkit.Equal(t, "ready", w.isReady(), false)

			w.script["developer"] = edits("true")
			w.expect(w.deliver(w.CommentEvent(*fix)), "no-change")
			testkit.Equal(t, "ready after a fix that changed nothing", w.isReady(), false)
			w.script["developer"] = edits("echo honk >> greeting.txt")
			w.expect(w.say("/fix Look again."), "done")
			testkit.Equal(t, "ready after a fix", w.isReady(), true)
		})
	}
}

func TestWhatCorrectsNothingLetsTheLabelGoOn(t *testing.T) {
	testkit.Slow(t)
	for text, login := range map[string]string{"/execute": maintainer, "/agent triage": maintainer, "/fix": stranger} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.duringTheReview(1, login, text)
			w.expect(w.say("/execute"), "done")
			testkit.Equal(t, "ready", w.isReady(), true)
		})
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	testkit.Slow(t)
	for text, obstacle := range map[string]func(*world){
		"/execute base:release Also there.": func(*world) {},
		"/fix":                              func(w *world) { w.SetRules("main", fakehub.Rules{Signatures: true}) },
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			w := configured(t, `{"defaults": {"allowed_bases": ["release"]}}`).withPersonalToken().delivered()
			before := w.Pull(2)
			obstacle(w)
			w.expect(w.say(text), "refused")
			testkit.Equal(t, "the pull request", w.Pull(2), before)
		})
	}
}

func TestACommandThatHadNothingToDoIsRecorded(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	again := w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.Pull(2).Body, fmt.Sprint(`"key":`, again.comment))
	testkit.Equal(t, "ready", w.isReady(), true)
}

func TestAStopOrAFixTakesItOutOfTheMergeQueue(t *testing.T) {
	testkit.Slow(t)
	for _, text := range []string{"/stop", "/fix"} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).delivered()
			w.Enqueue(2, maintainer)
			w.meanwhile(func() { testkit.Equal(t, "queued while the worker runs", w.Queued(2), false) })
			w.expect(w.say(text), "done")
			testkit.Equal(t, "queued", w.Queued(2), false)
		})
	}
}

func TestAStopSaysSoIfTheQueueKeepsIt(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).delivered()
	w.Label(2, fakehub.ActionsBot, state.QueuedLabel)
	w.Inject(fakehub.Fault{Match: "graphql", Status: 403})
	testkit.Says(t, w.expect(w.say("/stop"), "done").Summary, "The merge queue may still merge #2")
}

func TestAPersonsTitleStays(t *testing.T) {
	testkit.Slow(t)
	for token, with := range map[string]func(*world) *world{
		"workflow": func(w *world) *world { return w }, "own": (*world).withPersonalToken,
	} {
		t.Run(token, func(t *testing.T) {
			t.Parallel()
			w := with(newWorld(t)).delivered()
			w.script["reviewer"] = func(*launch) any { return object{"summary": "Fine.", "title": "Honk too", "findings": []object{}} }
			w.Rename(2, maintainer, "feat!: greet")
			w.expect(w.sayOn(2, maintainer, "/fix"), "done")
			testkit.Equal(t, "title", w.Pull(2).Title, "feat!: greet")
		})
	}
}

func TestAHighFindingWithholdsTheLabelAndShowsWhyItWasDeclined(t *testing.T) {
	testkit.Slow(t)
	for settings, ready := range map[string]bool{`{}`: false, `{"review": {"withhold_at": "none"}}`: true} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			w := configured(t, settings)
			w.script["reviewer"] = finds(rated("high", "acceptance", "The bug is not fixed"))
			w.script["developer"] = func(l *launch) any {
				l.sh("echo quack > greeting.txt")
				return object{"outcome": "done", "title": "Greet", "summary": []string{"Done.", "That input never occurs, @everyone."}[l.nth-1]}
			}
			w.say("/execute")
			testkit.Equal(t, "ready", slices.Contains(w.Pull(2).Labels, readyLabel), ready)
			testkit.Says(t, w.overview(2), "The developer's answer:", "That input never occurs")
			testkit.NeverSays(t, w.overview(2)+w.status(), " @everyone")
		})
	}
}

func TestADispatchedCommandIsOlderThanOneThatCameWhileItWaited(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	run := w.AddWorkflowRun(w.Head("main"), fakehub.WorkflowRun{Event: "workflow_dispatch"})
	event := w.DispatchEvent(maintainer, map[string]string{"agent": "fix", "issue_number": "2"})
	later := w.Comment(2, maintainer, "/fix It drops orders.")
	w.expect(w.deliver(event, "GITHUB_EVENT_NAME=workflow_dispatch", fmt.Sprint("GITHUB_RUN_ID=", run)), "needs-person")
	w.expect(w.deliver(w.CommentEvent(later)), "done")
	testkit.Equal(t, "ready", w.isReady(), true)
}

func TestASecondReviewKeepsTheReasonForWhatWasDeclined(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = func(l *launch) any {
		return finds([]object{rated("high", "correctness", "Wrong"), rated("medium", "tests", "Thin")}[l.nth-1:]...)(l)
	}
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack >> greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": []string{"Done.", "Another test covers it."}[l.nth-1], "fixed": []int{1}}
	}
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.ourComments(2)[0], "Thin", "Another test covers it.")
}

func TestOurLabelIsToldFromThatOfTheTokensOwner(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withPersonalToken().delivered()
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, w.Pull(2).Body, `"own":{"label":2,"unlabel":1}`)
}

func TestResolvePutsALabelThatAnOutageKeptOff(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Inject(fakehub.Fault{Match: "POST .*/issues/2/labels", Status: 403})
	w.expect(w.say("/execute"), "failed")
	w.ClearFaults()
	w.expect(w.sayOn(2, maintainer, "/resolve"), "done")
	testkit.Equal(t, "ready, and reviews", []any{w.isReady(), len(w.launchesOf("reviewer"))}, []any{true, 1})
}
