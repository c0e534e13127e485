package agent_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func (w *world) subjects() (subjects []string) {
	commits, err := w.Log(branch)
	testkit.Must(w.T, err)
	for _, commit := range commits[:len(commits)-1] {
		subject, _, _ := strings.Cut(commit.Message, "\n")
		subjects = append(subjects, subject)
	}
	slices.Sort(subjects)
	return subjects
}

// together holds the first n developers until all of them are at work.
func together(n int, then func(*launch) any) func(*launch) any {
	var arrived atomic.Int32
	all := make(chan struct{})
	return func(l *launch) any {
		if int(arrived.Add(1)) == n {
			close(all)
		}
		<-all
		return then(l)
	}
}

func TestAPlanBecomesOneCommitATaskAndOnePull(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b", "c:a,b", "d:a")
	w.script["developer"] = together(2, func(l *launch) any {
		if taskOf(l) == "c" {
			l.sh("test -f a.txt -a -f b.txt")
			testkit.Equal(t, "the pull request is a draft meanwhile", w.onlyPull().Draft, true)
			w.EditBody(1, maintainer, w.Issue(1).Body+"\nA note.")
		}
		return writesItsTask(l)
	})
	w.expect(w.say("/architect #auto:engineer+execute+review"), "done")

	pull := w.onlyPull()
	testkit.Equal(t, "commits", w.subjects(), []string{"Add a", "Add b", "Add c", "Add d"})
	testkit.Equal(t, "draft and labels", fmt.Sprint(pull.Draft, pull.Labels), "false ["+readyLabel+"]")
	testkit.Equal(t, "labels", w.Issue(1).Labels, []string{"Feature", "Design:done", "Tactics:done", "Work:done", "Review:done"})
	testkit.Equal(t, "closed tasks", strings.Count(fmt.Sprint(w.issueStates()), "closed completed"), 4)
	testkit.Equal(t, "work logs, reviews, status comments",
		[]int{strings.Count(pull.Body, "## Work Log"), len(w.Reviews(pull.Number)), len(w.ourComments(1))}, []int{1, 1, 1})
	testkit.Says(t, pull.Body, "Refs #1", "- #2 Write a", "- #5 Write d")
	testkit.Says(t, w.Issue(1).Body, "- [x] #2", "- [x] #5", "A note.")
	testkit.NeverSays(t, w.launchesOf("reviewer")[0].Prompt, "A note.")
}

func TestSequentialModeRunsOneTaskAtATime(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.script["developer"] = func(l *launch) any {
		if l.nth == 2 {
			l.sh("test -f a.txt")
		}
		return writesItsTask(l)
	}
	w.expect(w.say("/engineer mode:sequential #auto:execute"), "done")
}

func TestATaskThatConflictsRunsAgainOnTheNewTip(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b", "c")
	w.script["developer"] = together(3, func(l *launch) any {
		l.sh("echo " + taskOf(l) + " >> README.md")
		return finished("Add " + taskOf(l))
	})
	w.expect(w.say("/engineer #auto:execute"), "done")
	testkit.Equal(t, "lines", slices.Sorted(strings.FieldsSeq(w.file(branch, "README.md"))), []string{"#", "Pond", "a", "b", "c"})
	testkit.Equal(t, "commits and launches", fmt.Sprint(w.subjects(), len(w.launchesOf("developer"))), "[Add a Add b Add c] 5")
}

func TestAFailedTaskSparesTheOthersAndIsResumed(t *testing.T) {
	testkit.Slow(t)
	for _, resume := range []string{"/execute", "/fix"} {
		t.Run(resume, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withCrew("a", "b", "c:a,b")
			w.script["developer"] = func(l *launch) any {
				if taskOf(l) == "b" {
					l.sh("touch half")
					return engine.ErrOutOfTurns
				}
				return writesItsTask(l)
			}
			w.expect(w.say("/engineer #auto:execute"), "stopped")
			testkit.Says(t, w.status(), "task #3")
			testkit.Says(t, w.Issue(1).Body, "- [x] #2", "- [ ] #3")
			testkit.Equal(t, "draft", w.onlyPull().Draft, true)
			w.expect(w.sayOn(w.onlyPull().Number, maintainer, "/fix"), "refused")

			w.script["developer"] = writesItsTask
			w.expect(w.say(resume), "done")
			testkit.Equal(t, "commits", w.subjects(), []string{"Add a", "Add b", "Add c", "Unfinished: Write b"})
		})
	}
}

func TestADroppedTaskIsSkippedAndAnIdleOneIsRecorded(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b", "c")
	w.expect(w.say("/engineer"), "done")
	w.script["developer"] = func(l *launch) any {
		if taskOf(l) == "b" {
			return finished("Nothing to do")
		}
		return writesItsTask(l)
	}
	w.expect(w.sayOn(4, maintainer, "/close"), "done")
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "commits", w.subjects(), []string{"Add a", "Nothing to do"})
}

func TestOneTaskCanBeRunFromItsOwnIssue(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).withCrew("a", "b")
	w.expect(w.say("/engineer"), "done")
	w.script["developer"] = edits("touch first")
	w.expect(w.sayOn(2, maintainer, "/execute"), "done")
	w.script["developer"] = writesItsTask
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "commits", w.subjects(), []string{"Add a greeting", "Add b"})
}

