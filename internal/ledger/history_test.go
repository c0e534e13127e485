package ledger_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
)

const (
	histories   = 600
	jobsInEach  = 30
	dearestCall = 0.3
	rounding    = 0.0001
)

var errFault = errors.New("a fault")

// A history is jobs on one repository, taking turns at each request in an order that a seed picks.
type history struct {
	*rand.Rand
	limits  config.Limits
	now     time.Time
	issues  []github.Issue
	labels  map[string]string
	renames map[int][]github.Rename
	jobs    []*job
}

// A job keeps its own books, which are the oracle.
type job struct {
	*history
	turn func(struct{}) bool

	person         string
	began          time.Time
	granted, spent float64
	dead, refused  bool
	waited         bool
}

// request lets other jobs go first, and may fail, lose the reply, or be sent twice. A job that has died sends nothing.
func (j *job) request(repeatable bool, effect func()) error {
	if j.dead = j.dead || !j.turn(struct{}{}); j.dead {
		return errFault
	}
	luck := j.IntN(60)
	if luck == 0 {
		return errFault
	}
	effect()
	if luck == 1 {
		return errFault
	} else if luck == 2 && repeatable {
		return j.request(repeatable, effect)
	}
	return nil
}

func (j *job) LabelDescription(_ context.Context, name string) (description string, err error) {
	if err = j.request(true, func() { description = j.labels[name] }); err == nil && description == "" {
		err = &github.Error{Status: http.StatusNotFound}
	}
	return description, err
}

func (j *job) DefineLabel(_ context.Context, name, description string) (string, error) {
	err := j.request(true, func() { j.labels[name] = cmp.Or(j.labels[name], description) })
	return j.labels[name], err
}

func (j *job) Issue(_ context.Context, number int) (issue github.Issue, err error) {
	err = j.request(true, func() { issue = j.issues[number-1] })
	return issue, err
}

func (j *job) Renames(_ context.Context, number int, from string) (renames []github.Rename, err error) {
	start, _ := strconv.Atoi(from)
	err = j.request(true, func() { renames = slices.Clone(j.renames[number][start:]) })
	return renames, err
}

func (j *job) CreateIssue(_ context.Context, title, body string, labels ...string) (issue github.Issue, err error) {
	err = j.request(false, func() {
		issue = github.Issue{Number: len(j.issues) + 1, Title: title, Body: body, Labels: labels, Author: github.User{Login: "a[bot]", Bot: true}}
		j.issues = append(j.issues, issue)
	})
	return issue, err
}

func (j *job) CloseIssue(context.Context, int, github.CloseReason) error {
	return j.request(true, func() {})
}

func (j *job) RenameAndClose(_ context.Context, number int, title, body string) error {
	return j.request(true, func() {
		issue := &j.issues[number-1]
		if issue.Title != title {
			j.renames[number] = append(j.renames[number], github.Rename{ID: strconv.Itoa(len(j.renames[number])), Title: title})
		}
		if issue.Title = title; body != "" {
			issue.Body = body
		}
	})
}

// run waits for room and tries again, as a command in the backlog does.
func (j *job) run(turn func(struct{}) bool) {
	j.turn = turn
	for range 2 {
		if j.try(); !j.refused {
			return
		}
		for j.waited = true; !j.hasRoom() && j.IntN(4) > 0; {
			if j.dead {
				return
			}
		}
	}
}

func (j *job) hasRoom() bool {
	room, err := ledger.RoomNow(context.Background(), j, j.limits, j.now)
	return err == nil && room.IsEnoughFor(j.person)
}

// try spends as the proxy lets a worker: a call starts while anything is left.
func (j *job) try() {
	j.began = j.now
	account := ledger.Charge{GitHub: j, Limits: j.limits, Person: j.person, Verb: "execute", On: 1}
	granted, _, err := account.Reserve(context.Background(), 5, j.began)
	if err == nil {
		j.granted = granted
	}
	_, j.refused = errors.AsType[*ledger.SpentError](err)
	for wish := 8 * j.Float64(); j.spent < min(j.granted, wish) && !j.dead; j.dead = !j.turn(struct{}{}) {
		j.spent += dearestCall * j.Float64()
	}
	_ = account.Settle(context.Background(), j.spent, 0)
}

