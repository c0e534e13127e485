package gate

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// cost counts the last sweep's requests to GitHub, without those that a sweep makes once however many pull requests there are.
func (w *world) cost() int {
	return len(where(w.Requests(), func(r fakehub.Request) bool {
		shared := strings.HasSuffix(r.Path, "/pulls") || strings.Contains(r.Path, "/rules/") || strings.HasSuffix(r.Path, "/permission")
		shared = shared || strings.Contains(r.Path, "/contents/.github/workflows/")
		return !shared && !strings.HasPrefix(r.Path, "/discord/")
	}))
}

func TestUnlabelledPullRequestsCostOneRequestAHundred(t *testing.T) {
	w := newWorld(t)
	for range 101 {
		w.SyntheticPull(fakehub.Pull{})
	}
	_, err := w.sweep()
	if testkit.Must(t, err); len(w.Requests()) != 2+1 { // The one is for the last merge.
		t.Errorf("the sweep asked %v", w.Requests())
	}
}

// Each cure but the review and the label leaves the pull request's time of update alone.
func TestUnchangedHoldCostsTwoRequestsAndEndsWithItsCause(t *testing.T) {
	status := func(state string) func(*world) {
		return func(w *world) { w.AddStatus(w.head(1), fakehub.Status{Context: "jenkins", State: state}) }
	}
	ci := func(conclusion string) func(*world) { return func(w *world) { w.ci(1, conclusion) } }
	box := func(state fakehub.Mergeability) func(*world) { return func(w *world) { w.SetMergeability(1, state) } }
	queue := func(on bool) func(*world) {
		return func(w *world) { w.SetRules("main", fakehub.Rules{MergeQueue: on}) }
	}
	noSquash := func(on bool) func(*world) {
		return func(w *world) { w.Configure(func(s *fakehub.Settings) { s.NoSquash = on }) }
	}
	role := func(role fakehub.Role) func(*world) {
		return func(w *world) { w.AddPerson(fakehub.Person{Login: "max", Role: role}) }
	}
	sensitive := func(w *world) { w.options.Config.Merge.SensitivePaths = []string{"cart"} }
	for name, c := range map[string]struct{ cause, cure func(*world) }{
		"review":        {sensitive, func(w *world) { w.approve("mia", "approve untested") }},
		"Discord":       {sensitive, func(w *world) { w.reply("approve untested") }},
		"config":        {sensitive, func(w *world) { w.options.Config.Merge.SensitivePaths = nil }},
		"access gained": {func(w *world) { sensitive(w); role(fakehub.Read)(w); w.approve("max", "approve untested") }, role(fakehub.Write)},
		"access lost":   {func(w *world) { w.Review(1, fakehub.Review{Author: "max", State: "CHANGES_REQUESTED"}) }, role(fakehub.Read)},
		"check":         {ci("failure"), ci("success")},
		"status":        {status("failure"), status("success")},
		"run":           {func(w *world) { w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{Conclusion: "startup_failure"}) }, ci("success")},
		"conflict":      {box(fakehub.Dirty), box("")},
		"protection":    {box(fakehub.Blocked), box("")},
		"merge queue":   {queue(true), queue(false)},
		"method":        {noSquash(true), noSquash(false)},
	} {
		t.Run(name, func(t *testing.T) {
			w := chattyWorld(t)
			w.ready(harmless)
			c.cause(w)
			w.expect(held)
			w.expect(held, "Unchanged")
			if w.wroteNothing(); w.cost() > 2 {
				t.Errorf("the sweep asked %v", w.Requests())
			}
			c.cure(w)
			w.expect(merged)
		})
	}
}

func TestHoldFollowsRunningCIAndSeesAFreshLabel(t *testing.T) {
	w := newWorld(t)
	w.ready(risky)
	w.ci(1, "")
	w.expect(held)
	w.expect(held, "| [Sensitive paths] [Test coverage] Unchanged")
	w.ci(1, "failure")
	w.expect(held, "Failed")
	w.push(1, risky)
	w.expect(held, "head has moved")
	w.relabel(1, "mia")
	if w.expect(held, risky); strings.Contains(w.notice(), "head has moved") {
		t.Errorf("the fresh label went unseen:\n%s", w.notice())
	}
	w.expect(held, "Unchanged")
}

func TestATouchThatChangesNothingIsJudgedOnce(t *testing.T) {
	w := newWorld(t)
	w.ready(risky)
	w.expect(held)
	w.Advance(time.Minute)
	w.Label(1, "mia", "bug")
	w.Unlabel(1, "mia", "bug")
	w.expect(held, risky)
	if strings.Contains(w.notice(), `"touched":0`) {
		t.Errorf("the touch is not on record, so a comment that needs no edit would be judged for ever:\n%s", w.notice())
	}
	w.expect(held, "Unchanged")
}

func TestAHoldIsJudgedAnewWhenSomeoneAsks(t *testing.T) {
	for name, ask := range map[string]func(*world){
		"by number":    func(w *world) { w.options.PullRequest = 1 },
		"in a dry run": func(w *world) { w.options.DryRun = true },
	} {
		w := newWorld(t)
		w.ready(risky)
		w.expect(held)
		ask(w)
		if report, err := w.sweep(); err != nil || !strings.Contains(report.Summary(), risky) {
			t.Errorf("%s: %v\n%s", name, err, report.Summary())
		}
	}
}

