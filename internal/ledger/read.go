package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/internal/github"
)

// ErrNoLedger means that none of the months that were asked for has an issue.
var ErrNoLedger = errors.New("this repository has no ledger for those days; runs are recorded once the config sets limits.usd_per_day, " +
	"limits.usd_per_month or limits.usd_per_person_per_day")

// Read lists each job's last entry, from the day of since on. A job that settled at nothing is left out.
func Read(ctx context.Context, api Reader, since, now time.Time) ([]Entry, error) {
	since = since.UTC()
	jobs, kept := map[string]Entry{}, false
	for month := time.Date(since.Year(), since.Month(), 1, 0, 0, 0, 0, time.UTC); !month.After(now); month = month.AddDate(0, 1, 0) {
		issue, err := issueOf(ctx, api, month.Format(monthLayout))
		if github.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		kept = true
		renames, err := api.Renames(ctx, issue, "")
		if err != nil {
			return nil, withRemedy(err, month.Format(monthLayout))
		}
		for _, rename := range renames {
			if entry, isEntry, err := entryIn(rename.Title); err != nil {
				return nil, fmt.Errorf("#%d: %w", issue, err)
			} else if isEntry && !jobs[entry.ID].Settled {
				jobs[entry.ID] = entry
			}
		}
	}
	if !kept {
		return nil, ErrNoLedger
	}
	var entries []Entry
	for _, entry := range jobs {
		if entry.Amount > 0 && entry.Day >= since.Format(time.DateOnly) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.ID, b.ID)) })
	return entries, nil
}
