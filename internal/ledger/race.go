package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// Race tries what the ledger takes on trust: that GitHub keeps each of many titles that come at once, and shows all readers one order.
// The jobs use up a pretended limit together, and one more must then be refused. It overwrites the scratch issue's title and body.
func Race(ctx context.Context, api GitHub, scratchIssue, jobs int) error {
	on, now := &scratch{GitHub: api, issue: scratchIssue}, time.Now()
	reserve := func() error {
		job := Charge{GitHub: on, Limits: config.Limits{USDPerDay: float64(jobs)}, Person: "nobody", Verb: "nothing", On: scratchIssue}
		_, _, err := job.Reserve(ctx, 1, now)
		return err
	}
	var racing sync.WaitGroup
	failures := make([]error, jobs)
	for i := range jobs {
		racing.Go(func() { failures[i] = reserve() })
	}
	racing.Wait()
	// A passing fault of one job must not hide what another has found.
	if at := slices.IndexFunc(failures, func(err error) bool { return err != nil && !github.IsTemporary(err) }); at >= 0 {
		return failures[at]
	} else if err := cmp.Or(on.disorder, cmp.Or(failures...)); err != nil {
		return err
	}
	err := reserve()
	if _, refused := errors.AsType[*SpentError](err); refused {
		return on.disorder
	}
	return cmp.Or(on.disorder, err, errors.New("a job got money after the limit was used up"))
}

// scratch stands in for the month's label, so that the month's ledger is neither read nor written. It compares what the jobs read.
type scratch struct {
	GitHub
	issue int

	lock     sync.Mutex
	longest  []github.Rename
	disorder error
}

func (s *scratch) LabelDescription(context.Context, string) (string, error) {
	return fmt.Sprint("#", s.issue), nil
}

// Renames reads from the first title on. A list may lag behind another, but must not differ from it.
func (s *scratch) Renames(ctx context.Context, number int, _ string) ([]github.Rename, error) {
	renames, err := s.GitHub.Renames(ctx, number, "")
	s.lock.Lock()
	defer s.lock.Unlock()
	if both := min(len(renames), len(s.longest)); !slices.Equal(renames[:both], s.longest[:both]) {
		s.disorder = errors.New("two jobs read the entries in different orders, or one entry was missing between others")
	} else if len(renames) > both {
		s.longest = renames
	}
	return renames, err
}
