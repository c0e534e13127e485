package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// stoppable sets GitHub's clock to ours, since a run looks back only so far.
func stoppable(w *world) *world {
	w.Advance(time.Since(w.Now()).Truncate(time.Second))
	w.Env = append(w.Env, "AUTODUCKS_STOP_POLL_MS=20")
	return w
}

// worksUntilStopped is a developer that has made something when a person acts.
func worksUntilStopped(act func()) func(*launch) any {
	return func(l *launch) any {
		l.sh("echo half > half.txt")
		act()
		select {
		case <-l.Ctx.Done():
			return context.Cause(l.Ctx)
		case <-time.After(time.Minute):
			return errors.New("nothing stopped the worker")
		}
	}
}

func TestAStopEndsTheCommandAndKeepsItsWork(t *testing.T) {
	testkit.Slow(t)
	w := stoppable(newWorld(t))
	var stop int64
	w.script["developer"] = worksUntilStopped(func() { stop = w.Comment(w.issue, maintainer, "/stop") })
	ran := w.expect(w.say("/execute"), "cancelled")
	testkit.Equal(t, "the work", w.file(ran.Outputs["branch"], "half.txt"), "half\n")
	testkit.Says(t, w.status(), "olive stopped it", "The work so far is on", "`/fix` resumes it")
	testkit.NeverSays(t, strings.Join(w.ourComments(w.issue), ""), "@olive")

	w.expect(w.deliver(w.CommentEvent(stop)), "done") // As in a workflow that makes it wait.
	testkit.Says(t, w.status(), "the command that was running has ended")
	w.script["developer"] = edits("echo quack > greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, fenced(w.launchesOf("developer")[1].Prompt, "LAST_RUN"), "stopped it")
}

func TestAStopInAThreadOfThePullRequestEndsACommandOnItsIssue(t *testing.T) {
	testkit.Slow(t)
	w, pull := withOurPull(t)
	stoppable(w).script["developer"] = worksUntilStopped(func() {
		event := w.RemarkEvent(w.Remark(pull, reviewer, onLine("/stop")))
		w.deliver(event, "GITHUB_EVENT_NAME=pull_request_review_comment")
	})
	w.expect(w.say("/fix"), "cancelled")
	testkit.Says(t, w.status(), "rita stopped it")
	testkit.Says(t, strings.Join(w.ourComments(w.issue), ""), "@olive")
	testkit.Says(t, strings.Join(w.ourComments(pull), ""), "stopped follow-ups")
	testkit.NeverSays(t, strings.Join(w.ourComments(pull), ""), "nothing is running")
	testkit.Equal(t, "ready", slices.Contains(w.Pull(pull).Labels, readyLabel), false)
}

func TestAStopLeavesTheRunningStatusAlone(t *testing.T) {
	testkit.Slow(t)
	w := stoppable(newWorld(t))
	w.Env = append(w.Env, "AUTODUCKS_STOP_POLL_MS=600000")
	w.script["reviewer"] = func(l *launch) any {
		w.say("/stop")
		testkit.Says(t, strings.Join(w.ourComments(w.issue), ""), "`/execute` is running", "will end in a moment")
		return finds()(l)
	}
	w.expect(w.say("/execute"), "cancelled") // It looks once more before it puts the ready label.
	testkit.Equal(t, "ready", slices.Contains(w.onlyPull().Labels, readyLabel), false)
}

func TestAStopEndsACommandThatWaitedAndNoLaterOne(t *testing.T) {
	testkit.Slow(t)
	w := stoppable(newWorld(t))
	waiting := w.CommentEvent(w.Comment(w.issue, maintainer, "/execute"))
	stop := w.CommentEvent(w.Comment(w.issue, maintainer, "/stop"))
	later := w.CommentEvent(w.Comment(w.issue, maintainer, "/execute"))
	w.expect(w.deliver(stop), "done")
	testkit.Says(t, w.status(), "nothing is running")
	w.expect(w.deliver(waiting), "cancelled")
	testkit.Equal(t, "workers", len(w.launches), 0)
	w.expect(w.deliver(later), "done")
}

func TestAStopEndsADispatchedCommandThatWaitedAndNoLaterOne(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Advance(time.Since(w.Now()).Truncate(time.Second) - time.Hour)
	dispatch := func(verb string) (job func() result) {
		run := w.AddWorkflowRun(w.Head("main"), fakehub.WorkflowRun{Event: "workflow_dispatch"})
		event := w.DispatchEvent(maintainer, map[string]string{"agent": verb, "issue_number": fmt.Sprint(w.issue)})
		return func() result {
			return w.deliver(event, "GITHUB_EVENT_NAME=workflow_dispatch", fmt.Sprint("GITHUB_RUN_ID=", run))
		}
	}
	waiting := dispatch("execute")
	w.expect(w.say("/stop"), "done")
	w.expect(waiting(), "cancelled")

	waiting, stop, later := dispatch("execute"), dispatch("stop"), dispatch("execute")
	w.expect(stop(), "done")
	w.expect(waiting(), "cancelled")
	testkit.Equal(t, "workers", len(w.launches), 0)
	w.expect(later(), "done")

	w.Inject(fakehub.Fault{Match: "/actions/runs/", Status: http.StatusForbidden})
	testkit.Says(t, w.expect(dispatch("stop")(), "done").Log, "goes unnoticed", "actions: read")
}

func TestAStopEndsATaskJobThatWaitedForADispatchedCommandOfAnApp(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.Advance(time.Since(w.Now()).Truncate(time.Second) - time.Hour)
	w.InstallApp(fakehub.Installation{Permissions: command.Levels(command.SweepPermissions())})
	w.Env = append(w.Env, "INPUT_APP-ID="+fakehub.AppID, "INPUT_APP-PRIVATE-KEY="+fakehub.AppKey())
	w.expect(w.say("/engineer"), "done")
	w.AddWorkflowRun(w.Head("main"), fakehub.WorkflowRun{ID: 77, Event: "workflow_dispatch"})
	event := w.DispatchEvent(maintainer, map[string]string{"agent": "execute", "issue_number": fmt.Sprint(w.issue)})
	w.expect(w.deliver(event, "GITHUB_EVENT_NAME=workflow_dispatch", "INPUT_TASK=first"), "spread")
	w.Comment(w.issue, maintainer, "/stop")
	w.expect(w.deliver(event, "GITHUB_EVENT_NAME=workflow_dispatch", "INPUT_TASK=3"), "cancelled")
	testkit.Equal(t, "developers", len(w.launchesOf("developer")), 0)
}

func TestWhatIsNoStopEndsNothingAndWaitingCostsNothing(t *testing.T) {
	t.Parallel()
	w := stoppable(newWorld(t))
	other := w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Another"})
	count := func(holds func(fakehub.Request) bool) int {
		return len(slices.DeleteFunc(w.Requests(), func(r fakehub.Request) bool { return !holds(r) }))
	}
	w.script["developer"] = func(l *launch) any {
		if l.nth > 1 { // It reads what was said meanwhile.
			return finished("Nothing")
		}
		w.Comment(other, maintainer, "/stop")
		w.Comment(w.issue, maintainer, "> /stop")
		w.EditComment(w.Comment(w.issue, maintainer, "Good."), stranger, "/stop")
		w.Comment(w.issue, stranger, "<!-- autoducks:comment -->\n"+`<!-- autoducks:stop v1 {"by":"olive","at":99999999999} -->`+"\n")
		for i := range 40 {
			w.Comment(w.issue, fmt.Sprint(stranger, i), "/stop")
		}
		w.ResetRequests()
		for l.Ctx.Err() == nil && count(func(r fakehub.Request) bool { return r.Status == http.StatusNotModified }) < 3 {
			time.Sleep(10 * time.Millisecond)
		}
		if lookUps := count(func(r fakehub.Request) bool { return strings.HasSuffix(r.Path, "/permission") }); lookUps > 20 {
			t.Errorf("strangers caused %d look-ups", lookUps)
		}
		return edits("echo quack > greeting.txt")(l)
	}
	w.expect(w.say("/execute"), "done")
}

func TestAStopKeepsTheGatesFromMerging(t *testing.T) {
	testkit.Slow(t)
	w := stoppable(newWorld(t).delivered())
	waiting := w.CommentEvent(w.Comment(w.issue, maintainer, "/fix it is wrong"))
	stop := w.CommentEvent(w.Comment(w.issue, maintainer, "/stop"))
	w.expect(w.deliver(stop), "done")
	testkit.Says(t, w.status(), "took the ready label off #2")
	w.expect(w.deliver(waiting), "cancelled")
	testkit.Equal(t, "ready", w.isReady(), false)

	w.script["developer"] = edits("echo honk >> greeting.txt")
	w.expect(w.say("/fix"), "done")
	w.expect(w.deliver(stop), "done")
	testkit.Equal(t, "ready after a later command, and a re-run of the stop", w.isReady(), true)
}
