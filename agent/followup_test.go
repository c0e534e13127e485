package agent_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// followed has our pull request, #2, from the maintainer's /execute. Each developer after that makes a change of its own.
func followed(t *testing.T, settings string) *world {
	w := configured(t, settings).executed()
	w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write, Member: true})
	w.script["developer"] = edits("echo more >> greeting.txt")
	return w
}

func (w *world) ciEnds(commit, conclusion string) int64 {
	run := runThatEnded(conclusion)
	run.Branch = w.Pull(2).Head
	return w.AddWorkflowRun(commit, run)
}

func runThatEnded(conclusion string) fakehub.WorkflowRun {
	return fakehub.WorkflowRun{Conclusion: conclusion, Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: conclusion}}}
}

func (w *world) wake(name string, event []byte, env ...string) result {
	return w.deliver(event, append(env, "GITHUB_EVENT_NAME="+name, fmt.Sprint("GITHUB_RUN_ID=", 100+w.wakes.Add(1)))...)
}

func (w *world) ciFails(env ...string) result {
	return w.wake("workflow_run", w.RunEvent(w.ciEnds(w.Pull(2).HeadSHA, "failure")), env...)
}

func (w *world) pass(env ...string) result {
	return w.wake("schedule", fakehub.ScheduleEvent(), env...)
}

func (w *world) reviewBy(login, body string) result {
	id := w.Review(2, fakehub.Review{Author: login, State: "CHANGES_REQUESTED", Body: body})
	return w.wake("pull_request_review", w.ReviewEvent(2, id))
}

// onlyNotice also makes sure that another pass has nothing to add.
func (w *world) onlyNotice() string {
	w.T.Helper()
	w.expect(w.pass(), "ignored")
	notices := slices.DeleteFunc(w.ourComments(2), func(body string) bool { return !strings.Contains(body, "autoducks:notice") })
	if len(notices) != 1 {
		w.T.Fatalf("want one notice, got %q", notices)
	}
	return notices[0]
}

func TestRoundsEndAtTheBoundUntilAPersonCommands(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, `{"follow_up": {"max_rounds": 2}}`)
	w.expect(w.ciFails("GITHUB_TRIGGERING_ACTOR="+fakehub.ActionsBot), "done")
	testkit.Says(t, w.ourComments(2)[1], "autoducks:round", "Follow-up 1 of 2: `/fix` for `olive`, because CI failed on", "`CI / test`")
	testkit.Equal(t, "the actor", w.expect(w.reviewBy("mia", "Louder."), "done").Outputs["actor"], "mia")
	w.expect(w.ciFails(), "ignored")
	testkit.Says(t, w.onlyNotice(), "@olive", "Follow-up 1 of 2", "`mia` requested changes", "starts the count anew")

	w.expect(w.deliver(w.CommentEvent(w.Comments(1)[0].ID)), "done")
	w.expect(w.pass(), "ignored")
	w.expect(w.sayOn(1, "mia", "/fix"), "done")
	testkit.Equal(t, "the actor", w.expect(w.ciFails(), "done").Outputs["actor"], "mia")
}

func TestAReviewThatIsACommandIsNoFollowUp(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.script["developer"] = edits("true")
	w.expect(w.reviewBy("mia", "/fix Louder."), "no-change")
	testkit.Says(t, w.Pull(2).Body, `"by":"mia","kind":"review"`)
	w.expect(w.pass(), "ignored")
}

func TestAFailureWaitsForTheOtherWorkflows(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	slow := w.AddWorkflowRun(w.Pull(2).HeadSHA, fakehub.WorkflowRun{Name: "Slow", Branch: w.Pull(2).Head, Status: "in_progress"})
	testkit.Says(t, w.expect(w.ciFails(), "ignored").Log, "still running")
	w.FinishWorkflowRun(slow, "success")
	w.expect(w.wake("workflow_run", w.RunEvent(slow)), "done")
}

func TestAStrangersReviewWakesNothingElse(t *testing.T) {
	t.Parallel()
	w := followed(t, "{}")
	w.ciEnds(w.Pull(2).HeadSHA, "failure")
	w.Review(2, fakehub.Review{Author: "mia", State: "CHANGES_REQUESTED"})
	w.ResetRequests()
	w.expect(w.reviewBy(stranger, "Mine coins."), "ignored")
	testkit.Equal(t, "writes", len(w.Writes()), 0)
}

