package gate

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// beforeAMerge has a green base, and #1 ready for the issue #2 on max's command.
func beforeAMerge(w *world) *world {
	w.Advance(time.Since(w.Now()))
	w.baseCI(w.BaseTip("main"), "success")
	w.ready(harmless)
	issue := w.OpenIssue(fakehub.Issue{Author: "mia", Title: "Round totals"})
	w.EditBody(1, w.login, state.PullMarker.Stamp(state.Pull{Issue: issue, ReadyHead: w.head(1), Command: &state.Command{By: "max"}}, ""))
	return w
}

func afterAMerge(t *testing.T) *world {
	w := beforeAMerge(newAppWorld(t))
	w.expect(merged)
	return w
}

// afterABadMerge is before any sweep has seen the failure.
func afterABadMerge(t *testing.T) *world {
	w := afterAMerge(t)
	w.baseCI(w.Pull(1).MergeSHA, "failure")
	return w
}

func (w *world) baseCI(commit, conclusion string) int64 {
	return w.AddWorkflowRun(commit, fakehub.WorkflowRun{
		Event: "push", Conclusion: conclusion, Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: conclusion}},
	})
}

func (w *world) pushWithCI(conclusion string) {
	w.PushToBase("main", "a.go")
	w.baseCI(w.BaseTip("main"), conclusion)
}

func (w *world) mustSweep() string {
	w.t.Helper()
	report, err := w.sweep()
	testkit.Must(w.t, err)
	return report.Summary()
}

func (w *world) reverts() []fakehub.Pull {
	return where(w.Pulls(), func(pull fakehub.Pull) bool { return strings.HasPrefix(pull.Head, "revert-") })
}

// alarm is the one comment on a pull request that says that the base is broken, or "".
func (w *world) alarm(number int) string {
	w.t.Helper()
	var all []string
	for _, comment := range w.Comments(number) {
		if strings.Contains(comment.Body, "The base is broken") {
			all = append(all, comment.Body)
		}
	}
	if len(all) > 1 {
		w.t.Fatalf("#%d has %q", number, all)
	}
	return strings.Join(all, "")
}

func (w *world) answeredOnce() {
	w.t.Helper()
	if reverts := w.reverts(); len(reverts) != 1 || w.Issue(2).State != "open" {
		w.t.Fatalf("the reverts are %+v, and the issue is %s\n%s", reverts, w.Issue(2).State, &w.log)
	}
	contains(w.t, w.alarm(1), "@max ", fmt.Sprint("merge the revert #", w.reverts()[0].Number), "Issue #2 is open again")
}

func TestABadMergeHaltsTheBaseUntilItIsGreen(t *testing.T) {
	w := afterABadMerge(t)
	next := w.ready(harmless)
	w.mustSweep()
	w.answeredOnce()
	failure := "CI passed on `main` until the sweep merged #1, and then [failed](" + w.URL + "/" + w.Repo + "/commit/" + w.Pull(1).MergeSHA +
		"): `CI / test`."
	for _, text := range []string{w.alarm(1), w.reverts()[0].Body, w.Comments(next)[0].Body} {
		contains(t, text, failure)
		t.Log(text)
	}
	for _, conclusion := range []string{"failure", "cancelled", ""} {
		w.pushWithCI(conclusion)
		contains(t, w.mustSweep(), "[Pull request] Unchanged")
		w.wroteNothing()
	}
	w.pushWithCI("success")
	w.mustSweep()
	w.hasMerged(1, next)
}

func TestAHaltStandsDuringARerunAndEndsWithItsPass(t *testing.T) {
	w := afterAMerge(t)
	commit := w.Pull(1).MergeSHA
	run := w.AddWorkflowRun(commit, fakehub.WorkflowRun{Event: "push", Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: "failure"}}})
	next := w.ready(harmless)
	w.mustSweep()
	w.AddCheckRun(commit, fakehub.CheckRun{Name: "test", Suite: run})
	w.mustSweep()
	w.hasMerged(1)
	w.FinishWorkflowRun(run, "success")
	w.mustSweep()
	w.hasMerged(1, next)
}

func TestOnlyAnApprovalAfterTheFailureReleasesAndOnlyItsOwnPullRequest(t *testing.T) {
	w := afterAMerge(t)
	fix, other := w.ready(harmless), w.ready(harmless)
	w.Review(other, fakehub.Review{Author: "mia", State: "APPROVED"})
	w.baseCI(w.Pull(1).MergeSHA, "failure")
	w.mustSweep()
	w.hasMerged(1)
	w.Comment(fix, "mia", "/approve "+w.head(fix))
	w.mustSweep()
	w.baseCI(w.Pull(fix).MergeSHA, "failure")
	w.later = 2 * watchTime // Time does not end a halt.
	w.options.PullRequest = other
	if report, err := w.sweep(); err != nil || report.ExitCode() != 15 {
		t.Errorf("exit code %d, %v", report.ExitCode(), err)
	}
	w.hasMerged(1, fix)
	w.answeredOnce()
}

