package agent_test

import (
	"encoding/base64"
	"errors"
	"regexp"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/worker"
)

func failsTask(id string, how any) func(*launch) any {
	return func(l *launch) any {
		if taskOf(l) == id {
			return how
		}
		return writesItsTask(l)
	}
}

func TestFixGoesByThePlanAndNotByLabels(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b:a")
	w.script["developer"] = failsTask("b", errors.New("down"))
	w.expect(w.say("/engineer #auto:execute"), "failed")
	w.Unlabel(3, maintainer, "Task")
	w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/fix"), "refused")

	w.script["developer"] = edits("touch b.txt")
	w.expect(w.sayOn(3, maintainer, "/fix"), "done")
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "labels", w.onlyPull().Labels, []string{readyLabel})
}

func TestAWaveEndsAsItsWorstTaskAndTellsOfAll(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.script["developer"] = func(l *launch) any {
		return map[string]any{"a": object{"outcome": "needs_person", "summary": "Which pond?"}, "b": errors.New("down")}[taskOf(l)]
	}
	w.expect(w.say("/engineer #auto:execute"), "failed")
	testkit.Says(t, w.status(), "task #3: down", "Which pond?")
}

func TestAConflictingTaskIsKeptIfItsRerunFails(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.script["developer"] = together(2, func(l *launch) any {
		if len(w.launchesOf("developer")) > 2 {
			return worker.ErrOverBudget
		}
		l.sh("echo line of " + taskOf(l) + " >> README.md")
		return finished("Add")
	})
	ran := w.say("/engineer #auto:execute")
	testkit.Says(t, w.file(branch, "README.md")+ran.Summary, "line of a", "line of b", "budget")
	testkit.Equal(t, "exit code", ran.Exit, 1)
}

func TestAKeptPatchCanBeHadExactly(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = edits(`mkdir -p .github/workflows; printf '<!-- a -->\r\n' > .github/workflows/a.md`)
	encoded := regexp.MustCompile("```text\n(.*)\n").FindStringSubmatch(w.expect(w.say("/execute"), "failed").Summary)
	patch, err := base64.StdEncoding.DecodeString(encoded[1])
	testkit.Must(t, err)
	testkit.Says(t, string(patch), "+<!-- a -->\r\n")
}

func TestAPlanIsNotRedoneAfterItsPullHasEnded(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.expect(w.say("/engineer #auto:execute"), "done")
	w.SetState(w.onlyPull().Number, maintainer, "closed")
	w.expect(w.say("/execute"), "refused")
	testkit.Says(t, w.status(), "task #2 is closed")

	theirs, err := w.Commit(branch, "Go on by hand", fakehub.Put("mine.txt", "x"))
	testkit.Must(t, err)
	w.expect(w.say("/close"), "done")
	testkit.Equal(t, "the branch that a person went on with", w.Head(branch), theirs)
}

func TestAHandOutThatIsLostOrEditedStopsTheRun(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	event := w.CommentEvent(w.Comment(1, maintainer, "/engineer #auto:execute"))
	w.Inject(fakehub.Fault{Match: "PATCH .*/comments/", Status: 403})
	testkit.Equal(t, "tasks", w.expect(w.deliver(event, "INPUT_TASK=first"), "failed").Outputs["tasks"], "[]")

	w.ClearFaults()
	w.expect(w.deliver(event, "INPUT_TASK=first"), "spread")
	w.EditBody(1, maintainer, w.Issue(1).Body+"\nA note.")
	w.expect(w.deliver(event, "INPUT_TASK=2"), "refused")
	w.expect(w.deliver(event, "INPUT_TASK=rest"), "refused")
	testkit.Equal(t, "developers", len(w.launchesOf("developer")), 0)
}

func TestATaskEditedDuringPlanningIsNotOverwritten(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.expect(w.say("/engineer"), "done")
	w.EditBody(2, maintainer, w.Issue(2).Body+"\nBefore.")
	w.script["engineer"] = func(l *launch) any {
		w.EditBody(2, maintainer, w.Issue(2).Body+"\nDuring.")
		return plans("a", "b")(l)
	}
	w.expect(w.say("/engineer"), "failed")
	testkit.Says(t, w.Issue(2).Body, "During.")
}

func TestSetUpNeverTrustsAPullsOwnBase(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).executed()
	_, err := w.Commit("stacked", "Stack", fakehub.Put("more.txt", "x"))
	testkit.Must(t, err)
	stacked, err := w.OpenPull(fakehub.Pull{Author: maintainer, Head: "stacked", Base: branch})
	testkit.Must(t, err)
	w.expect(w.sayOn(stacked, maintainer, "/fix"), "done")
	testkit.Equal(t, "the commit that checks.setup runs on", w.launchesOf("developer")[1].Checkout.Trusted, w.Head("main"))
}

func TestAnotherCommandLeavesAHandOutAlone(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	event := w.CommentEvent(w.Comment(1, maintainer, "/engineer #auto:execute"))
	w.expect(w.deliver(event, "INPUT_TASK=first"), "spread")
	w.expect(w.deliver(w.CommentEvent(w.Comment(1, maintainer, "/review")), "GITHUB_RUN_ID=78"), "refused")

	// Neither task's job has done its work, so the next job tries them itself, and says what they ask.
	w.script["developer"] = failsTask("b", object{"outcome": "needs_person", "summary": "Which pond?"})
	w.expect(w.deliver(event, "INPUT_TASK=next"), "needs-person")
	testkit.Says(t, w.status(), "Which pond?", "comment `/execute` again", "in this job")
}

func TestTheNextCommandClearsWhatADeadRunLeft(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Label(1, fakehub.ActionsBot, "Tactics:crafting")
	w.Comment(1, fakehub.ActionsBot, "<!-- autoducks:comment -->\n<!-- autoducks:status v1 {\"verb\":\"architect\"} -->\nrunning")
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "labels", w.Issue(1).Labels, []string{"Work:done"})
	testkit.Equal(t, "status comments", len(w.ourComments(1)), 1)
}
