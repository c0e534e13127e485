package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

var noon = time.Date(2026, time.March, 30, 12, 0, 0, 0, time.UTC)

type world struct {
	*fakehub.Hub
	t      *testing.T
	repo   *github.Repo
	limits config.Limits
}

func newWorld(t *testing.T, limits config.Limits) *world {
	t.Parallel()
	fake := testkit.GitHub(t, fakehub.Options{})
	w := &world{Hub: fake, t: t, limits: limits}
	w.use(fake.AddToken(fakehub.Token{Permissions: map[string]string{"contents": "read", "issues": "write"}}))
	return w
}

func (w *world) use(token string) {
	var err error
	w.repo, err = github.Open(github.Options{APIURL: w.URL, Repository: w.Repo, Token: token, Redactor: redact.New(token)})
	testkit.Must(w.t, err)
}

func (w *world) account(person string) *ledger.Charge {
	return &ledger.Charge{GitHub: w.repo, Limits: w.limits, Person: person, Verb: "execute", On: 7}
}

// gets reserves $5, and checks what comes of it.
func (w *world) gets(person string, now time.Time, want float64) *ledger.Charge {
	w.t.Helper()
	account := w.account(person)
	if usd, _, err := account.Reserve(w.t.Context(), 5, now); err != nil || usd != want {
		w.t.Fatalf("%s got $%v, want $%v: %v", person, usd, want, err)
	}
	return account
}

func (w *world) isRefused(person string, now time.Time, want string) {
	w.t.Helper()
	_, by, err := w.account(person).Reserve(w.t.Context(), 5, now)
	if got := fmt.Sprint(err, " until ", by.RenewsAt()); err == nil || !strings.Contains(got, want) {
		w.t.Fatalf("got %s, want %q", got, want)
	}
}

func TestAJobGetsTheLeastOfWhatIsLeft(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerPersonPerDay: 6, USDPerDay: 10, USDPerMonth: 12})
	first := w.gets("olive", noon, 5)
	w.gets("Olive", noon, 1)
	w.isRefused("olive", noon, "the $6.00 of limits.usd_per_person_per_day are spent or reserved until 2026-03-31 00:00 UTC")
	w.gets("mia", noon, 4)
	w.isRefused("sam", noon, "limits.usd_per_day")
	testkit.Must(t, first.Settle(t.Context(), 3.75, 0))
	w.gets("sam", noon.In(time.FixedZone("already tomorrow", 13*3600)), 1.25)
	w.gets("olive", noon.AddDate(0, 0, 1), 2)
	w.isRefused("olive", noon, "limits.usd_per_month are spent or reserved until 2026-04-01 00:00 UTC")
	w.gets("olive", noon.AddDate(0, 0, 2), 5)
}

func TestNothingStartsWithLessThanAFifth(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerRun: 5, USDPerDay: 10})
	for day, spent := range []float64{9, 9.01} {
		now := noon.AddDate(0, 0, day)
		testkit.Must(t, w.gets("olive", now, 5).Settle(t.Context(), spent, 0))
		room, err := ledger.RoomNow(t.Context(), w.repo, w.limits, now)
		testkit.Must(t, err)
		_, _, err = w.account("mia").Reserve(t.Context(), 5, now)
		testkit.Equal(t, "the room, and the reservation", []bool{room.IsEnoughFor("mia"), err == nil}, []bool{spent == 9, spent == 9})
	}
}

func TestARefusalWritesNothing(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 5})
	w.gets("olive", noon, 5)
	w.ResetRequests()
	if w.isRefused("olive", noon, "usd_per_day"); len(w.Writes()) > 0 {
		t.Error(w.Writes())
	}
}

func TestARunTakesSixRequestsAtMost(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerMonth: 10_002.5})
	testkit.Must(t, w.repo.ProveAccess(t.Context())) // A job's token has been accepted by now, since it has read the config.
	run := func(want float64) {
		t.Helper()
		w.ResetRequests()
		testkit.Must(t, w.gets("olive", noon, want).Settle(t.Context(), 0, 0))
		if requests := w.Requests(); len(requests) > 6 {
			t.Errorf("%d requests: %v", len(requests), requests)
		}
		t.Log(len(w.Requests()), "requests")
	}
	run(5)
	for i := range 10_000 {
		for _, act := range []string{"reserved $5", "spent $1"} {
			w.Rename(1, fakehub.ActionsBot, fmt.Sprintf("Spend 2026-03-%02d v1: p%d %s.0000 for fix on #7 (%x)", 1+i/334, i%200, act, i))
		}
	}
	testkit.Must(t, w.gets("olive", noon, 2.5).Settle(t.Context(), 0, 0)) // It writes the totals, as each of those runs would have.
	for range 300 {
		w.OpenIssue(fakehub.Issue{Author: "mallory", Title: "Spend 2026-03", Labels: []string{state.LedgerLabel}})
		w.Comment(1, "mallory", "Spend 2026-03-30 v1: mallory reserved $9.0000 for fix on #7 (abc)")
	}
	run(2.5)
}

