package ledger

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxOpen keeps the jobs that died from filling the body. An older reservation can no longer be settled, and counts in full.
const maxOpen = 500

const explanation = "This issue is the ledger of what autoducks spent in one month. Each change of its title is an entry, " +
	"and `autoducks usage` adds them up.\n\nIt stays closed. Do not delete it: no model is called while the month's ledger cannot be read."

// totals are the sum of a month's entries up to one of them. The body keeps them, so that a job reads only the entries after.
// Entries never change, so it does no harm when a slow job puts older totals in the place of newer ones.
type totals state.Ledger

func personOn(day, person string) string { return day + " " + person }

func noTotals(month string) totals {
	return totals{Month: month, Days: map[string]state.Money{}, People: map[string]state.Money{}}
}

// totalsIn starts from nothing if a person has rewritten the body. The entries are all still there.
func totalsIn(issue github.Issue, month string) totals {
	if stored := storedIn(issue); stored.Month == month && stored.Days != nil && stored.People != nil {
		return stored
	}
	return noTotals(month)
}

func storedIn(issue github.Issue) totals {
	stored, _, _ := state.LedgerMarker.Read(state.Self(issue.Author.Login), issue.Author, issue.Body)
	return totals(stored)
}

// body leaves out what each person spent before yesterday, which no limit asks for.
func (t *totals) body(now time.Time) string {
	yesterday := now.AddDate(0, 0, -1).Format(time.DateOnly)
	maps.DeleteFunc(t.People, func(key string, _ state.Money) bool { return key < yesterday })
	return state.LedgerMarker.Stamp(state.Ledger(*t), explanation)
}

// add counts an entry once, though a write whose reply was lost is sent again.
func (t *totals) add(entry Entry) {
	change := entry.Amount
	switch open := slices.IndexFunc(t.Open, func(r state.Reservation) bool { return r.ID == entry.ID }); {
	case entry.Settled && open >= 0:
		change -= t.Open[open].Amount
		t.Open = slices.Delete(t.Open, open, open+1)
	case !entry.Settled && open < 0:
		t.Open = append(t.Open[max(len(t.Open)+1-maxOpen, 0):], state.Reservation{ID: entry.ID, Amount: entry.Amount})
	default:
		return
	}
	t.Days[entry.Day] += change
	t.People[personOn(entry.Day, entry.Person)] += change
}

func (t *totals) ofMonth() (sum state.Money) {
	for _, amount := range t.Days {
		sum += amount
	}
	return sum
}

// A Limit is one of the config's limits on a period, as it stands for one job.
type Limit struct {
	Key    string
	Size   state.Money
	Left   state.Money
	Renews time.Time
}

// RenewsAt is the time at which the limit starts anew, for people.
func (l Limit) RenewsAt() string { return l.Renews.Format("2006-01-02 15:04 UTC") }

// IsEnabled reports whether the config asks for a ledger. Without a limit on a period, nothing is recorded.
func IsEnabled(limits config.Limits) bool {
	return limits.USDPerDay > 0 || limits.USDPerMonth > 0 || limits.USDPerPersonPerDay > 0
}

// SpentError keeps a job from starting, because a limit has too little left.
type SpentError struct{ Limit }

func (e *SpentError) Error() string {
	return fmt.Sprintf("$%.2f of the $%.2f of %s are spent or reserved", (e.Size - e.Left).USD(), e.Size.USD(), e.Key)
}

// leastLeft is the least of what the job wants and of what each limit has left, with the limit that cut it, if one did.
// A job must get a fifth of what it would if nothing were spent. With less it would pay to read the task, and then stop.
func (t *totals) leastLeft(limits config.Limits, wanted Entry, now time.Time) (least state.Money, by Limit, err error) {
	year, month, day := now.Date()
	tomorrow, nextMonth := time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC), time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
	limit := func(key string, usd float64, used state.Money, renews time.Time) Limit {
		return Limit{"limits." + key, moneyOf(usd), moneyOf(usd) - used, renews}
	}
	set := slices.DeleteFunc([]Limit{ // The month is first, so that a refusal gives the time at which no limit is in the way.
		limit("usd_per_month", limits.USDPerMonth, t.ofMonth(), nextMonth),
		limit("usd_per_day", limits.USDPerDay, t.Days[wanted.Day], tomorrow),
		limit("usd_per_person_per_day", limits.USDPerPersonPerDay, t.People[personOn(wanted.Day, wanted.Person)], tomorrow),
	}, func(l Limit) bool { return l.Size == 0 })
	least, unspent := wanted.Amount, wanted.Amount
	for _, l := range set {
		unspent = min(unspent, l.Size)
	}
	for _, l := range set {
		switch {
		case l.Left < max(unspent/5, min(cent, l.Size)):
			return 0, l, &SpentError{l}
		case l.Left < least:
			least, by = l.Left, l
		}
	}
	return least, by, nil
}