func play(seed uint64) *history {
	h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), labels: map[string]string{}, renames: map[int][]github.Rename{}}
	h.now = time.Date(2026, time.March, 30+h.IntN(2), 23, 55, 0, 0, time.UTC) // The second is the month's last midnight.
	for !ledger.IsEnabled(h.limits) {
		sometimes := func(usd int) float64 { return float64(h.IntN(2) * (1 + h.IntN(usd))) }
		h.limits = config.Limits{USDPerRun: 5, USDPerDay: sometimes(30), USDPerMonth: sometimes(45), USDPerPersonPerDay: sometimes(12)}
	}
	type running struct {
		step func() (struct{}, bool)
		kill func()
	}
	var live []running
	for atOnce := 1 + h.IntN(10); len(h.jobs) < jobsInEach || len(live) > 0; h.now = h.now.Add(time.Duration(h.IntN(10)) * time.Second) {
		if len(h.jobs) < jobsInEach && len(live) < atOnce {
			j := &job{history: h, person: []string{"olive", "mia", "sam"}[h.IntN(3)]}
			step, kill := iter.Pull(j.run)
			h.jobs, live = append(h.jobs, j), append(live, running{step, kill})
		}
		if len(h.issues) > 0 && h.IntN(200) == 0 {
			h.issues[h.IntN(len(h.issues))].Body = "A maintainer wrote over it."
		}
		next := h.IntN(len(live))
		if h.IntN(80) == 0 {
			live[next].kill()
		}
		if _, goesOn := live[next].step(); !goesOn {
			live = slices.Delete(live, next, next+1)
		}
	}
	return h
}

func TestNoLimitIsPassedByMoreThanAReplyForEachRunningJob(t *testing.T) {
	t.Parallel()
	var refused, died, cut, reached, twoMonths, resumed int
	for seed := range uint64(histories) {
		h := play(seed)
		// What a job spent within its grant must fit the limit exactly. The rest is its one last reply.
		within, limitOf := map[string]float64{}, map[string]float64{}
		for _, j := range h.jobs {
			day := j.began.Format(time.DateOnly)
			periods := map[string]float64{day[:7]: h.limits.USDPerMonth, day: h.limits.USDPerDay, day + j.person: h.limits.USDPerPersonPerDay}
			unspent := 5.0
			for period, limit := range periods {
				unspent = min(unspent, cmp.Or(limit, unspent))
				within[period], limitOf[period] = within[period]+min(j.spent, j.granted), limit
			}
			if resumed += count(j.waited && j.granted > 0); j.granted > 0 && j.granted < unspent/5-rounding {
				t.Fatalf("seed %d: a job started with $%.4f of $%g", seed, j.granted, unspent)
			}
			refused, died, cut = refused+count(j.refused), died+count(j.dead && j.spent > 0), cut+count(j.granted > 0 && j.granted < 5)
		}
		for period, limit := range limitOf {
			if limit > 0 && within[period] > limit+rounding {
				t.Fatalf("seed %d: $%.4f was spent in %s, with a limit of $%g", seed, within[period], period, limit)
			}
			reached += count(limit > 0 && within[period] > limit-1)
		}
		twoMonths += count(limitOf["2026-04"] > 0)
	}
	seen := fmt.Sprintf("%d refused, %d ran after waiting, %d died, %d cut, %d limits reached, %d with two months",
		refused, resumed, died, cut, reached, twoMonths)
	if t.Log(seen); min(refused, resumed, died, cut, reached, twoMonths) < histories/20 {
		t.Error("the histories are too tame to show anything")
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