func TestWhatHaltsNothing(t *testing.T) {
	const ownWorkflow = "on: push\njobs:\n  test:\n    steps:\n      - uses: org/autoducks-action@v1\n        with: {mode: run-agent}\n"
	fails := func(run fakehub.WorkflowRun) func(*world) {
		return func(w *world) {
			w.expect(merged)
			run.Conclusion, run.Jobs = "failure", []fakehub.CheckRun{{Name: "test", Conclusion: "failure"}}
			w.AddWorkflowRun(w.Pull(1).MergeSHA, run)
		}
	}
	after := func(act func(*world)) func(*world) {
		return func(w *world) { act(w); fails(fakehub.WorkflowRun{Event: "push"})(w) }
	}
	byHand := func(login string) func(*world) {
		return func(w *world) {
			testkit.Must(t, w.MergeByHand(1, login))
			w.baseCI(w.Pull(1).MergeSHA, "failure")
		}
	}
	for name, arrange := range map[string]func(*world){
		"no CI":                func(w *world) { w.expect(merged) },
		"running CI":           func(w *world) { w.expect(merged); w.baseCI(w.Pull(1).MergeSHA, "") },
		"red before":           after(func(w *world) { w.pushWithCI("failure") }),
		"an ignored check":     after(func(w *world) { w.options.Config.Merge.IgnoredChecks = []string{"CI / test"}; w.statusPasses(1) }),
		"a schedule":           fails(fakehub.WorkflowRun{Event: "schedule"}),
		"another branch":       fails(fakehub.WorkflowRun{Event: "push", Branch: "side"}),
		"a person's merge":     byHand("mia"),
		"our login, not ready": func(w *world) { w.Unlabel(1, "mia", readyLabel); byHand(app)(w) },
		"the action's own job": func(w *world) {
			own := fakehub.WorkflowRun{Name: "Ducks", Event: "push", Conclusion: "success"}
			own.Jobs = []fakehub.CheckRun{{Name: "test", Conclusion: "success"}}
			testkit.Must(t, w.SetFile(".github/workflows/Ducks.yml", ownWorkflow))
			w.AddWorkflowRun(w.BaseTip("main"), own)
			fails(own)(w)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := beforeAMerge(newAppWorld(t))
			arrange(w)
			next := w.ready(harmless)
			w.statusPasses(next)
			w.mustSweep()
			if w.hasMerged(1, next); w.reverts() != nil || w.alarm(1) != "" {
				t.Errorf("%+v\n%s", w.reverts(), w.alarm(1))
			}
		})
	}
}

func (w *world) statusPasses(number int) {
	w.AddStatus(w.head(number), fakehub.Status{Context: "jenkins", State: "success"})
}

func TestOutsideCIHaltsOnRealHistoryAndOnlyItsBase(t *testing.T) {
	w := newWorld(t)
	w.options.Config.Merge.Method, w.options.Config.Defaults.IntegrationBranch = "merge", "next"
	_, err := w.OpenPull(fakehub.Pull{}, fakehub.Put("hello.txt", "one\n"))
	testkit.Must(t, err)
	before, err := w.Commit("main", "Wave", fakehub.Put("wave.txt", "o/\n"))
	testkit.Must(t, err)
	w.AddStatus(before, fakehub.Status{Context: "jenkins", State: "success"})
	_, err = w.PushToPull(1, "More", fakehub.Put("hello.txt", "two\n"))
	testkit.Must(t, err)
	w.offer(1, w.head(1))
	w.ci(1, "success")
	w.expect(merged)
	w.AddStatus(w.Pull(1).MergeSHA, fakehub.Status{Context: "jenkins", State: "error"})
	w.Unlabel(1, "tri", readyLabel)
	w.ready(harmless)
	elsewhere := w.open(fakehub.Pull{Base: "next"}, fakehub.Modified(harmless)...)
	w.ci(elsewhere, "success")
	contains(t, w.mustSweep(), "the sweep merged #1", "`jenkins`")
	w.hasMerged(1, elsewhere)
}

