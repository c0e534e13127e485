// Package modeltest plays random histories of events against follow-ups and the backlog, and puts all that is spent to an oracle.
//
//	go test ./agent/modeltest -v -histories 10000
//	go test ./agent/modeltest -v -histories 1 -seed 123
//
// It is a package of its own because it replaces the process's HTTP transport and empties its PATH.
package modeltest

import (
	"flag"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// Even the sample for -short has all that mustHappen lists.
const usualHistories, shortHistories = 400, 60

var (
	histories = flag.Int("histories", usualHistories, "how many histories to play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

// mustHappen keeps the test from passing because its histories have gone tame.
var mustHappen = []string{
	"rounds for ci", "rounds for review", "rounds for conflict", "histories at the bound", "rounds under a veto",
	"lost races", "crashes", "stops", "replayed commands", "rounds that no model saw", "rounds for a thread", "answers", "mentions",
	"dispatched agents",
}

func TestMain(m *testing.M) {
	http.DefaultTransport = byJob{}
	if os.Setenv("PATH", "") != nil { // Without git, a job ends where it would start to clone.
		os.Exit(1)
	}
	if flag.Parse(); testing.Short() && *histories == usualHistories {
		*histories = shortHistories
	}
	debug.SetGCPercent(1000) // A history keeps little, and makes much garbage.
	os.Exit(m.Run())
}

func TestEveryRoundHasATrustedCauseWithinTheBound(t *testing.T) {
	var lock sync.Mutex
	total := map[string]int{}
	t.Run("players", func(t *testing.T) {
		players := runtime.GOMAXPROCS(0)
		for player := range players {
			t.Run(strconv.Itoa(player), func(t *testing.T) {
				t.Parallel()
				for i := player; i < *histories; i += players {
					count := play(t, *firstSeed+uint64(i))
					lock.Lock()
					for what, n := range count {
						total[what] += n
					}
					lock.Unlock()
				}
			})
		}
	})
	for _, what := range mustHappen {
		if t.Logf("%8d %s", total[what], what); total[what] == 0 && !t.Failed() && *histories >= shortHistories {
			t.Errorf("no history had: %s", what)
		}
	}
}

func play(t *testing.T, seed uint64) map[string]int {
	var w *world
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, rand.New(rand.NewPCG(seed, 0)))
		if !w.oneIn(10) { // Otherwise it is a pull request of the first release.
			w.deliver(w.command("sam", "/fix"))
		}
		for range 2 + w.IntN(6) {
			if w.oneIn(2) {
				pick(w, troubles...)(w)
			} else {
				pick(w, acts...)(w)
			}
			w.deliverSome()
		}
		w.settle()
	})
	if w.failure != "" {
		t.Fatalf("%s (-histories 1 -seed %d)\n%s", w.failure, seed, strings.Join(w.story, "\n"))
	}
	return w.count
}

func pick[T any](w *world, among ...T) T { return among[w.IntN(len(among))] }
