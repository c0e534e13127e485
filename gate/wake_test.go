package gate

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const sweepsFile = ".github/workflows/merge.yml"

// wokenBy makes the next sweeps those of a new run, which that event started.
func (w *world) wokenBy(wake Wake) *world {
	w.options.Wake, w.options.WorkflowRef = wake, w.Repo+"/"+sweepsFile+"@refs/heads/main"
	w.options.RunID = w.AddWorkflowRun("elsewhere", fakehub.WorkflowRun{Path: sweepsFile, Event: "workflow_run"})
	return w
}

func (w *world) afterCIOf(number int) *world {
	return w.wokenBy(Wake{Branches: []string{w.Pull(number).Head}})
}

func (w *world) isInLine(number int) bool {
	return slices.Contains(w.Pull(number).Labels, state.InLineLabel)
}

func TestWhatAnEventIsAbout(t *testing.T) {
	run := func(event, branch, owner string) string {
		return fmt.Sprintf(`"workflow_run": {"event": %q, "head_branch": %q, "head_repository": {"full_name": "%s/pond"}}`, event, branch, owner)
	}
	on := func(branches ...string) Wake { return Wake{Branches: branches} }
	for _, c := range []struct {
		name, payload string
		want          Wake
	}{
		{"workflow_run", run("pull_request", "topic", "acme"), on("topic")},
		{"workflow_run", run("push", "main", "eve"), on("eve:main")},
		{"workflow_run", run("merge_group", "gh-readonly-queue/release/1/pr-12-0a1b", "acme"), Wake{Pull: 12}},
		{"workflow_run", run("issue_comment", "main", "acme"), Wake{}},
		{"check_suite", `"check_suite": {"head_branch": "topic"}`, on("topic")},
		{"status", `"sha": "1", "branches": [{"name": "a"}, {"name": "b"}, {"name": "c", "commit": {"sha": "1"}}, {"name": "main"}]`,
			on("a", "c", "main")},
		{"pull_request", `"action": "labeled", "pull_request": {"number": 7}`, Wake{Pull: 7}},
		{"pull_request", `"action": "synchronize", "pull_request": {"number": 7}`, Wake{}},
		{"pull_request_review", `"pull_request": {"number": 7}`, Wake{Pull: 7}},
		{"issue_comment", `"issue": {"number": 7, "pull_request": {"url": "x"}}`, Wake{Pull: 7}},
		{"issue_comment", `"issue": {"number": 7}`, Wake{}},
		{"workflow_dispatch", `"inputs": {"about": "#7"}`, Wake{Pull: 7}},
		{"workflow_dispatch", `"inputs": null`, Wake{}},
		{"schedule", `"schedule": "3 * * * *"`, Wake{}},
	} {
		wake, base := ReadWake(c.name, []byte(`{"repository": {"full_name": "acme/pond", "default_branch": "main"}, `+c.payload+"}"))
		testkit.Equal(t, c.name+" "+c.payload, []any{wake, base}, []any{c.want, "main"})
	}
}

func TestAWokenSweepReadsOnlyWhatItsEventIsAbout(t *testing.T) {
	w := newFreshWorld(t)
	w.ready(harmless)
	second := w.ready(harmless)
	testkit.Says(t, w.afterCIOf(w.SyntheticPull(fakehub.Pull{Author: "mia"})).mustSweep(), "about no pull request")
	testkit.Equal(t, "requests for someone else's CI", len(w.Requests()), 2)
	w.afterCIOf(second).mustSweep()
	w.hasMerged(second)
}

func TestARunThatReplacedAnotherDoesItsWork(t *testing.T) {
	cancel := func(w *world, path string) {
		w.AddWorkflowRun("elsewhere", fakehub.WorkflowRun{Path: path, Conclusion: "cancelled"})
	}
	for name, c := range map[string]struct {
		arrange func(w *world, start func())
		merges  int
	}{
		"it replaced one":          {func(w *world, start func()) { start(); cancel(w, sweepsFile) }, 1},
		"GitHub does not say":      {func(w *world, start func()) { start(); w.failOnce("/actions/runs$") }, 1},
		"an earlier run did":       {func(w *world, start func()) { cancel(w, sweepsFile); w.Advance(time.Minute); start() }, 0},
		"another workflow's ended": {func(w *world, start func()) { start(); cancel(w, ".github/workflows/ci.yml") }, 0},
	} {
		w := newWorld(t)
		w.ready(harmless)
		c.arrange(w, func() { w.afterCIOf(w.SyntheticPull(fakehub.Pull{Author: "mia"})) })
		w.mustSweep()
		testkit.Equal(t, name+": merges", len(w.Merges()), c.merges)
	}
}

