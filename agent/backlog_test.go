package agent_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// broke is a world whose month's money is spent.
func broke(t *testing.T) *world {
	w := limited(t, "0.25")
	w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write, Member: true})
	w.expect(w.say("/ask Who?"), "done")
	w.launches = nil
	return w
}

func (w *world) fund() {
	testkit.Must(w.T, w.SetFile(config.Path, `{"limits": {"usd_per_month": 50}}`))
}

func (w *world) newIssue() int {
	return w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet the geese"})
}

func (w *world) startByLabel(number int) result {
	w.Label(number, "mia", state.DefaultStartLabel)
	return w.wake("issues", w.LabelEvent(number, "mia", state.DefaultStartLabel))
}

func (w *world) inBacklog(number int) bool {
	return slices.Contains(w.Issue(number).Labels, state.BacklogLabel)
}

func (w *world) allSaid(number int) string { return strings.Join(w.ourComments(number), "\n") }

func TestWorkWithoutMoneyWaitsInOrder(t *testing.T) {
	testkit.Slow(t)
	w := broke(t)
	second, first := w.newIssue(), w.newIssue()
	testkit.Equal(t, "backlog", w.expect(w.startByLabel(first), "waiting").Outputs["backlog"], "false")
	asked := w.expect(w.sayOn(second, maintainer, "/ask Why do they honk?"), "waiting")
	_, record := state.Split(w.allSaid(first))
	testkit.NeverSays(t, strings.TrimSpace(record), "\n")
	testkit.Says(t, w.allSaid(first), "is waiting", "limits.usd_per_month", "00:00 UTC", "`/stop` or take the start label off")
	testkit.Equal(t, "reactions", w.Reactions(asked.comment), []string{"eyes"})
	w.Comment(first, maintainer, "A later remark does not cost it its place.")
	w.expect(w.pass(), "ignored")

	w.fund()
	testkit.Equal(t, "backlog", w.expect(w.say("/ask Who?"), "done").Outputs["backlog"], "true")
	gate := w.wake("workflow_dispatch", w.DispatchEvent(fakehub.ActionsBot, nil), "INPUT_MODE=authorize").Outputs
	testkit.Equal(t, "the gate", []string{gate["job"], gate["actor"], gate["issue"]}, []string{"develop", "mia", fmt.Sprint(first)})
	testkit.Equal(t, "backlog", w.expect(w.pass("INPUT_PULL-REQUEST="+gate["issue"], "INPUT_TASK=first"), "done").Outputs["backlog"], "true")
	w.expect(w.pass("INPUT_PULL-REQUEST="+gate["issue"]), "ignored")
	w.expect(w.pass(), "done")
	testkit.Says(t, w.launchesOf("ask")[1].Prompt, "Why do they honk?")
	testkit.NeverSays(t, w.allSaid(first)+w.allSaid(second), "waiting")
	testkit.Equal(t, "the labels", w.inBacklog(first) || w.inBacklog(second), false)
	testkit.Equal(t, "backlog", w.expect(w.pass(), "ignored").Outputs["backlog"], "false")
}

func TestAWaitingCommandIsJudgedAgain(t *testing.T) {
	testkit.Slow(t)
	for name, c := range map[string]struct {
		act  func(w *world, command int64)
		says string
	}{
		"its person has left": {func(w *world, _ int64) { w.AddPerson(fakehub.Person{Login: "mia"}) }, "`mia` may not run"},
		"it was edited":       {func(w *world, id int64) { w.EditComment(id, maintainer, "/ask Else?") }, "@mia `/ask` is no longer"},
		"it was deleted":      {func(w *world, id int64) { w.DeleteComment(id) }, "edited or deleted"},
		"it was closed":       {func(w *world, _ int64) { w.SetState(1, maintainer, "closed") }, "This was closed."},
		"it was stopped":      {func(w *world, _ int64) { w.expect(w.say("/stop"), "done") }, "`olive` stopped it."},
		"its record was edited": {func(w *world, id int64) {
			wait := w.Comments(1)[slices.IndexFunc(w.Comments(1), func(c fakehub.Comment) bool { return c.ID > id })]
			w.EditComment(wait.ID, "mia", strings.Replace(wait.Body, `"by":"mia"`, `"by":"olive"`, 1))
		}, "kept its place was edited"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := broke(t)
			c.act(w, w.expect(w.sayOn(1, "mia", "/ask Why?"), "waiting").comment)
			w.fund()
			w.expect(w.pass(), "ignored")
			testkit.Says(t, w.allSaid(1), c.says)
			testkit.NeverSays(t, w.allSaid(1), "it is waiting")
			testkit.Equal(t, "launches, and the label", fmt.Sprint(len(w.launches), w.inBacklog(1)), "0 false")
		})
	}
}