func TestAHoldOnAShortListOfFilesIsNotRemembered(t *testing.T) {
	d := decision{verdict: rules.Verdict{Causes: []rules.Cause{{Kind: rules.FilesNotListed}}}}
	whole := new(sweep).holdCacheOf(d)
	d.Pull.ChangedFiles = 1
	if short := new(sweep).holdCacheOf(d); whole.Watch == "" || short.Watch != "" {
		t.Errorf("with all files %#v, and with one missing %#v", whole, short)
	}
}

func TestApprovalJustBeforeOurCommentIsNotLost(t *testing.T) {
	w := newWorld(t)
	w.ready(risky)
	w.approve("mia", "")
	w.onNth(1, "/1/labels", func() { w.say("mia", "/approve HEAD untested") })
	w.expect(held)
	w.expect(merged)
}

func TestRefusedMergeIsTriedTwiceAndAgainAfterAComment(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.Inject(fakehub.Fault{Match: "PUT .*/merge", Status: 405, Message: "Commits must be signed", Times: 2})
	testkit.Equal(t, "seconds to the second try", w.expect(held, "signed").Outputs()["again-in"], "60")
	testkit.Equal(t, "seconds to a third", w.expect(held, "signed").Outputs()["again-in"], "")
	w.expect(held, "| [Pull request] Unchanged")
	w.wroteNothing()
	w.Comment(1, "mia", "That rule is gone.")
	w.expect(merged)
}

func TestCostOfAMerge(t *testing.T) {
	for wasHeld, limit := range map[bool]int{false: 13, true: 15} {
		w := forAnIssue(newWorld(t))
		if wasHeld {
			w.expect(held)
		}
		w.approve("mia", "")
		w.expect(merged)
		if w.left(false, false); w.cost() > limit {
			t.Errorf("%d requests: %v", w.cost(), w.Requests())
		}
	}
}

func TestReadsOverlap(t *testing.T) {
	w := newWorld(t)
	for range batchSize {
		w.ready(harmless)
	}
	w.options.DryRun = true
	var arrived sync.WaitGroup
	arrived.Add(2 * batchSize)
	w.Before(func(request fakehub.Request) { // None is answered until all are asked.
		if strings.HasSuffix(request.Path, "/files") || strings.HasSuffix(request.Path, "/reviews") {
			arrived.Done()
			arrived.Wait()
		}
	})
	_, err := w.sweep()
	testkit.Must(t, err)
}

func TestLowAllowanceStopsCleanlyAndStarvesNobody(t *testing.T) {
	w := newWorld(t)
	for range 4 {
		w.ci(w.ready(harmless), "") // These cost the same in every sweep.
	}
	last := w.ready(harmless)
	for range 200 { // The lot misses it that often once in 10^19 times.
		w.SetAllowance(github.CommandsShare + 2*maxRequestsPerPull)
		report, err := w.sweep()
		if testkit.Must(t, err); len(report.results) != last {
			t.Fatal(report.Summary())
		}
		contains(t, report.Summary(), "Not looked at")
		contains(t, w.log.String(), "low on requests")
		if w.Pull(last).Merged {
			return
		}
	}
	t.Error("the newest pull request was never reached")
}

func TestRateLimitEndsTheSweep(t *testing.T) {
	w := newWorld(t)
	for range batchSize + 1 {
		w.ready(harmless)
	}
	w.Inject(fakehub.Fault{Match: "/1/reviews", Status: 403, Message: "You have exceeded a secondary rate limit"})
	if report, err := w.sweep(); err == nil || report.Outputs()["waiting"] != fmt.Sprint([]int{batchSize + 1}) {
		t.Errorf("%v\n%s", err, report.Summary())
	}
}

// BenchmarkSweep merges that many ready pull requests. Time and memory include the fake GitHub's.
func BenchmarkSweep(b *testing.B) {
	for _, count := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				w := newWorld(b)
				for range count {
					w.ready(harmless)
				}
				b.StartTimer()
				if _, err := w.sweep(); err != nil || len(w.Merges()) != count {
					b.Fatalf("%d merges: %v", len(w.Merges()), err)
				}
				b.ReportMetric(float64(len(w.Requests())), "requests")
			}
		})
	}
}

// BenchmarkOverlap says how many times faster 100 pull requests are read than with one request after another.
func BenchmarkOverlap(b *testing.B) {
	const latency = 50 * time.Millisecond
	for name, dryRun := range map[string]bool{"judged": true, "unchanged": false} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			for range 100 {
				w.ready(risky)
			}
			w.expect(held)
			w.options.DryRun = dryRun
			w.Configure(func(s *fakehub.Settings) { s.Latency = latency })
			for b.Loop() {
				w.expect(held)
			}
			b.ReportMetric(float64(len(w.Requests())), "requests")
			b.ReportMetric(float64(b.N*len(w.Requests()))*latency.Seconds()/b.Elapsed().Seconds(), "times-faster")
		})
	}
}