func TestATimelineThatLagsIsReadAgain(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 7})
	w.gets("olive", noon, 5)
	w.Inject(fakehub.Fault{Match: "POST /graphql", Nth: 2, Kind: fakehub.WrongShape,
		Message: `{"data": {"repository": {"issue": {"timelineItems": {"pageInfo": {"hasPreviousPage": false}, "nodes": []}}}}}`})
	w.gets("olive", noon, 2)
}

func TestAStrangersLookAlikeIsNoLedger(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 7})
	w.AddPerson(fakehub.Person{Login: "tria", Role: fakehub.Triage})
	w.AddPerson(fakehub.Person{Login: "reed", Role: fakehub.Read, Member: true})
	for _, author := range []string{"mallory", "reed", "tria", fakehub.ActionsBot} { // A template or a workflow puts the label.
		forged := w.OpenIssue(fakehub.Issue{
			Author: author, Title: "Spend 2026-03", Labels: []string{state.LedgerLabel, state.LedgerLabelOf("2026-03")},
		})
		w.Rename(forged, author, "Spend 2026-03-30 v1: olive reserved $7.0000 for fix on #7 (abc)")
	}
	w.gets("olive", noon, 5)
	w.gets("olive", noon, 2)
}

func TestTriageRightsCannotResetTheMonth(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 7})
	w.gets("olive", noon, 5)
	w.Unlabel(1, "tria", state.LedgerLabel)
	w.SetState(1, "tria", "open")
	w.gets("olive", noon, 2)
}

func TestALabelThatNamesNoLedgerStopsEveryJob(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 7})
	for _, description := range []string{"", "Our bill", "#99 was deleted"} {
		w.DefineLabel(state.LedgerLabel+"-2026-03", description)
		w.isRefused("olive", noon, "delete the label autoducks:ledger-2026-03")
	}
}

func TestEachWhoFindsTheLedgerGoneSaysWhatFollows(t *testing.T) {
	const remedy = "delete the label autoducks:ledger-2026-03"
	w := newWorld(t, config.Limits{USDPerDay: 7})
	running := w.gets("olive", noon, 5)
	w.Inject(fakehub.Fault{Match: "PATCH .*/issues/1$", Status: 410})
	if err := running.Settle(t.Context(), 1, 0); !strings.Contains(fmt.Sprint(err), "at its reservation of $5.00") {
		t.Error(err)
	}
	w.DefineLabel(state.LedgerLabel+"-2026-03", "#99")
	if _, err := ledger.Read(t.Context(), w.repo, noon, noon); !strings.Contains(fmt.Sprint(err), remedy) {
		t.Error(err)
	}
	moved := w.account("mia")
	moved.GitHub = redirected{w.repo}
	if _, _, err := moved.Reserve(t.Context(), 5, noon); !strings.Contains(fmt.Sprint(err), remedy) {
		t.Error(err)
	}
}

// redirected finds an issue that was moved, as REST does and GraphQL does not.
type redirected struct{ *github.Repo }

func (redirected) Issue(context.Context, int) (github.Issue, error) {
	return github.Issue{Number: 3}, nil
}

func TestAJobThatOpensTheMonthTooLateJoinsTheFirst(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 7})
	w.gets("olive", noon, 5)
	w.Inject(fakehub.Fault{Match: "GET .*/labels/", Nth: 1, Status: 404}) // It looked before the first job had made the label.
	w.gets("mia", noon, 2)
	if spare := w.Issue(2); spare.State != "closed" {
		t.Errorf("%+v", spare)
	}
}

func TestSpendOutlastsEditsAndAnotherToken(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 12})
	w.gets("olive", noon, 5)
	w.SetState(1, "olive", "open")
	w.gets("olive", noon, 5)
	w.Rename(1, "olive", "Our bill")
	w.EditBody(1, "olive", "What is this?")
	w.use(w.AddToken(fakehub.Token{Login: "pond-app[bot]"}))
	w.gets("olive", noon, 2)
}

func TestALaterVersionIsNotPassedOver(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 50})
	w.gets("olive", noon, 5)
	w.Rename(1, fakehub.ActionsBot, "Spend 2026-03-30 v2: something else")
	w.isRefused("olive", noon, "needs a later release")
}

func TestReadGivesEachJobOnce(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 50})
	if _, err := ledger.Read(t.Context(), w.repo, noon, noon); !errors.Is(err, ledger.ErrNoLedger) {
		t.Error(err)
	}
	w.gets("early", noon.AddDate(0, 0, -1), 5)
	testkit.Must(t, w.gets("olive", noon, 5).Settle(t.Context(), 0.42, 8))
	testkit.Must(t, w.gets("idle", noon, 5).Settle(t.Context(), 0, 0))
	w.gets("died", noon.AddDate(0, 0, 2), 5)
	entries, err := ledger.Read(t.Context(), w.repo, noon, noon.AddDate(0, 0, 2))
	testkit.Must(t, err)
	got := ""
	for _, e := range entries {
		got += fmt.Sprintln(e.Day, e.Person, e.Amount.USD(), e.Pull, e.Settled)
	}
	if got != "2026-03-30 olive 0.42 8 true\n2026-04-01 died 5 0 false\n" {
		t.Error(got)
	}
}
