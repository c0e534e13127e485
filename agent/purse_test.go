package agent_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/worker"
)

// Each run of these worlds spends $0.25. A month's limit keeps a test that runs across midnight from starting anew.
func limited(t *testing.T, usd string) *world {
	w := configured(t, `{"limits": {"usd_per_month": `+usd+`}}`)
	w.script["ask"] = func(*launch) any { return object{"answer": "It quacks."} }
	return w
}

func (w *world) ledger() fakehub.Issue {
	w.T.Helper()
	ledgers := slices.DeleteFunc(w.Issues(), func(issue fakehub.Issue) bool { return !slices.Contains(issue.Labels, state.LedgerLabel) })
	if len(ledgers) != 1 {
		w.T.Fatalf("%d ledgers, want 1", len(ledgers))
	}
	return ledgers[0]
}

func TestACommandGetsWhatIsLeftAndThenNothing(t *testing.T) {
	testkit.Slow(t)
	w := limited(t, "0.4")
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.ledger().Title, "olive spent $0.2500 for execute on #1 in #3")
	w.expect(w.say("/ask Why?"), "done")
	testkit.Says(t, strings.Join(w.ourComments(1), "\n"), "could spend only $0.15", "`limits.usd_per_month`")

	w.expect(w.say("/revert"), "done")
	w.expect(w.say("/close"), "done")
	w.SetState(1, maintainer, "open")
	launches := len(w.launches)
	w.expect(w.say("/ask Why?"), "waiting")
	now := time.Now().UTC()
	testkit.Says(t, w.status(), "spent or reserved", "after "+now.AddDate(0, 1, 1-now.Day()).Format(time.DateOnly)+" 00:00 UTC")
	testkit.Equal(t, "launches", len(w.launches), launches)
	t.Log(w.status())
}

func TestAStoppedRunNamesTheLimitThatStoppedIt(t *testing.T) {
	testkit.Slow(t)
	for limits, key := range map[string]string{
		`"usd_per_day": 2`: "usd_per_day", `"usd_per_day": 3, "usd_per_person_per_day": 2`: "usd_per_person_per_day",
		`"usd_per_day": 5`: "usd_per_run",
	} {
		w := configured(t, `{"limits": {`+limits+`}}`)
		w.script["developer"] = func(l *launch) any { l.sh("touch half"); return worker.ErrOverBudget }
		ran := w.expect(w.say("/execute"), "stopped")
		testkit.Says(t, w.status(), "`/execute`:** the budget (limits."+key+") is spent")
		if key != "usd_per_run" {
			testkit.Says(t, w.status(), "only $2.00", "starts anew at 20")
			testkit.NeverSays(t, ran.Summary, "usd_per_run")
		}
	}
}

func TestALaterJobNamesTheLimitThatCutItsRun(t *testing.T) {
	testkit.Slow(t)
	w := limited(t, "4.25").withCrew("a", "b")
	event := w.CommentEvent(w.Comment(1, maintainer, "/engineer #auto:execute"))
	w.expect(w.deliver(event, "INPUT_TASK=first"), "spread")
	w.script["developer"] = func(*launch) any { return worker.ErrOverBudget }
	testkit.Says(t, w.expect(w.deliver(event, "INPUT_TASK=3"), "stopped").Summary, "the budget (limits.usd_per_month) is spent")
}

func TestTheLedgerAddsSixRequestsAtMostAndNoneUnasked(t *testing.T) {
	testkit.Slow(t)
	w := limited(t, "50")
	requests := func() int {
		w.issue = w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "A question"})
		w.ResetRequests()
		w.expect(w.say("/ask Why?"), "done")
		return len(slices.DeleteFunc(w.Requests(), func(r fakehub.Request) bool { return r.Git }))
	}
	first, second := requests(), requests()
	testkit.Must(t, w.SetFile(config.Path, "{}"))
	before := w.ledger().Title
	without := requests()
	testkit.Equal(t, "requests added", []int{first - without, second - without}, []int{6, 6})
	testkit.Equal(t, "the last entry", w.ledger().Title, before)
}

func TestNothingRunsWithoutTheLedger(t *testing.T) {
	t.Parallel()
	w := limited(t, "50")
	w.expect(w.say("/ask Why?"), "done")
	w.Inject(fakehub.Fault{Match: "POST /graphql", Status: 403})
	w.expect(w.say("/execute"), "failed")
	testkit.Says(t, w.status(), "without the ledger")
	testkit.Equal(t, "developers", len(w.launchesOf("developer")), 0)
}

