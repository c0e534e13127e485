package ledger

import (
	"fmt"
	"math"
	"strconv"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/state"
)

const cent = state.Dollar / 100

// moneyOf rounds up, but not for a float's rounding error.
func moneyOf(usd float64) state.Money {
	return state.Money(math.Ceil(max(usd, 0)*float64(state.Dollar) - 1e-6))
}

// An Entry is one job's reservation, or what the job then spent.
type Entry struct {
	ID      string // the same in both
	Day     string // in UTC, on which the money was reserved
	Person  string
	Verb    string
	On      int // the issue or pull request of the command
	Pull    int // that holds the work, or 0
	Amount  state.Money
	Settled bool
}

const titleStart = "Spend "

var (
	anyVersion = lazy.Regexp(`^` + titleStart + `\d{4}-\d\d-\d\d v(\d+): `)
	version1   = lazy.Regexp(`^` + titleStart + `(\d{4}-\d\d-\d\d) v1: ([!-~]+) (reserved|spent) \$(\d{1,9}\.\d{4})` +
		` for ([!-~]+) on #(\d+)(?: in #(\d+))? \((\w+)\)$`)
)

func (e Entry) title() string {
	act, place := "reserved", fmt.Sprint("#", e.On)
	if e.Settled {
		act = "spent"
	}
	if e.Pull != 0 {
		place += fmt.Sprint(" in #", e.Pull)
	}
	return fmt.Sprintf("%s%s v1: %s %s $%.4f for %.100s on %s (%s)", titleStart, e.Day, e.Person, act, e.Amount.USD(), e.Verb, place, e.ID)
}

// entryIn ignores a title that a person gave. An entry of another version may hold spend, so it is an error.
func entryIn(title string) (entry Entry, isEntry bool, err error) {
	if version := anyVersion().FindStringSubmatch(title); version == nil {
		return entry, false, nil
	} else if version[1] != "1" {
		return entry, false, fmt.Errorf("it has an entry of version %s, which needs a later release", version[1])
	}
	fields := version1().FindStringSubmatch(title)
	if fields == nil {
		return entry, false, nil
	}
	usd, _ := strconv.ParseFloat(fields[4], 64)
	entry = Entry{ID: fields[8], Day: fields[1], Person: fields[2], Settled: fields[3] == "spent", Verb: fields[5]}
	entry.Amount = state.Money(math.Round(usd * float64(state.Dollar)))
	entry.On, _ = strconv.Atoi(fields[6])
	entry.Pull, _ = strconv.Atoi(fields[7])
	return entry, true, nil
}