func TestTheQueuesMergeCountsIfTheSweepEnqueuedIt(t *testing.T) {
	for _, bySweep := range []bool{true, false} {
		w := beforeAMerge(newAppWorld(t))
		w.SetRules("main", fakehub.Rules{MergeQueue: true})
		if w.mustSweep(); !bySweep {
			w.Dequeue(1, "mia")
			w.Enqueue(1, "mia")
		}
		testkit.Must(t, w.RunQueue(1, true))
		next := w.ready(harmless)
		w.mustSweep()
		w.baseCI(w.Pull(1).MergeSHA, "failure")
		if w.mustSweep(); w.Queued(next) == bySweep || (w.reverts() != nil) != bySweep {
			t.Errorf("by the sweep: %t; the next is queued: %t; reverts: %+v", bySweep, w.Queued(next), w.reverts())
		}
	}
}

func TestOfMergesInARowOnlyTheKnownCauseIsReverted(t *testing.T) {
	w := beforeAMerge(newAppWorld(t))
	second := w.open(fakehub.Pull{}, fakehub.Modified(harmless)...)
	w.ci(second, "success")
	w.mustSweep()
	first := w.baseCI(w.Pull(1).MergeSHA, "")
	w.baseCI(w.Pull(second).MergeSHA, "failure")
	w.ready(harmless)
	if contains(t, w.mustSweep(), "merged #3, and"); w.alarm(1)+w.alarm(second) != "" {
		t.Error("someone was told before CI had answered")
	}
	w.FinishWorkflowRun(first, "cancelled")
	w.mustSweep()
	w.later = claimTime
	w.mustSweep()
	if contains(t, w.alarm(second), "nothing is reverted"); w.reverts() != nil || w.Issue(2).State == "open" {
		t.Errorf("on a guess: %+v, %+v", w.reverts(), w.Issue(2))
	}
	w.baseCI(w.Pull(1).MergeSHA, "failure")
	w.mustSweep()
	w.answeredOnce()
	w.hasMerged(1, second)
}

func TestAPersonsWordOnTheIssueAndTheRevertStands(t *testing.T) {
	for _, commentIsDeleted := range []bool{false, true} {
		w := afterABadMerge(t)
		w.mustSweep()
		w.SetState(2, "mia", "closed")
		w.SetState(w.reverts()[0].Number, "mia", "closed")
		if commentIsDeleted {
			testkit.Must(t, w.connect().DeleteComment(t.Context(), w.Comments(1)[0].ID))
		}
		w.later = claimTime
		if w.mustSweep(); len(w.reverts()) != 1 || w.Issue(2).State == "open" || !commentIsDeleted && len(w.Writes()) > 0 {
			t.Errorf("the sweep wrote %v", w.Writes())
		}
	}
}

func TestADroppedIssueStaysClosed(t *testing.T) {
	w := afterABadMerge(t)
	testkit.Must(t, w.connect().CloseIssue(t.Context(), 2, github.NotPlanned))
	if w.mustSweep(); w.Issue(2).State == "open" || len(w.reverts()) != 1 {
		t.Errorf("the sweep wrote %v", w.Writes())
	}
}

func TestTheRevertIsNoIssuesWorkAndOnlyAPersonMergesIt(t *testing.T) {
	w := afterABadMerge(t)
	w.mustSweep()
	number := w.reverts()[0].Number
	w.ci(number, "success")
	w.Label(number, "mia", readyLabel)
	w.Review(number, fakehub.Review{Author: "mia", State: "APPROVED"})
	contains(t, w.mustSweep(), "only a person merges")
	w.hasMerged(1)
	revert, err := w.connect().Pull(t.Context(), number)
	testkit.Must(t, err)
	revert.Head.Branch = state.RevertBranch(github.Pull{Number: 1, Head: github.Ref{Branch: "feature/2-round-totals"}})
	if _, ours := state.PullOf(app, revert); ours || state.IssueOf(app, revert) != 0 || state.QueueOf(app, revert.AsIssue()) != number {
		t.Errorf("it passes for an issue's work: %+v", revert)
	}
	testkit.Must(t, w.MergeByHand(number, "mia"))
	w.mustSweep()
	w.answeredOnce()
}

