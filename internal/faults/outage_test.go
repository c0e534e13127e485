package faults

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	theAPI = "^[A-Z]+ /(repos|users?|graphql|app|orgs)"
	// An outage of so many requests outlasts the limits on one request, whose pauses grow to a sixth of the limit.
	longOutage = 70
	quickClock = "AUTODUCKS_REQUEST_TIMEOUT_MS=1000"
	patient    = "AUTODUCKS_OUTAGE_MS="
)

// failsWhile starts a fault while a worker of that role first runs. It calls each at every request from then on.
func (w *world) failsWhile(role, match string, each func(refused int)) {
	var refused atomic.Int32
	w.crew.meanwhile = func(running string) {
		if running == role && refused.CompareAndSwap(0, 1) {
			w.Inject(fakehub.Fault{Match: match, Status: 503})
			w.Before(func(request fakehub.Request) {
				if matches(match, request.String()) {
					each(int(refused.Add(1)) - 1)
				}
			})
		}
	}
}

func TestAnOutageIsOutlasted(t *testing.T) {
	testkit.Slow(t)
	for name, p := range map[string]struct {
		story       story
		role, match string
		requests    int
		pushedFirst bool
	}{
		"the API":                     {executed(), "developer", theAPI, longOutage, true},
		"the API, as an App":          {asApp(executed()), "developer", theAPI, longOutage, true},
		"the API, in a fix":           {fixed(), "developer", theAPI, longOutage, true},
		"the API, in a round":         {fixedUnasked(), "developer", theAPI, longOutage, false},
		"the API, in a plan":          {planned(), "developer", theAPI, longOutage, true},
		"the API, with signatures":    {signed(), "developer", theAPI, longOutage, false},
		"the API, during the review":  {limited(), "reviewer", theAPI, longOutage, true},
		"the API, during a design":    {planned(), "architect", theAPI, longOutage, false},
		"its writes, for two minutes": {executed(), "developer", "^(POST|PATCH|DELETE) /repos", 20, true},
		"all of GitHub":               {executed(), "developer", "", longOutage, false},
		"git":                         {executed(), "developer", `\.git/`, 15, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, answers := targetsOf(t, p.story)
			w := newWorld(t, p.story)
			var pushed, ended atomic.Bool
			w.failsWhile(p.role, p.match, func(refused int) {
				if refused == p.requests {
					pushed.Store(slices.ContainsFunc(w.crew.made, w.isOnABranch))
					ended.Store(true)
					w.ClearFaults()
				}
			})
			ran := w.run(quickClock, patient)
			if left := w.unfinished(w, ran); left != "" || ran.Exit != 0 || !ended.Load() || w.crew.answers != answers {
				t.Errorf("%s; the workers answered %d times for %d:\n%s", left, w.crew.answers, answers, ran.Log)
			}
			testkit.Equal(t, "pushed during the outage", pushed.Load(), p.pushedFirst)
			testkit.NeverSays(t, ran.Summary, "ended before it could report")
		})
	}
}

func TestOneBrokenRequestDoesNotUseUpTheRun(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, executed())
	w.Inject(fakehub.Fault{Match: "/issues/1/labels", Status: 500})
	testkit.Equal(t, "what is left", w.unfinished(w, w.run(quickClock, patient)), "")
}

// cutShort runs the command into an outage that begins with its developer and outlasts its job.
func (w *world) cutShort() {
	ctx, cancel := context.WithCancel(w.Ctx)
	defer func(calm context.Context) { w.Ctx = calm }(w.Ctx)
	w.Ctx = ctx
	w.failsWhile("developer", theAPI, func(int) {
		if slices.ContainsFunc(w.crew.made, w.isOnABranch) {
			cancel()
		}
	})
	w.step(quickClock, patient)
	w.Before(nil)
	w.ClearFaults()
	w.crew.meanwhile, w.crew.developers = nil, 0
}

func TestARepeatPaysADeveloperOnlyForWhatIsNew(t *testing.T) {
	testkit.Slow(t)
	says := func(texts ...string) func(*world) {
		return func(w *world) {
			for _, text := range texts {
				w.commandOn(w.commanded, maintainer, text)
			}
		}
	}
	failsOnceAfter := func(texts ...string) func(*world) {
		return func(w *world) {
			says(texts...)(w)
			w.Inject(fakehub.Fault{Match: `\.git/`, Status: 422})
			w.step()
			w.ClearFaults()
			w.execute(maintainer)
		}
	}
	for name, p := range map[string]struct {
		story      story
		then       func(*world)
		developers int
	}{
		"a repeat":                            {executed(), says("/execute"), 0},
		"the same steering":                   {fixed(), says("/fix Quack twice."), 0},
		"no steering":                         {fixed(), says("/fix"), 0},
		"other steering":                      {fixed(), says("/fix Quack thrice."), 1},
		"a comment":                           {executed(), says("Make it blue.", "/execute"), 1},
		"a comment, and a repeat that failed": {executed(), failsOnceAfter("Make it blue.", "/execute"), 1},
		"a repeat that failed":                {executed(), failsOnceAfter("/execute"), 0},
		"failed CI": {fixed(), func(w *world) {
			w.AddCheckRun(w.Head(workBranch), fakehub.CheckRun{Name: "test", Conclusion: "failure"})
			says("/fix")(w)
		}, 1},
		"a request for changes": {fixed(), func(w *world) {
			w.Review(2, fakehub.Review{Author: maintainer, State: "CHANGES_REQUESTED"})
			says("/fix")(w)
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, p.story)
			w.cutShort()
			p.then(w)
			ran := w.step()
			testkit.Equal(t, "developers", w.crew.developers, p.developers)
			testkit.Equal(t, "what is wrong", w.readyWithoutReview(), "")
			testkit.Says(t, ran.Summary, "is marked ready")
		})
	}
}

func TestAPersonsActBeforeAnOutageStillWins(t *testing.T) {
	testkit.Slow(t)
	for name, p := range map[string]struct {
		act  func(*world)
		says string
	}{
		"close":  {func(w *world) { w.SetState(2, maintainer, "closed") }, "API was away at the time of the push"},
		"delete": {func(w *world) { _ = w.DeleteBranch(workBranch, maintainer) }, "The change is kept"},
		"label":  {func(w *world) { w.Label(2, maintainer, readyLabel) }, "is marked ready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, fixed())
			w.failsWhile("developer", theAPI, func(refused int) {
				if refused == 20 {
					w.ClearFaults()
				}
			})
			fail, act := w.crew.meanwhile, sync.OnceFunc(func() { p.act(w) })
			w.crew.meanwhile = func(role string) {
				if role == "reviewer" && (name != "label" || slices.Contains(w.Pull(2).Labels, readyLabel)) {
					t.Error("the review began as if nobody had acted")
				}
				act()
				fail(role)
			}
			ran := w.run(quickClock, patient)
			testkit.Says(t, strings.ReplaceAll(ran.Summary, `\`, ""), p.says)
			testkit.Equal(t, "the branch is there", w.Head(workBranch) != "", name != "delete")
		})
	}
}
