package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// What came of a job's spend.
const (
	merged = "merged"
	closed = "closed"
	open   = "open"
	noPull = "no pull request"
)

// PullReader is what it takes to learn what came of the spend.
type PullReader interface {
	Reader
	OpenPulls(ctx context.Context) ([]github.Pull, error)
	ClosedPulls(ctx context.Context, backTo time.Time) ([]github.Pull, error)
	Pull(ctx context.Context, number int) (github.Pull, error)
	CommitMessages(ctx context.Context, branch string, since time.Time) ([]string, error)
}

// Usage is the spend from one day on.
type Usage struct {
	Since         string  `json:"since"`
	USD           float64 `json:"usd"`
	UnsettledUSD  float64 `json:"unsettled_usd"` // the part that is reserved by jobs that still run, or died
	Merged        int     `json:"merged"`
	Reverted      int     `json:"reverted"` // of those that merged
	RevertedPulls []int   `json:"reverted_pull_requests"`
	// CommitsUnread says that the token may not read commits, so only the reverts that came as GitHub's pull requests are counted.
	CommitsUnread bool `json:"commits_unread,omitempty"`
	// USDPerMerged divides all the spend, also that on work which did not merge. It is nil if nothing merged.
	USDPerMerged *float64 `json:"usd_per_merged"`

	ByDay    []Sum `json:"by_day"`
	ByPerson []Sum `json:"by_person"`
	ByVerb   []Sum `json:"by_verb"`
	ByResult []Sum `json:"by_result"`
	Jobs     []Job `json:"jobs"`
}

// A Sum is the spend of the jobs that have something in common.
type Sum struct {
	Name  string  `json:"name"`
	USD   float64 `json:"usd"`
	Jobs  int     `json:"jobs"`
	Pulls int     `json:"pull_requests"`
}

// A Job is an entry, with what came of it.
type Job struct {
	Day     string  `json:"day"`
	Person  string  `json:"person"`
	Verb    string  `json:"verb"`
	On      int     `json:"on"`
	Pull    int     `json:"pull_request,omitempty"`
	Result  string  `json:"result"`
	USD     float64 `json:"usd"`
	Settled bool    `json:"settled"`
}

// UsageSince reads the ledger, and the pull requests that it names.
func UsageSince(ctx context.Context, api PullReader, since time.Time) (Usage, error) {
	entries, err := Read(ctx, api, since, time.Now())
	if err != nil {
		return Usage{}, err
	}
	pulls, err := pullsOf(ctx, api, entries, since)
	if err != nil {
		return Usage{}, err
	}
	pullOf := map[int]int{} // A design or a plan counts for the last pull request of its issue.
	for _, entry := range entries {
		pullOf[entry.On] = max(pullOf[entry.On], entry.Pull)
	}
	usage := Usage{Since: since.UTC().Format(time.DateOnly), Jobs: []Job{}}
	var all, unsettled state.Money
	for _, e := range entries {
		pull := cmp.Or(e.Pull, pullOf[e.On])
		usage.Jobs = append(usage.Jobs, Job{e.Day, e.Person, e.Verb, e.On, pull, resultOf(pull, pulls), e.Amount.USD(), e.Settled})
		if all += e.Amount; !e.Settled {
			unsettled += e.Amount
		}
	}
	usage.USD, usage.UnsettledUSD = all.USD(), unsettled.USD()
	usage.ByDay = sumBy(usage.Jobs, func(job Job) string { return job.Day })
	usage.ByPerson = dearestFirst(sumBy(usage.Jobs, func(job Job) string { return job.Person }))
	usage.ByVerb = dearestFirst(sumBy(usage.Jobs, func(job Job) string { return job.Verb }))
	usage.ByResult = dearestFirst(sumBy(usage.Jobs, func(job Job) string { return job.Result }))
	for _, sum := range usage.ByResult {
		if sum.Name == merged {
			usage.Merged, usage.USDPerMerged = sum.Pulls, new((all / state.Money(sum.Pulls)).USD())
		}
	}
	err = usage.countReverts(ctx, api, pulls)
	return usage, err
}

// pullsOf asks for a single pull request only if the two lists lack it.
func pullsOf(ctx context.Context, api PullReader, entries []Entry, since time.Time) (map[int]github.Pull, error) {
	openPulls, noOpen := api.OpenPulls(ctx)
	closedPulls, noClosed := api.ClosedPulls(ctx, since)
	if err := cmp.Or(noOpen, noClosed); err != nil {
		return nil, err
	}
	pulls := map[int]github.Pull{0: {}}
	for _, pull := range slices.Concat(openPulls, closedPulls) {
		pulls[pull.Number] = pull
	}
	for _, entry := range entries {
		if _, listed := pulls[entry.Pull]; !listed {
			pull, err := api.Pull(ctx, entry.Pull)
			if err != nil && !github.IsNotFound(err) { // One that GitHub has removed counts as closed.
				return nil, err
			}
			pulls[entry.Pull] = pull
		}
	}
	return pulls, nil
}

func resultOf(number int, pulls map[int]github.Pull) string {
	switch {
	case number == 0:
		return noPull
	case pulls[number].Merged:
		return merged
	case pulls[number].Open:
		return open
	}
	return closed
}

// countReverts knows a revert by the branch that GitHub makes for one, or by the line that git revert writes.
func (u *Usage) countReverts(ctx context.Context, api PullReader, pulls map[int]github.Pull) error {
	undone, messages := map[int]bool{}, map[string]string{}
	for _, pull := range pulls {
		if pull.Merged {
			undone[state.RevertedBy(pull)] = true
		}
	}
	since, _ := time.Parse(time.DateOnly, u.Since) // We wrote it.
	u.RevertedPulls = []int{}
	for _, number := range slices.Sorted(maps.Keys(pulls)) {
		pull, base := pulls[number], pulls[number].Base.Branch
		if pull.MergeCommit == "" || !slices.ContainsFunc(u.Jobs, func(job Job) bool { return job.Pull == number }) {
			continue
		}
		if _, read := messages[base]; !read {
			all, err := api.CommitMessages(ctx, base, since)
			if github.Status(err) == http.StatusForbidden && !github.IsTemporary(err) {
				u.CommitsUnread = true
			} else if err != nil {
				return err
			}
			messages[base] = strings.Join(all, "\n")
		}
		if undone[number] || strings.Contains(messages[base], "This reverts commit "+pull.MergeCommit) {
			u.Reverted, u.RevertedPulls = u.Reverted+1, append(u.RevertedPulls, number)
		}
	}
	return nil
}

func sumBy(jobs []Job, nameOf func(Job) string) []Sum {
	groups := map[string][]Job{}
	for _, job := range jobs {
		groups[nameOf(job)] = append(groups[nameOf(job)], job)
	}
	sums := []Sum{}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		var amount state.Money
		pulls := map[int]bool{}
		for _, job := range groups[name] {
			amount, pulls[job.Pull] = amount+moneyOf(job.USD), true
		}
		delete(pulls, 0)
		sums = append(sums, Sum{name, amount.USD(), len(groups[name]), len(pulls)})
	}
	return sums
}

func dearestFirst(sums []Sum) []Sum {
	slices.SortStableFunc(sums, func(a, b Sum) int { return cmp.Compare(b.USD, a.USD) })
	return sums
}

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