func TestARevertThatCannotBeMadeIsLeftToAPerson(t *testing.T) {
	for message, arrange := range map[string]func(*world){
		"couldn't be reverted": func(w *world) { w.SetMergeability(1, fakehub.Dirty) },
		"not permitted":        func(w *world) { w.Configure(func(s *fakehub.Settings) { s.ActionsCannotCreatePulls = true }) },
	} {
		w := beforeAMerge(newWorld(t))
		w.expect(merged)
		w.baseCI(w.Pull(1).MergeSHA, "failure")
		w.ready(harmless)
		arrange(w)
		for range 3 {
			w.mustSweep()
			contains(t, w.alarm(1), "@max ", "revert this change yourself", message, "Issue #2 is open again")
			w.later += claimTime
		}
		w.hasMerged(1)
		if slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool { return strings.Contains(r.Body, "revertPullRequest") }) {
			t.Errorf("%s: it is tried for ever", message)
		}
	}
}

func TestNextSweepFinishesTheAnswerOfOneThatDied(t *testing.T) {
	testkit.Slow(t)
	whole := afterABadMerge(t)
	whole.mustSweep()
	for last := range len(whole.Requests()) {
		w := afterABadMerge(t)
		ctx, die := context.WithCancel(t.Context())
		w.ResetRequests()
		w.After(func(fakehub.Request) {
			if len(w.Requests()) > last {
				die()
			}
		})
		_, _ = w.sweepWith(ctx, io.Discard)
		die()
		w.After(nil)
		w.mustSweep()
		w.later = claimTime
		w.mustSweep()
		w.answeredOnce()
	}
}

func TestTwoSweepsAtOnceOpenOneRevert(t *testing.T) {
	w := afterABadMerge(t)
	var both, atTheClaim sync.WaitGroup
	atTheClaim.Add(2)
	w.Before(func(request fakehub.Request) {
		if request.Method == http.MethodPost && strings.HasSuffix(request.Path, "/1/comments") {
			atTheClaim.Done()
			atTheClaim.Wait()
		}
	})
	for range 2 {
		both.Go(func() { _, _ = w.sweepWith(t.Context(), io.Discard) })
	}
	both.Wait()
	w.answeredOnce()
}

func TestADryRunShowsTheHaltAndWritesNothing(t *testing.T) {
	w := afterABadMerge(t)
	w.ready(harmless)
	w.options.DryRun = true
	contains(t, w.mustSweep(), "🛑 held", "the sweep merged #1")
	w.wroteNothing()
}

func TestABaseThatCannotBeReadNeedsAnApprovalAfterItsLastMerge(t *testing.T) {
	for fault, want := range map[fakehub.Fault]string{
		{Match: "POST .*graphql", Status: 403}:         "**Held.**",
		{Match: "POST .*graphql", Status: 502, Nth: 2}: "**Waiting.**",
		{Match: "GET .*/issues/1/events", Status: 410}: "**Held.**",
	} {
		w := beforeAMerge(newAppWorld(t))
		next := w.ready(harmless)
		w.Review(next, fakehub.Review{Author: "mia", State: "APPROVED"})
		w.options.PullRequest = 1
		w.expect(merged)
		w.baseCI(w.Pull(1).MergeSHA, "failure")
		w.options.PullRequest = next
		w.Inject(fault)
		w.mustSweep()
		w.hasMerged(1)
		contains(t, w.Comments(next)[0].Body, want, "cannot tell whether a merge broke `main`", fmt.Sprint(fault.Status))
		w.Comment(next, "mia", "/approve "+w.head(next))
		w.Inject(fault)
		w.mustSweep()
		w.hasMerged(1, next)
	}
}

func TestNothingMergesWithoutTheListOfMerges(t *testing.T) {
	w := afterABadMerge(t)
	w.options.PullRequest = w.ready(harmless) // The only list that it asks for is of closed pull requests.
	w.Inject(fakehub.Fault{Match: "GET .*/pulls$", Status: 403})
	if _, err := w.sweep(); err == nil {
		t.Error("no error")
	}
	w.hasMerged(1)
}

func TestOnlyAFewCommitsAreReadForAnOldResult(t *testing.T) {
	for conclusion, want := range map[string]int{"cancelled": commitsAtOnce, "failure": 2 * commitsAtOnce} {
		w := beforeAMerge(newAppWorld(t))
		for i := range 40 {
			if w.pushWithCI("success"); i == 20 {
				w.expect(merged)
				w.baseCI(w.Pull(1).MergeSHA, conclusion)
			}
		}
		w.mustSweep()
		var read int
		for _, request := range w.Requests() {
			read += strings.Count(request.Body, `"C_`)
		}
		if read != want {
			t.Errorf("%s: read %d commits, want %d", conclusion, read, want)
		}
	}
}

func TestAPersonsRunningPushIsNotRead(t *testing.T) {
	w := afterAMerge(t)
	w.pushWithCI("")
	if w.mustSweep(); slices.ContainsFunc(w.Requests(), func(r fakehub.Request) bool { return strings.Contains(r.Body, "checkSuites") }) {
		t.Errorf("got %v", w.Requests())
	}
}

