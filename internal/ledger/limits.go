package ledger

import (
	"fmt"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
)

// A Limit is one of the config's limits on a period, as it stands for one job.
type Limit struct {
	Key    string
	Size   state.Money
	Left   state.Money
	Renews time.Time
}

// Kept reports whether the config asks for a ledger. Without a limit on a period, nothing is recorded.
func Kept(limits config.Limits) bool {
	return limits.USDPerDay > 0 || limits.USDPerMonth > 0 || limits.USDPerPersonPerDay > 0
}

// SpentError refuses a job for which a limit has nothing left.
type SpentError struct{ Limit }

func (e *SpentError) Error() string {
	return fmt.Sprintf("the $%.2f of %s are spent or reserved until %s", e.Size.USD(), e.Key, e.Renews.Format("2006-01-02 15:04 UTC"))
}

// leastLeft is the least of what the job wants and of what each limit has left, with the limit that cut it, if one did.
func (t *totals) leastLeft(limits config.Limits, wanted Entry, now time.Time) (least state.Money, by Limit, err error) {
	year, month, day := now.Date()
	tomorrow, nextMonth := time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC), time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
	limit := func(key string, usd float64, used state.Money, renews time.Time) Limit {
		return Limit{"limits." + key, moneyOf(usd), moneyOf(usd) - used, renews}
	}
	least = wanted.Amount
	for _, l := range []Limit{ // The month is first, so that a refusal gives the time at which no limit is in the way.
		limit("usd_per_month", limits.USDPerMonth, t.ofMonth(), nextMonth),
		limit("usd_per_day", limits.USDPerDay, t.Days[wanted.Day], tomorrow),
		limit("usd_per_person_per_day", limits.USDPerPersonPerDay, t.People[personOn(wanted.Day, wanted.Person)], tomorrow),
	} {
		switch {
		case l.Size == 0:
		case l.Left < min(cent, l.Size):
			return 0, l, &SpentError{l}
		case l.Left < least:
			least, by = l.Left, l
		}
	}
	return least, by, nil
}