func (w *world) failOnce(path string) { w.Inject(fakehub.Fault{Match: path, Status: 403, Times: 1}) }

// mergeALine counts the requests until that many have merged, with a sweep after each run of CI.
func mergeALine(t *testing.T, length int, woken bool) (requests int) {
	w := newFreshWorld(t)
	var want []int
	for range length {
		want = append(want, w.ready(harmless))
	}
	w.PushToBase("main", "a.go")
	w.updates("1")
	requests = len(w.Requests())
	for _, number := range want {
		if w.ci(number, "success"); woken {
			w.afterCIOf(number)
		}
		w.mustSweep()
		requests += len(w.Requests())
		if w.isInLine(number) {
			t.Errorf("#%d keeps its place in the line", number)
		}
	}
	w.hasMerged(want...)
	return requests
}

func TestALineTenTimesAsLongTakesAboutTenTimesTheRequests(t *testing.T) {
	for _, woken := range []bool{false, true} {
		short, long := mergeALine(t, 3, woken), mergeALine(t, 30, woken)
		t.Logf("woken by CI: %t; 3 take %d requests, and 30 take %d", woken, short, long)
		if long > 11*short { // The last of a line starts no update, which counts for more in a short one.
			t.Errorf("3 take %d requests, and 30 take %d", short, long)
		}
	}
}

func TestAWokenSweepRespectsATurnAndPassesItOn(t *testing.T) {
	for name, end := range map[string]func(*world){
		"CI fails":          func(w *world) { w.ci(1, "failure"); w.afterCIOf(1) },
		"the label is gone": func(w *world) { w.Unlabel(1, "mia", readyLabel); w.wokenBy(Wake{Pull: 1}) },
		"the base moves":    func(w *world) { w.ci(1, "success"); w.PushToBase("main", "b.go"); w.afterCIOf(1) },
		"its time is up":    func(w *world) { w.later = rules.UpdateDelay; w.wokenBy(Wake{Branches: []string{"main"}}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newFreshWorld(t)
			w.ready(harmless)
			w.ready(harmless)
			w.PushToBase("main", "a.go")
			w.afterCIOf(1).updates("1")
			w.afterCIOf(2).updates()
			testkit.Equal(t, "#2 is in line", w.isInLine(2), true)
			end(w)
			w.updates("2")
			w.hasMerged()
		})
	}
}

func TestNobodyStarvesInALineWhoseBaseKeepsMoving(t *testing.T) {
	w := newFreshWorld(t)
	for range 4 {
		w.ready(harmless)
	}
	w.PushToBase("main", "a.go")
	w.updates("1")
	for turn := range 8 {
		number := turn%4 + 1
		w.ci(number, "success")
		w.PushToBase("main", fmt.Sprint(turn, ".go"))
		w.afterCIOf(number).updates(fmt.Sprint(number%4 + 1))
	}
}

func TestAPlaceInLineLetsNothingMerge(t *testing.T) {
	w := newFreshWorld(t)
	w.Label(w.ready(risky), "tri", state.InLineLabel)
	w.expect(held, risky)
	testkit.Equal(t, "it is in line", w.isInLine(1), false)
}

func TestTheCIOfABaseBeginsAndEndsAHalt(t *testing.T) {
	w := afterABadMerge(t)
	next := w.ready(harmless)
	base := Wake{Branches: []string{"main"}}
	testkit.Says(t, w.wokenBy(base).mustSweep(), "until the sweep merged #1")
	testkit.Equal(t, "reverts", len(w.reverts()), 1)
	testkit.Says(t, w.wokenBy(base).mustSweep(), "Unchanged")
	w.pushWithCI("success")
	w.wokenBy(base).mustSweep()
	w.hasMerged(1, next)
}

func TestAWokenSweepTidiesAfterTheLastMergeBeforeItsOwn(t *testing.T) {
	w := beforeAMerge(newAppWorld(t))
	w.failOnce("PATCH .*/issues/2$")
	w.afterCIOf(1).expect(merged)
	testkit.Equal(t, "the issue", w.Issue(2).State, "open")
	w.afterCIOf(w.ready(harmless)).mustSweep()
	testkit.Equal(t, "the issue", w.Issue(2).State, "closed")
}

func TestCIThatAwaitsApprovalCostsTwoRequests(t *testing.T) {
	w := newWorld(t)
	w.ci(w.open(fakehub.Pull{}, fakehub.Modified(harmless)...), "action_required")
	w.expect(waiting, "let it run")
	w.expect(waiting, "Unchanged")
	testkit.Equal(t, "requests", w.cost(), 2)
	w.ci(1, "success")
	w.expect(merged)
}