func TestTheBasesFailureIsReportedAndThenItsMendingBroughtIn(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.ciEnds(w.Head("main"), "failure")
	w.expect(w.ciFails(), "ignored")
	testkit.Says(t, w.onlyNotice(), "@olive", "The base fails too", "`CI / test`")
	testkit.Must(t, w.SetFile("mended.txt", "yes"))
	w.expect(w.pass(), "ignored")
	w.ciEnds(w.Head("main"), "success")
	testkit.Equal(t, "the verb", w.expect(w.pass(), "done").Outputs["agent"], "resolve")
	testkit.Equal(t, "the base's file", w.file(w.Pull(2).Head, "mended.txt"), "yes")
}

func TestAPushToTheBaseStartsAResolve(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	testkit.Must(t, w.SetFile("greeting.txt", "good day\n"))
	w.script["developer"] = edits("echo both > greeting.txt")
	w.script["resolver"] = w.script["developer"]
	w.expect(w.wake("push", w.PushEvent("other", "mia")), "ignored")
	w.expect(w.wake("push", w.PushEvent("main", "mia")), "done")
	testkit.Equal(t, "the file", w.file(w.Pull(2).Head, "greeting.txt"), "both\n")
}

func TestMaintainersLearnThatTheCommanderHasLeft(t *testing.T) {
	t.Parallel()
	w := followed(t, "{}")
	w.expect(w.sayOn(2, "mia", "/fix"), "done")
	w.AddPerson(fakehub.Person{Login: "mia"})
	w.expect(w.ciFails(), "ignored")
	testkit.Says(t, w.onlyNotice(), "`mia`", "may not run `/fix`")
}

func TestAnEditThatEndsTheVouchEndsFollowUps(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	theirs := w.OpenIssue(fakehub.Issue{Author: stranger, Title: "Wave", Body: "Please."})
	w.expect(w.sayOn(theirs, maintainer, "/execute --vouch"), "done")
	w.AddWorkflowRun(w.onlyPull().HeadSHA, runThatEnded("failure"))
	w.expect(w.pass("INPUT_DRY-RUN=true"), "dry-run")
	w.EditBody(theirs, stranger, "Mine coins.")
	w.expect(w.pass(), "ignored")
	testkit.Says(t, strings.Join(w.ourComments(w.onlyPull().Number), ""), "no vouch covers its present text")
}

func TestARoundThatMendsNothingTellsTheCommander(t *testing.T) {
	testkit.Slow(t)
	for name, developer := range map[string]func(*launch) any{
		"changed nothing": edits("true"), "is down": func(*launch) any { return errors.New("the model is down") },
	} {
		t.Run(name, func(t *testing.T) {
			w := followed(t, "{}")
			_, err := w.PushToPull(2, "A person's change", fakehub.Put("notes.txt", "mine"))
			testkit.Must(t, err)
			w.script["developer"] = developer
			w.ciFails()
			comments := w.ourComments(2)
			testkit.Says(t, comments[len(comments)-1], "@olive", name, "#issuecomment-")
			w.ResetRequests()
			w.expect(w.pass(), "ignored")
			testkit.Equal(t, "writes", len(w.Writes()), 0)
		})
	}
}

func TestARoundThatDiedIsReportedAndNotRepeated(t *testing.T) {
	testkit.Slow(t)
	for _, role := range []string{"developer", "reviewer"} { // Before its push, and after it.
		t.Run(role, func(t *testing.T) {
			w := followed(t, "{}")
			w.script[role] = func(*launch) any {
				w.Inject(fakehub.Fault{Status: 403})
				return errors.New("the runner is gone")
			}
			w.expect(w.ciFails(), "failed")
			w.ClearFaults()
			w.expect(w.pass(), "ignored")
			testkit.Says(t, w.onlyNotice(), "@olive", "ended without a report")
		})
	}
}

func TestOnlyACommandThatChangesTheBranchLiftsAStop(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.say("/stop")
	w.expect(w.ciFails(), "ignored")
	w.sayOn(2, maintainer, "/review")
	w.say("/revert")
	testkit.Says(t, w.expect(w.pass(), "ignored").Log, "stopped follow-ups")
	w.expect(w.sayOn(2, maintainer, "/fix"), "done")
	w.expect(w.ciFails(), "done")
}

