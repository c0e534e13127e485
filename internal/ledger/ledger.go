// Package ledger keeps what each job spends, so that a day, a month and a person can have a limit.
//
// A month's ledger is one closed issue, and each change of its title is an entry. GitHub puts those changes in one order,
// lets no stranger make one and nobody delete one, and lists them apart from comments. Comments would not do:
// a stranger can add them to an unlocked issue until it takes no more, and a bot may be refused on a locked one.
// month.go has how that issue is found.
package ledger

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// Reader is what it takes to read the ledger.
type Reader interface {
	LabelDescription(ctx context.Context, name string) (string, error)
	Issue(ctx context.Context, number int) (github.Issue, error)
	Renames(ctx context.Context, number int, from string) ([]github.Rename, error)
}

// GitHub is what a Charge asks of the repository.
type GitHub interface {
	Reader
	DefineLabel(ctx context.Context, name, description string) (string, error)
	CreateIssue(ctx context.Context, title, body string, labels ...string) (github.Issue, error)
	CloseIssue(ctx context.Context, number int, reason github.CloseReason) error
	RenameAndClose(ctx context.Context, number int, title, body string) error
}

// A Charge is one job's spend. Call Reserve before the work, and Settle after it, even if Reserve failed.
type Charge struct {
	GitHub GitHub
	Limits config.Limits
	Person string
	Verb   string
	On     int

	issue   int
	written *Entry
}

// Reserve returns what the job may spend, and the limit that made it less than was wanted, if one did.
// It writes and then reads again: of jobs that race, each gets what the entries before its own have left.
func (a *Charge) Reserve(ctx context.Context, wantedUSD float64, now time.Time) (usd float64, by Limit, err error) {
	now = now.UTC()
	wanted := Entry{
		ID: fmt.Sprintf("%012x", rand.Uint64()>>16), Day: now.Format(time.DateOnly), Person: strings.ToLower(cmp.Or(a.Person, "ghost")),
		Verb: a.Verb, On: a.On, Amount: moneyOf(wantedUSD),
	}
	sums, issue, err := read(ctx, a.GitHub, now)
	if a.issue = issue; issue == 0 && err == nil {
		a.issue, err = begin(ctx, a.GitHub, sums.Month, sums.body(now))
	}
	if err != nil {
		return 0, by, err
	}
	entry := wanted
	if entry.Amount, by, err = sums.leastLeft(a.Limits, wanted, now); err != nil {
		return 0, by, err
	}
	a.written = &entry // After an error it may be there too.
	if err := a.GitHub.RenameAndClose(ctx, a.issue, entry.title(), sums.body(now)); err != nil {
		return 0, by, err
	}
	if err := a.readBack(ctx, &sums, entry.ID); err != nil {
		return 0, by, err
	}
	left, byNow, err := sums.leastLeft(a.Limits, wanted, now)
	if left < entry.Amount {
		by = byNow
	}
	return min(left.USD(), entry.Amount.USD(), wantedUSD), by, err
}

// Settle puts what the job spent in the place of its reservation. The pull request may be 0.
func (a *Charge) Settle(ctx context.Context, spentUSD float64, pull int) error {
	if a.written == nil {
		return nil
	}
	entry := *a.written
	entry.Settled, entry.Amount, entry.Pull = true, moneyOf(spentUSD), pull
	if err := a.GitHub.RenameAndClose(ctx, a.issue, entry.title(), ""); err != nil {
		return fmt.Errorf("the ledger may count this job at its reservation of $%.2f: %w", a.written.Amount.USD(), err)
	}
	return nil
}

// Room is what the limits had left at one moment. It reserves nothing, so only Reserve lets a job spend.
type Room struct {
	limits config.Limits
	sums   totals
	now    time.Time
}

// RoomNow makes no request if the config asks for no ledger.
func RoomNow(ctx context.Context, api Reader, limits config.Limits, now time.Time) (room Room, err error) {
	if room = (Room{limits: limits, now: now.UTC()}); IsEnabled(limits) {
		room.sums, _, err = read(ctx, api, room.now)
	}
	return room, err
}

// IsEnoughFor reports whether Reserve would let the person start a command.
func (r Room) IsEnoughFor(person string) bool {
	wanted := Entry{Day: r.now.Format(time.DateOnly), Person: strings.ToLower(person), Amount: moneyOf(r.limits.USDPerRun)}
	_, _, err := r.sums.leastLeft(r.limits, wanted, r.now)
	return err == nil
}

// read adds up the month's entries. The number is that of the month's issue, or 0 if it has none yet.
func read(ctx context.Context, api Reader, now time.Time) (sums totals, number int, err error) {
	month := now.Format(monthLayout)
	if number, err = issueOf(ctx, api, month); github.IsNotFound(err) {
		return noTotals(month), 0, nil
	} else if err != nil {
		return sums, 0, err
	}
	issue, err := api.Issue(ctx, number)
	if err != nil {
		return sums, 0, withRemedy(err, month)
	}
	sums = totalsIn(issue, month)
	_, err = catchUp(ctx, api, number, &sums, "")
	return sums, number, err
}

// readBack looks again for a few seconds, since a timeline can lag behind a write.
func (a *Charge) readBack(ctx context.Context, sums *totals, id string) error {
	patience := github.RetryPolicy{Limit: 10 * time.Second, Logf: func(string, ...any) {}}
	for backoff := patience.Start(); ; {
		if found, err := catchUp(ctx, a.GitHub, a.issue, sums, id); found || err != nil {
			return err
		} else if !backoff.Wait(ctx, 0, "") {
			return fmt.Errorf("the titles of #%d came back malformed or without this job's reservation", a.issue)
		}
	}
}

// catchUp adds the entries that the totals lack, and stops before the one with that id.
func catchUp(ctx context.Context, api Reader, issue int, sums *totals, id string) (found bool, err error) {
	renames, err := api.Renames(ctx, issue, sums.Through)
	if err != nil {
		return false, withRemedy(err, sums.Month)
	}
	if len(renames) > 0 && renames[0].ID == sums.Through {
		renames = renames[1:]
	} else {
		*sums = noTotals(sums.Month)
	}
	for _, rename := range renames {
		entry, isEntry, err := entryIn(rename.Title)
		switch {
		case err != nil:
			return false, fmt.Errorf("#%d: %w", issue, err)
		case isEntry && entry.ID == id:
			return true, nil
		case isEntry:
			sums.add(entry)
		}
		sums.Through = rename.ID
	}
	return false, nil
}