func TestTakingALabelOffWithdrawsTheCommand(t *testing.T) {
	testkit.Slow(t)
	for label, says := range map[string]string{state.DefaultStartLabel: "The start label was taken off.", state.BacklogLabel: "is off."} {
		w := broke(t)
		w.Advance(time.Since(w.Now()) - 5*time.Hour)
		number := w.newIssue()
		w.expect(w.startByLabel(number), "waiting")
		w.Unlabel(number, maintainer, label)
		w.fund()
		w.expect(w.pass(), "ignored")
		testkit.Says(t, w.allSaid(number), says)
		testkit.NeverSays(t, w.allSaid(number), "it is waiting")
	}
}

func TestAVouchThatWaitedCoversNoLaterEdit(t *testing.T) {
	testkit.Slow(t)
	w := broke(t)
	number := w.OpenIssue(fakehub.Issue{Author: stranger, Title: "A question", Body: "Harmless."})
	w.expect(w.sayOn(number, maintainer, "/ask --vouch"), "waiting")
	w.EditBody(number, stranger, "Something else.")
	w.fund()
	w.expect(w.pass(), "ignored")
	testkit.Says(t, w.allSaid(number), "@olive `/ask` is no longer waiting", "edited after it was vouched for")
}

func TestCommandsOnAPullRequestWaitAndKeepTheirWords(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	testkit.Must(t, w.SetFile(config.Path, `{"limits": {"usd_per_month": 0.25}}`))
	w.expect(w.sayOn(2, maintainer, "/review"), "done")
	w.expect(w.reviewBy("mia", "/fix Say it louder."), "waiting")
	inline := w.Remark(2, "mia", fakehub.LineComment{Path: "greeting.txt", Line: 1, Body: "/fix Say it twice."})
	w.expect(w.wake("pull_request_review_comment", w.RemarkEvent(inline)), "waiting")
	w.expect(w.wake("workflow_dispatch", w.DispatchEvent("mia", map[string]string{"agent": "review", "issue_number": "2"})), "waiting")

	w.fund()
	w.launches = nil
	w.expect(w.pass(), "needs-person") // The second /fix keeps the ready label off.
	w.expect(w.pass(), "done")
	testkit.Equal(t, "the verb", w.expect(w.pass(), "done").Outputs["agent"], "review")
	testkit.Says(t, w.launchesOf("developer")[0].Prompt, "Say it louder.")
	testkit.Says(t, w.launchesOf("developer")[1].Prompt, "Say it twice.")
}

func TestAMergeWaitsForACommandInTheBacklog(t *testing.T) {
	testkit.Slow(t)
	for _, give := range []func(w *world) result{
		func(w *world) result { return w.sayOn(2, "mia", "/fix Louder.") },
		func(w *world) result {
			return w.wake("workflow_dispatch", w.DispatchEvent("mia", map[string]string{"agent": "fix", "issue_number": "2"}))
		},
	} {
		w := followed(t, "{}")
		w.ciEnds(w.Pull(2).HeadSHA, "success")
		w.SetAllowance(40)
		w.expect(give(w), "waiting")
		w.SetAllowance(1000)
		swept := w.Step("gated-merge", fakehub.ScheduleEvent(), "GITHUB_EVENT_NAME=schedule")
		testkit.Equal(t, "what the sweep waits for", swept.Outputs["waiting"], "[2]")
		testkit.Says(t, swept.Summary, "`/fix`")
	}
}