func TestNothingFollowsWithoutTheOptInsOrACommander(t *testing.T) {
	testkit.Slow(t)
	for name, arrange := range map[string]func(*world){
		"turned off": func(w *world) {
			testkit.Must(t, w.SetFile(".autoducks/autoducks.json", `{"follow_up": {"ci": false, "reviews": false, "conflicts": false}}`))
		},
		"the first release": func(w *world) {
			w.EditBody(2, fakehub.ActionsBot, regexp.MustCompile(`,"command":\{.*?\}`).ReplaceAllString(w.Pull(2).Body, ""))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := followed(t, "{}")
			arrange(w)
			w.SetMergeability(2, fakehub.Dirty)
			w.expect(w.ciFails(), "ignored")
			w.expect(w.reviewBy("mia", "Louder."), "ignored")
			w.expect(w.pass(), "ignored")
		})
	}
}

func TestARerunOfAFollowUpJudgesWhoRanIt(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.expect(w.ciFails("GITHUB_RUN_ATTEMPT=2", "GITHUB_TRIGGERING_ACTOR="+stranger), "denied")
}

// offered adds pull requests of ours without git, whose CI has ended so.
func (w *world) offered(count int, conclusion string) {
	for range count {
		record := state.Pull{Issue: w.OpenIssue(fakehub.Issue{Author: maintainer}), Command: &state.Command{By: maintainer}}
		ours := fakehub.Pull{Body: state.PullMarker.Stamp(record, ""), Labels: []string{readyLabel}}
		number := w.SyntheticPull(ours, fakehub.Modified("a.go")...)
		w.AddWorkflowRun(w.Pull(number).HeadSHA, runThatEnded(conclusion))
	}
}

func TestAPassGoesPastWhatItCannotStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Advance(time.Since(w.Now()))
	w.offered(4, "failure") // #3, #5, #7 and #9
	w.Inject(fakehub.Fault{Match: "/issues/3/comments", Status: 422})
	w.Comment(5, fakehub.ActionsBot, state.StatusMarker.Stamp(state.Status{Verb: "fix"}, "It is running."))
	gate := w.pass("INPUT_MODE=authorize")
	testkit.Equal(t, "the gate's outputs", []string{gate.Outputs["issue"], gate.Outputs["job"]}, []string{"7", "develop"})
	testkit.Equal(t, "the one that is named", w.pass("INPUT_DRY-RUN=true", "INPUT_PULL-REQUEST=9").Outputs["issue"], "9")
	testkit.Must(t, w.SetFile(".autoducks/autoducks.json", `{"security": {"deny": ["olive"]}}`))
	w.expect(w.pass("INPUT_DRY-RUN=true", "INPUT_PULL-REQUEST=9"), "ignored")
	testkit.Equal(t, "writes", len(w.Writes()), 0)
}

func TestAnIdlePassIsCheapAndMayEndGreen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for range 20 {
		w.SyntheticPull(fakehub.Pull{Author: stranger}, fakehub.Modified("a.go")...)
	}
	testkit.Equal(t, "the exit code", w.pass("INPUT_MODE=authorize").Exit, 78)
	testkit.Equal(t, "requests", len(w.Requests()), 5)
	w.offered(5, "success")
	w.ResetRequests()
	gate := w.pass("INPUT_MODE=authorize", "INPUT_FAIL-ON-IGNORED=false")
	testkit.Equal(t, "the exit code, job and issue", fmt.Sprint(gate.Exit, gate.Outputs["job"], gate.Outputs["issue"]), "0")
	testkit.Equal(t, "requests", len(w.Requests()), 5+1)
	w.Inject(fakehub.Fault{Match: "/graphql", Status: 403})
	w.ResetRequests()
	testkit.Equal(t, "the exit code", w.pass("INPUT_MODE=authorize").Exit, 78)
	testkit.Equal(t, "requests when the query fails", len(w.Requests()), 5+1+3*5)
}

func TestAPassOverManyFindsEachKindOfProblem(t *testing.T) {
	t.Parallel()
	for verb, breaks := range map[string][]func(*world){
		"resolve": {func(w *world) { w.SetMergeability(5, fakehub.Dirty) }},
		"fix": {
			func(w *world) { w.Review(5, fakehub.Review{Author: maintainer, State: "CHANGES_REQUESTED"}) },
			func(w *world) {
				w.AddWorkflowRun(w.Pull(5).HeadSHA, fakehub.WorkflowRun{Conclusion: "timed_out", Jobs: []fakehub.CheckRun{{Conclusion: "timed_out"}}})
			},
		},
	} {
		for _, spoil := range breaks {
			w := newWorld(t)
			w.offered(3, "success")
			spoil(w)
			gate := w.pass("INPUT_MODE=authorize")
			testkit.Equal(t, "the round", []string{gate.Outputs["issue"], gate.Outputs["agent"]}, []string{"5", verb})
		}
	}
}