func TestAWaitThatNoEventEndsAsksForAnotherSweep(t *testing.T) {
	w := newFreshWorld(t)
	w.Advance(time.Since(w.Now()))
	w.ready(harmless)
	w.AddStatus(w.head(1), fakehub.Status{Context: "licence", State: "success"})
	asks := func(want rules.Outcome) time.Duration {
		wait, _ := time.ParseDuration(w.expect(want).Outputs()["again-in"] + "s")
		return wait
	}
	w.PushToBase("main", "a.go")
	testkit.Equal(t, "before CI has started", asks(waiting), 0)
	w.ci(1, "")
	testkit.Equal(t, "while CI runs", asks(waiting), 0)
	w.ci(1, "success")
	w.later = asks(waiting) // The licence is never checked again.
	w.SetMergeability(1, fakehub.Unknown)
	testkit.Equal(t, "while GitHub works", asks(waiting), time.Minute)
	w.SetMergeability(1, "")
	w.Inject(fakehub.Fault{Match: "/reviews", Status: 403, Message: "You have exceeded a secondary rate limit", Times: 1})
	testkit.Equal(t, "after a fault", asks(failed), afterAFault)
	testkit.Equal(t, "after the merge", asks(merged), 0)
}

func TestASweepLeavesTheCommandsShareAlone(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.SetAllowance(github.CommandsShare)
	testkit.Says(t, w.mustSweep(), "left to commands")
	testkit.Equal(t, "requests", len(w.Requests()), 0)
}

// A label starts the workflows on the head, so a job that GitHub cancelled there must not pass for failed CI.
func TestTheJobsThatStartASweepAreNotCI(t *testing.T) {
	for file, job := range map[string]string{"autoducks-merge.yml": "Sweep again", "autoducks.yml": "last"} {
		shipped, err := os.ReadFile("../internal/setup/templates/" + file)
		testkit.Must(t, err)
		w := withWorkflows(t, map[string]string{"ducks.yml": string(shipped)})
		w.ready(harmless)
		w.ducks("pull_request", job, "cancelled")
		w.expect(merged)
	}
}

func TestOnlyTheLastOfSeveralWorkflowsCostsAJudgement(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	slow := w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{Name: "Slow"})
	w.afterCIOf(1).expect(waiting, "CI has not ended")
	testkit.Equal(t, "requests beside the list and the workflow's file", w.cost(), 2)

	w.options.Wake.Run = slow
	testkit.Equal(t, "seconds while GitHub's list lags", w.expect(waiting, "Not finished").Outputs()["again-in"], "60")
	w.FinishWorkflowRun(slow, "success")
	w.expect(merged)
}

func TestAnIgnoredJobIsNotWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.options.Config.Merge.IgnoredChecks = []string{"fuzz"}
	w.ready(harmless)
	w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{Name: "Slow", Jobs: []fakehub.CheckRun{{Name: "fuzz"}}})
	w.afterCIOf(1).expect(merged)
}

// Without an App, a run may be approved hours after the update, and the end of dispatched CI is noticed only by the schedule.
func TestOneThatPassesAfterItsTurnRanOutIsNotOvertaken(t *testing.T) {
	for _, woken := range []bool{false, true} {
		w := newFreshWorld(t)
		w.ready(harmless)
		w.ready(harmless)
		w.PushToBase("main", "a.go")
		w.updates("1")
		w.ci(1, "success")
		if w.later = 2 * firstTurn; woken {
			w.afterCIOf(1)
		}
		w.updates("2")
		w.hasMerged(1)
	}
}

func TestAWorkflowWhoseEndWakesNoSweepAsksForAnother(t *testing.T) {
	for running, want := range map[string]string{"CodeQL": "180", "Slow": "", "CodeQL Slow": ""} {
		w := withWorkflows(t, map[string]string{"merge.yml": "on: {workflow_run: {workflows: [CI, Slow]}}"})
		w.ready(harmless)
		for name := range strings.FieldsSeq(running) {
			w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{Name: name})
		}
		testkit.Equal(t, "seconds while these run: "+running, w.afterCIOf(1).expect(waiting).Outputs()["again-in"], want)
	}
}

func TestNoRunnerSleepsForATokenThatIsSpent(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.SetAllowance(1)
	repo := w.connect()
	testkit.Must(t, repo.ProveAccess(t.Context()))
	_, err := repo.Pull(t.Context(), 1)
	testkit.Equal(t, "a rate limit", github.IsTemporary(err), true)
	testkit.Equal(t, "seconds, if it could not begin", Failed(err, repo).Outputs()["again-in"], "")

	w.SetAllowance(github.CommandsShare + maxRequestsPerPull + 4)
	w.Inject(fakehub.Fault{Match: "/reviews", Status: 502})
	testkit.Equal(t, "seconds, if it used up its share", w.expect(failed).Outputs()["again-in"], "")
}