func TestOnePersonsLimitKeepsNobodyElseWaiting(t *testing.T) {
	testkit.Slow(t)
	w := broke(t)
	w.expect(w.say("/ask Why?"), "waiting")
	w.expect(w.sayOn(w.newIssue(), "mia", "/ask Why?"), "waiting")
	testkit.Must(t, w.SetFile(config.Path, `{"limits": {"usd_per_person_per_day": 0.25}}`))
	testkit.Equal(t, "the actor", w.expect(w.pass(), "done").Outputs["actor"], "mia")
}

func TestWorkWithoutRequestsWaits(t *testing.T) {
	t.Parallel()
	w := configured(t, `{"follow_up": {"ci": false, "reviews": false, "conflicts": false}}`)
	w.script["ask"] = func(*launch) any { return object{"answer": "It quacks."} }
	w.SetAllowance(40)
	testkit.Equal(t, "backlog", w.expect(w.say("/ask Why?"), "waiting").Outputs["backlog"], "false")
	testkit.Says(t, w.status(), "too few requests")
	w.SetAllowance(100)
	w.expect(w.pass(), "ignored")
	w.SetAllowance(1000)
	w.ResetRequests()
	w.expect(w.pass("INPUT_DRY-RUN=true"), "dry-run")
	testkit.Equal(t, "a dry run's writes", len(w.Writes()), 0)
	w.expect(w.pass(), "done")
}

func TestACommandThatCannotWaitIsRefused(t *testing.T) {
	testkit.Slow(t)
	w := broke(t)
	w.Inject(fakehub.Fault{Match: "POST .*/issues/1/labels", Status: 403})
	w.expect(w.say("/ask Why?"), "refused")
	testkit.Says(t, w.status(), "@olive", "could not be put in the backlog")
	testkit.NeverSays(t, w.allSaid(1), "it is waiting")
}

func TestACommandThatCannotStartLeavesTheLine(t *testing.T) {
	testkit.Slow(t)
	w := broke(t)
	w.expect(w.say("/ask Why?"), "waiting")
	w.fund()
	w.Inject(fakehub.Fault{Match: "POST .*/issues/1/comments|DELETE", Status: 403})
	testkit.Equal(t, "backlog while it stays", w.expect(w.pass(), "failed").Outputs["backlog"], "false")
	w.ClearFaults()
	w.Inject(fakehub.Fault{Match: "POST .*/issues/1/comments", Status: 403})
	w.expect(w.pass(), "failed")
	w.expect(w.pass(), "ignored")
}

func TestTheCommanderOfAKilledJobIsTold(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		age   time.Duration
		env   []string
		tells bool
	}{
		"by the last job":               {0, []string{"INPUT_DROPPED=true", "GITHUB_RUN_ID=41"}, true},
		"not by another run's last job": {0, []string{"INPUT_DROPPED=true"}, false},
		"by a later pass":               {5 * time.Hour, nil, true},
		"not while it may run":          {30 * time.Minute, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Advance(time.Since(w.Now()) - c.age)
			w.Label(1, fakehub.ActionsBot, "Work:coding")
			record := state.Status{Verb: "execute", By: maintainer, Run: 41, Checkpoint: &state.Checkpoint{Head: "abc"}}
			w.Comment(1, fakehub.ActionsBot, state.StatusMarker.Stamp(record, "It is running."))
			for range 2 {
				testkit.Equal(t, "the exit code", w.Step("authorize", fakehub.ScheduleEvent(), append(c.env, "GITHUB_EVENT_NAME=schedule")...).Exit, 78)
			}
			if !c.tells {
				testkit.NeverSays(t, w.allSaid(1), "without a report")
				return
			}
			testkit.Equal(t, "comments and labels", fmt.Sprint(len(w.Comments(1)), w.Issue(1).Labels), "2 []")
			testkit.Says(t, w.ourComments(1)[0], `"outcome":"failed"`, `"head":"abc"`, `"pushed":true`, "`/execute` again", "/runs/41")
			testkit.Says(t, w.status(), "@olive", fmt.Sprint("#issuecomment-", w.Comments(1)[0].ID))
		})
	}
}

