package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// writeTogether holds each of the first twenty writes until all have come.
func (w *world) writeTogether() {
	var writes atomic.Int32
	together := make(chan struct{})
	w.Before(func(r fakehub.Request) {
		if !r.IsWrite() {
			return
		} else if writes.Add(1) == 20 {
			close(together)
		}
		select {
		case <-together:
		case <-time.After(10 * time.Second):
			w.t.Error("the jobs did not write at once")
		}
	})
}

func TestARaceLeavesTheMonthsLedgerAlone(t *testing.T) {
	w := newWorld(t, config.Limits{USDPerDay: 10})
	w.gets("olive", time.Now(), 5)
	scratch := w.OpenIssue(fakehub.Issue{Title: "Scratch"})
	w.ResetRequests()
	w.writeTogether()
	testkit.Must(t, ledger.Race(t.Context(), w.repo, scratch, 20))
	for _, r := range w.Requests() {
		if !strings.HasSuffix(r.Path, fmt.Sprint("/issues/", scratch)) && !strings.Contains(r.Body, fmt.Sprint(`"number":`, scratch)) {
			t.Errorf("%s is not about the scratch issue", r)
		}
	}
	if t.Log(len(w.Requests()), "requests"); len(w.Writes()) != 20 {
		t.Errorf("%d writes", len(w.Writes()))
	}
	w.gets("olive", time.Now(), 5)
}

func TestARaceFindsATimelineThatTheLedgerCannotRestOn(t *testing.T) {
	type timeline = func(read int, renames []any) []any
	// The first twenty reads come before any write, and the forty-first is the last job's.
	from := func(first int, spoil func([]any) []any) timeline {
		return func(read int, renames []any) []any {
			if read < first {
				return renames
			}
			return spoil(renames)
		}
	}
	for name, c := range map[string]struct {
		show timeline
		want string
	}{
		"lagging":        {func(read int, all []any) []any { return all[:min(len(all), read/2)] }, "<nil>"},
		"reordered":      {from(30, func(all []any) []any { slices.Reverse(all); return all }), "different orders"},
		"merged later":   {from(41, func(all []any) []any { return all[len(all)-1:] }), "different orders"},
		"one lost later": {from(41, func(all []any) []any { return slices.Delete(all, 7, 8) }), "different orders"},
		"capped":         {from(1, func(all []any) []any { return all[:min(len(all), 10)] }), "without this job's reservation"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "capped" && testing.Short() {
				t.Skip("it waits for the timeline for ten seconds")
			}
			w := newWorld(t, config.Limits{})
			var reads int // The hub's lock guards it.
			w.Configure(func(s *fakehub.Settings) {
				s.ShowRenames = func(all []any) []any { reads++; return c.show(reads, all) }
			})
			w.writeTogether()
			err := ledger.Race(t.Context(), w.repo, w.OpenIssue(fakehub.Issue{Title: "Scratch"}), 20)
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