func TestAWaveIsSpreadOverJobs(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"limits": {"usd_per_run": 4.25}}`).withCrew("a", "b", "c:a,b")
	w.script["developer"] = together(2, writesItsTask)
	event := w.CommentEvent(w.Comment(1, maintainer, "/architect #auto:engineer+execute"))
	job := func(task, outcome string) result { return w.expect(w.deliver(event, "INPUT_TASK="+task), outcome) }

	job("2", "refused")
	job("next", "refused")
	testkit.Equal(t, "tasks", job("first", "spread").Outputs["tasks"], "[2,3]")
	testkit.Says(t, w.ourComments(1)[0], `"share_usd":1,"left_usd":2`)
	job("4", "refused")
	w.expect(w.deliver(event, "INPUT_TASK=2", "GITHUB_RUN_ID=78"), "refused")
	var jobs sync.WaitGroup
	outcomes := make([]string, 2)
	for i := range outcomes {
		jobs.Go(func() { outcomes[i] = w.deliver(event, fmt.Sprint("INPUT_TASK=", i+2)).Outputs["outcome"] })
	}
	jobs.Wait()
	testkit.Equal(t, "outcomes", outcomes, []string{"done", "done"})

	testkit.Equal(t, "tasks", job("rest", "done").Outputs["tasks"], "[]")
	testkit.Equal(t, "commits", w.subjects(), []string{"Add a", "Add b", "Add c"})
	testkit.Equal(t, "architects, status comments",
		[]int{len(w.launchesOf("architect")), strings.Count(fmt.Sprint(w.ourComments(1)), "autoducks:status")}, []int{1, 1})
	testkit.NeverSays(t, w.ourComments(1)[0]+fmt.Sprint(w.Issue(1).Labels), "share_usd", "orchestrating")
}

const checked = `{"checks": {"commands": [{"name": "test", "run": "touch coverage; ` +
	`grep quack greeting.txt || { echo NO QUACK; false; }"}]}}`

func TestFailedChecksGoBackToTheWorker(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, checked)
	w.script["developer"] = func(l *launch) any { return edits([]string{"echo honk", "echo quack"}[l.nth-1] + " > greeting.txt")(l) }
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, fenced(w.launchesOf("developer")[1].Prompt, "FAILED_CHECKS"), "NO QUACK")
	testkit.Equal(t, "commits", len(w.subjects()), 1)
	if _, err := w.ReadFile(branch, "coverage"); err == nil {
		t.Error("a check's file was published")
	}
}

func TestAChangeThatStillFailsIsADraftUntilFixed(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, checked)
	w.script["developer"] = edits("echo honk > greeting.txt")
	w.expect(w.say("/execute"), "failed")
	testkit.Equal(t, "launches, draft, labels", fmt.Sprint(len(w.launches), w.onlyPull().Draft, w.onlyPull().Labels), "3 true []")

	w.script["developer"] = edits("echo quack > greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, fenced(w.launchesOf("developer")[3].Prompt, "LAST_RUN"), "NO QUACK")
	testkit.Equal(t, "draft, labels", fmt.Sprint(w.onlyPull().Draft, w.onlyPull().Labels), "false ["+readyLabel+"]")
}

func TestTasksThatPassAloneAreCheckedTogether(t *testing.T) {
	testkit.Slow(t)
	w := configured(t,
		`{"checks": {"max_iterations": 1, "commands": [{"name": "one", "run": "! test -f a.txt -a -f b.txt"}]}}`).withCrew("a", "b")
	w.script["developer"] = together(2, func(l *launch) any {
		if taskOf(l) == "" {
			return finished("Give up")
		}
		return writesItsTask(l)
	})
	w.expect(w.say("/engineer #auto:execute"), "failed")
	testkit.Equal(t, "draft, labels", fmt.Sprint(w.onlyPull().Draft, w.onlyPull().Labels), "true []")
}

func TestAFixRoundThatCallsForHelpLeavesNoReadyLabel(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = finds(fault("Wrong", "greeting.txt", 1))
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack >> greeting.txt")
		return object{"outcome": []string{"done", "needs_person"}[l.nth-1], "title": "Greet", "summary": "Help."}
	}
	w.expect(w.say("/execute"), "needs-person")
	testkit.Equal(t, "labels", len(w.onlyPull().Labels), 0)
}

func TestTheNeedForAnotherRepositorySurvivesAFailedRun(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = func(l *launch) any {
		l.sh("touch a")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "other_repository": []string{"acme/api", ""}[l.nth-1]}
	}
	w.script["reviewer"] = func(*launch) any { return errors.New("down") }
	w.expect(w.say("/execute"), "failed")
	w.script["reviewer"] = finds()
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "labels", w.onlyPull().Labels, []string{"autoducks:cross-repo", readyLabel})
}

func TestCIIsStartedOrTheRemediesAreNamed(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).executed()
	testkit.Says(t, w.ourComments(2)[0], "merge.ci_workflows", "personal or App token")

	w = newWorld(t, ".autoducks/autoducks.json", `{"merge": {"ci_workflows": ["ci.yml"]}}`,
		".github/workflows/ci.yml", "on: workflow_dispatch")
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "dispatches", fmt.Sprint(len(w.Dispatches()), w.Dispatches()[0].Workflow, w.Dispatches()[0].Ref),
		fmt.Sprint(1, "ci.yml", branch))
	testkit.NeverSays(t, w.ourComments(2)[0], "CI does not", "CI was not")

	w.Inject(fakehub.Fault{Match: "dispatches", Status: 403})
	w.script["developer"] = edits("echo more >> greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, w.ourComments(2)[0], "actions: write")
}