func TestNoCommandWorksOnTheLedger(t *testing.T) {
	t.Parallel()
	w := limited(t, "50")
	w.expect(w.say("/ask Why?"), "done")
	before := w.ledger()
	w.SetState(before.Number, maintainer, "open")
	w.Unlabel(before.Number, maintainer, state.LedgerLabel)
	for _, text := range []string{"/architect", "/revert"} {
		testkit.Says(t, w.expect(w.sayOn(before.Number, maintainer, text), "refused").Summary, "is the ledger")
	}
	after := w.Issue(before.Number)
	testkit.Equal(t, "the ledger", after.Title+after.Body, before.Title+before.Body)
}

func TestTheJobThatHandsOutAWavePaysForIt(t *testing.T) {
	testkit.Slow(t)
	w := limited(t, "4.25").withCrew("a", "b", "c:a,b")
	event := w.CommentEvent(w.Comment(1, maintainer, "/architect #auto:engineer+execute"))
	job := func(task, outcome string, env ...string) result {
		return w.expect(w.deliver(event, append(env, "INPUT_TASK="+task)...), outcome)
	}
	testkit.Equal(t, "tasks", job("first", "spread").Outputs["tasks"], "[3,4]")
	testkit.Says(t, w.ourComments(1)[0], `"share_usd":1,"left_usd":2`)
	testkit.Says(t, w.ledger().Title, "olive spent $2.2500 for architect+engineer+execute")

	testkit.Must(t, w.SetFile(config.Path, `{"limits": {"usd_per_month": 2.25}}`))
	w.script["developer"] = writesItsTask
	asShipped := fakehub.Token{Permissions: map[string]string{"contents": "write", "issues": "read", "pull-requests": "write"}}
	job("3", "done", "INPUT_GITHUB-TOKEN="+w.AddToken(asShipped))
	job("next", "waiting")
	testkit.Says(t, w.status(), "limits.usd_per_month")
	testkit.NeverSays(t, w.allSaid(1), "is running")
	w.fund()
	w.expect(w.pass("INPUT_TASK=first"), "done")
}

func TestAFollowUpWaitsForMoneyAndUsesNoRound(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.script["ask"] = func(*launch) any { return object{"answer": "It quacks."} }
	testkit.Must(t, w.SetFile(config.Path, `{"limits": {"usd_per_month": 0.25}}`))
	w.expect(w.reviewBy("mia", "Louder."), "done")
	testkit.Says(t, w.ledger().Title, "mia spent $0.2500 for fix on #2 in #2")
	w.expect(w.ciFails(), "ignored")
	testkit.Says(t, w.onlyNotice(), "@olive", "A follow-up is waiting", "00:00 UTC")
	t.Log(w.onlyNotice())

	w.fund()
	testkit.Equal(t, "backlog", w.expect(w.say("/ask Why?"), "done").Outputs["backlog"], "true")
	w.expect(w.pass(), "done")
	testkit.Equal(t, "the label", w.inBacklog(2), false)
	testkit.Says(t, strings.Join(w.ourComments(2), "\n"), "Follow-up 2 of 3")
}

func TestAFollowUpThatWaitsForMoneyLetsOthersGoFirst(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	testkit.Must(t, w.SetFile(config.Path, `{"limits": {"usd_per_person_per_day": 0.25}}`))
	w.issue = w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet the geese"})
	later, err := strconv.Atoi(w.expect(w.say("/execute"), "done").Outputs["pull-request"]) // That was all of olive's money.
	testkit.Must(t, err)
	w.expect(w.ciFails(), "ignored")
	testkit.Says(t, w.onlyNotice(), "limits.usd_per_person_per_day")

	w.Review(later, fakehub.Review{Author: "mia", State: "CHANGES_REQUESTED", Body: "Louder."})
	testkit.Equal(t, "the actor", w.expect(w.pass(), "done").Outputs["actor"], "mia")
}

func TestAJobThatPanicsCountsAtItsReservation(t *testing.T) {
	t.Parallel()
	w := limited(t, "50")
	w.script["ask"] = func(*launch) any { panic("a fault of ours") }
	defer func() {
		testkit.Equal(t, "the panic", fmt.Sprint(recover()), "a fault of ours")
		testkit.Says(t, w.ledger().Title, "olive reserved $5.0000")
	}()
	w.say("/ask Why?")
}