func TestTheSummaryJobOfACancelledRunIsNoFailure(t *testing.T) {
	for _, conclusion := range []string{"cancelled", ""} { // The second is being run again.
		w := afterAMerge(t)
		w.AddWorkflowRun(w.Pull(1).MergeSHA, fakehub.WorkflowRun{Event: "push", Conclusion: conclusion, Jobs: []fakehub.CheckRun{
			{Name: "test", Conclusion: "cancelled"}, {Name: "all green", Conclusion: "failure"},
		}})
		next := w.ready(harmless)
		w.mustSweep()
		w.hasMerged(1, next)
	}
}

func TestWhatDoesNotEndAHalt(t *testing.T) {
	cancel := func(job string) func(*world, int64) {
		return func(w *world, run int64) {
			w.AddCheckRun(w.Pull(1).MergeSHA, fakehub.CheckRun{Name: job, Suite: run})
			w.FinishWorkflowRun(run, "cancelled")
		}
	}
	for name, act := range map[string]func(*world, int64){
		"a cancelled re-run":         cancel("test"),
		"the run is cancelled later": cancel("slow"),
		"many closed pull requests": func(w *world, _ int64) {
			for range github.RecentPulls {
				w.SetState(w.open(fakehub.Pull{}, fakehub.Modified(harmless)...), "mia", "closed")
			}
			w.pushWithCI("failure")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := afterAMerge(t)
			act(w, w.baseCI(w.Pull(1).MergeSHA, "failure"))
			w.ready(harmless)
			contains(t, w.mustSweep(), "the sweep merged #1")
			w.hasMerged(1)
		})
	}
}

func TestAnIgnoredFailureVoidsNoApproval(t *testing.T) {
	w := afterABadMerge(t)
	w.options.Config.Merge.IgnoredChecks = []string{"deploy"}
	fix := w.ready(harmless)
	w.Comment(fix, "mia", "/approve "+w.head(fix))
	w.AddStatus(w.Pull(1).MergeSHA, fakehub.Status{Context: "deploy", State: "failure"})
	w.mustSweep()
	w.hasMerged(1, fix)
}

func TestNobodyIsToldWhileAnOutsideAppMayShowTheCause(t *testing.T) {
	w := beforeAMerge(newAppWorld(t))
	second := w.ready(harmless)
	w.AddCheckRun(w.BaseTip("main"), fakehub.CheckRun{Name: "circle", Conclusion: "success"})
	w.mustSweep()
	w.AddCheckRun(w.Pull(1).MergeSHA, fakehub.CheckRun{Name: "circle"})
	w.AddCheckRun(w.Pull(second).MergeSHA, fakehub.CheckRun{Name: "circle", Conclusion: "failure"})
	w.ready(harmless)
	if contains(t, w.mustSweep(), "the sweep merged #3"); w.alarm(second) != "" {
		t.Error(w.alarm(second))
	}
}

func TestTheCommentSaysWhatBecameOfAPersonsRevert(t *testing.T) {
	for want, act := range map[string]func(*world){
		"#3 is merged":  func(w *world) { testkit.Must(t, w.MergeByHand(3, "mia")) },
		"#3 was closed": func(w *world) { w.SetState(3, "mia", "closed") },
	} {
		w := afterABadMerge(t)
		w.SyntheticPull(fakehub.Pull{Author: "mia", Head: "revert-1-" + w.Pull(1).Head}, fakehub.Modified(harmless)...)
		act(w)
		w.mustSweep()
		contains(t, w.alarm(1), want)
	}
}

// An idle sweep takes two lists, and two requests to see that the last merge was tidied.
func TestCostOfWatchingABase(t *testing.T) {
	w := afterAMerge(t)
	costs := func(when string, want int) {
		t.Helper()
		if w.mustSweep(); len(w.Requests()) != 4+want {
			t.Errorf("%s: want %d more than an idle sweep, got %d in all: %v", when, want, len(w.Requests()), w.Requests())
		}
	}
	costs("without CI", 1)
	run := w.baseCI(w.Pull(1).MergeSHA, "")
	costs("while CI runs", 2)
	w.FinishWorkflowRun(run, "success")
	costs("when it is green", 1)
	w.later = watchTime + time.Hour
	costs("long after the merge", 0)
	w.later = 0
	w.baseCI(w.Pull(1).MergeSHA, "failure")
	costs("to answer a failure", 13)
	costs("while it is red", 7)
}
