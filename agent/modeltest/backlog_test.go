package modeltest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
	"github.com/org/autoducks-action/internal/testkit/steptest"
)

// Each command spends a fifth of limits.usd_per_run, which is the least that a job may start with.
const usdEach = 1

// An order is one command, on an issue of its own. Its fields are the oracle's books.
type order struct {
	issue                       int
	by                          string
	starts                      int
	waited, takenBack, disputed bool // disputed: its job was killed, or it was taken back while a job ran
}

// A backlogWorld has more commands than its days have money for.
type backlogWorld struct {
	*world
	perDay, perPerson int
	orders            []*order
	spent             map[string]int // by day, and by day and person
	runs, running     int
}

// A workflowJob is killed at one of its requests, or lets something else happen there.
type workflowJob struct {
	*backlogWorld
	mu        sync.Mutex
	untilThen int
	meanwhile func()
	killed    bool
}

func (j *workflowJob) RoundTrip(request *http.Request) (*http.Response, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.untilThen--; j.untilThen == 0 && j.meanwhile != nil {
		j.meanwhile()
	}
	if j.killed {
		return nil, errors.New("the job was killed")
	}
	j.fake.Advance(max(time.Since(j.fake.Now()), 0))
	return j.fake.Client().Transport.RoundTrip(request)
}

func (j *workflowJob) step(mode string, e event, env ...string) map[string]string {
	time.Sleep(time.Until(j.fake.Now()))
	runner := steptest.World{
		Hub: j.fake, T: j.t, Token: fakehub.WorkflowToken, Workers: &fakeworker.Workers{CostUSD: usdEach},
		Ctx: context.WithValue(j.t.Context(), jobKey{}, j),
	}
	return runner.Step(mode, e.payload, append(env, "GITHUB_EVENT_NAME="+e.name)...).Outputs
}

// workflow is the gate, the job that it names, and the last job. It reports whether the gate found work.
func (w *backlogWorld) workflow(e event, calm bool) bool {
	w.runs++
	run, quiet := fmt.Sprint("GITHUB_RUN_ID=", w.runs), &workflowJob{backlogWorld: w}
	gate := quiet.step("authorize", e, run)
	if gate["job"] == "" {
		return false
	}
	j := &workflowJob{backlogWorld: w, untilThen: 1 + w.IntN(30)}
	if !calm {
		j.meanwhile = pick(w.world, nil, nil, func() { j.killed = true }, w.give, w.give, w.pass, w.pass)
	}
	w.running++
	day := time.Now().UTC().Format(time.DateOnly)
	ran := j.step("run-agent", e, run, "INPUT_PULL-REQUEST="+gate["issue"])
	w.running--
	w.log("  %s on #%s: %s, killed: %v", e.name, gate["issue"], ran["outcome"], j.killed)
	number, _ := strconv.Atoi(gate["issue"])
	o := w.orders[slices.IndexFunc(w.orders, func(o *order) bool { return o.issue == number })]
	switch {
	case j.killed:
		o.disputed = true
		w.count["killed jobs"]++
		quiet.step("authorize", e, run, "INPUT_DROPPED=true")
		return true
	case ran["outcome"] == "waiting":
		o.waited = true
	case ran["outcome"] == "ignored":
		w.count["lost races for a command"]++
	case ran["cost-usd"] == "1.0000":
		w.started(o, day, calm && w.running == 0)
	}
	if ran["backlog"] == "true" {
		w.count["passes that a job called for"]++
		w.workflow(event{name: "workflow_dispatch", payload: w.fake.DispatchEvent(fakehub.ActionsBot, nil)}, calm)
	}
	return true
}

func (w *backlogWorld) started(o *order, day string, alone bool) {
	o.starts++
	w.spent[day] += usdEach
	w.spent[day+o.by] += usdEach
	overtakes := slices.ContainsFunc(w.orders, func(older *order) bool {
		return older.issue < o.issue && older.by == o.by && older.waited && older.starts == 0 && !older.takenBack && !older.disputed
	})
	switch {
	case o.starts > 1:
		w.fail("#%d ran twice", o.issue)
	case o.takenBack:
		w.fail("#%d ran, though it was taken back or its person has left", o.issue)
	case w.spent[day] > w.perDay || w.spent[day+o.by] > w.perPerson:
		w.fail("#%d passed a limit", o.issue)
	case o.waited && alone && overtakes:
		w.fail("#%d ran before an older command", o.issue)
	case o.waited:
		w.count["commands that waited and ran"]++
	}
}