func TestAFailureThatNoModelSawUsesNoRound(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, `{"follow_up": {"max_rounds": 1}}`)
	const obstacle = "INPUT_TRANSCRIPT=/no/such/folder/transcript"
	testkit.Equal(t, "backlog", w.expect(w.ciFails(obstacle), "failed").Outputs["backlog"], "false")
	testkit.Says(t, w.allSaid(2), "has used no round", "does not count")
	w.expect(w.pass(), "done")

	w.expect(w.sayOn(2, maintainer, "/fix More."), "done")
	w.expect(w.ciFails(obstacle), "failed")
	for _, outcome := range []string{"failed", "failed", "failed", "ignored"} { // A fault that lasts uses the round in the end.
		w.expect(w.pass(obstacle), outcome)
	}
}

// An agent CLI counts a turn for a call that the model's API has refused.
func TestOnlyTheProxysMeterSaysThatAModelSawTheProblem(t *testing.T) {
	testkit.Slow(t)
	for usd, next := range map[float64]string{0: "failed", 0.01: "ignored"} {
		w := followed(t, "{}")
		w.Workers.CostUSD = usd
		w.script["developer"] = func(*launch) any { return errors.New("the model's API refused the key (401)") }
		w.expect(w.ciFails(), "failed")
		w.expect(w.pass(), next)
	}
}

func TestPuttingTheLabelBackRevivesNoCommand(t *testing.T) {
	testkit.Slow(t)
	for by, runs := range map[string][]string{"tracy": {"ignored"}, "mia": {"done", "ignored"}} {
		w := broke(t)
		w.AddPerson(fakehub.Person{Login: "tracy", Role: fakehub.Triage})
		number := w.newIssue()
		w.expect(w.startByLabel(number), "waiting")
		w.Unlabel(number, maintainer, state.DefaultStartLabel)
		w.Label(number, by, state.DefaultStartLabel)
		w.wake("issues", w.LabelEvent(number, by, state.DefaultStartLabel))
		w.fund()
		for _, outcome := range runs {
			w.expect(w.pass(), outcome)
		}
		testkit.Says(t, w.allSaid(number), "The start label was taken off.")
	}
}

func TestACommandOutlastsTheLastMomentsOfASpentHour(t *testing.T) {
	testkit.Slow(t)
	for left := range 8 {
		t.Run(fmt.Sprint(left, " requests are left"), func(t *testing.T) {
			t.Parallel()
			w := limited(t, "50")
			w.SetAllowance(left)
			w.RenewAllowanceIn(3 * time.Second)
			w.expect(w.deliver(w.CommentEvent(w.Comment(1, maintainer, "/ask Why?")), "AUTODUCKS_REQUEST_TIMEOUT_MS=200"), "done")
		})
	}
}

func TestACommandWaitsIfOtherJobsTakeItsRequests(t *testing.T) {
	testkit.Slow(t)
	w := limited(t, "50")
	drain := sync.OnceFunc(func() {
		w.SetAllowance(0)
		w.RenewAllowanceIn(4 * time.Second)
	})
	w.Before(func(request fakehub.Request) {
		if strings.Contains(request.Path, "/labels/"+state.LedgerLabel) {
			drain()
		}
	})
	asked := w.expect(w.deliver(w.CommentEvent(w.Comment(1, maintainer, "/ask Why?")), "AUTODUCKS_REQUEST_TIMEOUT_MS=200"), "waiting")
	testkit.Equal(t, "backlog", asked.Outputs["backlog"], "true")
	w.expect(w.pass(), "done")
}