func (w *backlogWorld) give() {
	o := &order{by: pick(w.world, "sam", "mia")}
	if !w.trusted[o.by] || len(w.orders) >= 10 {
		return
	}
	o.issue = w.fake.OpenIssue(fakehub.Issue{Author: "olive", Title: "Greet", Labels: []string{state.DefaultStartLabel}})
	w.orders = append(w.orders, o)
	w.log("%s starts #%d", o.by, o.issue)
	if w.oneIn(2) {
		w.workflow(event{name: "issues", payload: w.fake.LabelEvent(o.issue, o.by, state.DefaultStartLabel)}, false)
	} else {
		w.workflow(event{name: "issue_comment", payload: w.fake.CommentEvent(w.fake.Comment(o.issue, o.by, "/ask Why?"))}, false)
	}
}

func (w *backlogWorld) pass() {
	w.log("a pass")
	w.workflow(event{name: "schedule", payload: fakehub.ScheduleEvent()}, false)
}

func (w *backlogWorld) nextDay() {
	w.log("the next day")
	time.Sleep(time.Until(w.fake.Now()))
	time.Sleep(time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)))
}

func (w *backlogWorld) takeBack() {
	for _, o := range w.orders {
		if o.waited && o.starts == 0 && w.oneIn(3) {
			w.log("#%d is taken back", o.issue)
			if o.takenBack = true; w.oneIn(2) {
				w.fake.SetState(o.issue, "olive", "closed")
			} else {
				stop := event{name: "issue_comment", payload: w.fake.CommentEvent(w.fake.Comment(o.issue, "olive", "/stop"))}
				(&workflowJob{backlogWorld: w}).step("run-agent", stop)
			}
			w.count["commands taken back"]++
		}
	}
}

func (w *backlogWorld) miaLeaves() {
	w.log("mia leaves")
	w.trusted["mia"] = false
	w.fake.AddPerson(fakehub.Person{Login: "mia"})
	for _, o := range w.orders {
		o.takenBack = o.takenBack || o.by == "mia"
	}
}

// drain lets days pass until nothing waits. By then each command has run, was taken back, or its person has been told.
func (w *backlogWorld) drain() {
	for busy := true; busy; {
		w.nextDay()
		busy = w.workflow(event{name: "schedule", payload: fakehub.ScheduleEvent()}, true)
	}
	for _, o := range w.orders {
		said := fmt.Sprint(w.fake.Comments(o.issue))
		switch {
		case strings.Contains(said, "autoducks:wait") || slices.Contains(w.fake.Issue(o.issue).Labels, state.BacklogLabel) && !o.disputed:
			w.fail("#%d still waits", o.issue)
		case strings.Contains(said, "is running.**"):
			w.fail("#%d still says that it runs", o.issue)
		case o.starts == 0 && !o.takenBack && !strings.Contains(said, "@"+o.by):
			w.fail("#%d never ran, and nobody is told", o.issue)
		}
	}
}

func TestWaitingCommandsRunOnceInOrderAndWithinTheLimits(t *testing.T) {
	total := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(max(*histories/8, 1)); seed++ {
		synctest.Test(t, func(t *testing.T) {
			w := &backlogWorld{spent: map[string]int{}, world: &world{
				Rand: rand.New(rand.NewPCG(seed, 0)), t: t, count: total,
			}}
			w.trusted = map[string]bool{"sam": true, "mia": true}
			w.perDay, w.perPerson = 2+w.IntN(3), 1+w.IntN(4)
			w.fake = testkit.GitHub(t, fakehub.Options{NoListener: true, Terse: true, Files: map[string]string{
				config.Path: fmt.Sprintf(`{"limits": {"usd_per_day": %d, "usd_per_person_per_day": %d}}`, w.perDay, w.perPerson),
			}})
			for _, login := range []string{"olive", "sam", "mia"} {
				w.fake.AddPerson(fakehub.Person{Login: login, Role: fakehub.Write, Member: true})
			}
			for range 6 + w.IntN(8) {
				pick(w.world, w.give, w.give, w.give, w.give, w.give, w.pass, w.nextDay, w.takeBack)()
			}
			if w.oneIn(4) {
				w.miaLeaves()
			}
			if w.drain(); w.failure != "" {
				t.Fatalf("%s (-histories 1 -seed %d)\n%s", w.failure, seed, strings.Join(w.story, "\n"))
			}
		})
	}
	for _, what := range []string{
		"commands that waited and ran", "commands taken back", "killed jobs", "lost races for a command", "passes that a job called for",
	} {
		if t.Logf("%8d %s", total[what], what); total[what] == 0 && *histories >= usualHistories {
			t.Errorf("no history had: %s", what)
		}
	}
}
