// Package modeltest plays random histories against the merge gates and puts every merge to an independent oracle.
//
//	go test ./gate/modeltest -v -histories 10000
//	go test ./gate/modeltest -v -histories 1 -seed 123
//
// It is a package of its own because it replaces the process's HTTP transport: without sockets,
// each history can run on a clock of its own, on which pauses take no time.
package modeltest

import (
	"flag"
	"maps"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// The sample for -short is too small to have all that mustHappen lists.
const usualHistories, shortHistories = 300, 50

var (
	histories = flag.Int("histories", usualHistories, "how many histories to play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

// mustHappen keeps the test from passing because its histories have gone tame.
var mustHappen = []string{
	"merged with no approval",
	"merged with a review", "merged with a review, untested",
	"merged with a comment", "merged with a comment, untested",
	"merged with Discord", "merged with Discord, untested",
	"rejections", "sweeps with faults", "changes in mid-sweep", "killed sweeps", "overlapping sweeps",
	"merged after an update with no approval", "merged after an update with a review, untested", "merged after an update with Discord",
	"merged after several updates",
	"jobs that died", "jobs that ended", "commanders who were told", "words in mid-sweep that had to be seen",
	"merged once a command was overtaken", "merged once a thread was settled",
	"merged by the queue", "failures and vetoes in the queue",
}

func TestMain(m *testing.M) {
	http.DefaultTransport = bySweep{}
	if flag.Parse(); testing.Short() && *histories == usualHistories {
		*histories = shortHistories
	}
	debug.SetGCPercent(1000) // A history keeps little, and makes much garbage.
	os.Exit(m.Run())
}

func TestOnlyAndAllThatTheOracleWouldMergeIsMerged(t *testing.T) {
	var mu sync.Mutex
	total := map[string]int{}
	t.Run("players", func(t *testing.T) {
		players := runtime.GOMAXPROCS(0)
		for player := range players {
			t.Run(strconv.Itoa(player), func(t *testing.T) {
				t.Parallel()
				for i := player; i < *histories; i += players {
					count := check(t, *firstSeed+uint64(i), withWords)
					mu.Lock()
					for what, n := range count {
						total[what] += n
					}
					mu.Unlock()
				}
			})
		}
	})
	for _, what := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%8d %s", total[what], what)
	}
	if t.Failed() || *histories < usualHistories {
		return
	}
	for _, what := range mustHappen {
		if total[what] == 0 {
			t.Errorf("no history had: %s", what)
		}
	}
}

type step struct {
	do   func(*world, dice)
	seed uint64
}

// plan makes a history of rounds. Each tends to bring a pull request to the brink of a merge, where one
// wrong decision shows; then anything may happen, and a sweep follows.
func plan(d dice) (setup uint64, steps []step) {
	add := func(times int, do func(*world, dice)) {
		for range times {
			steps = append(steps, step{do, d.Uint64()})
		}
	}
	add(pick(d, 0, 0, 1), (*world).ofTheSetUp)
	add(d.IntN(2), pick(d, sweeps...))
	for range 1 + d.IntN(3) {
		add(pick(d, 0, 1, 1), among((*world).repair))
		add(pick(d, 0, 1, 1, 2), (*world).tryToApprove)
		add(pick(d, 0, 0, 1, 1, 2, 5), among(moves...))
		add(pick(d, 0, 0, 1), among((*world).repair))
		add(1, pick(d, sweeps...))
	}
	return d.Uint64(), steps
}

// withWords puts commands and threads into two of three histories, with dice of their own.
func withWords(seed uint64) (setup uint64, steps []step) {
	setup, steps = plan(newDice(seed))
	d := newDice(^seed)
	for range pick(d, 0, 1, 3) {
		do := pick(d, (*world).speakAtTheBrink, (*world).speakAtTheBrink, among(wordMoves...))
		steps = slices.Insert(steps, d.IntN(1+d.IntN(len(steps))), step{do, d.Uint64()})
	}
	return setup, steps
}

// These histories lie beyond the default sample.
func TestARefusedUpdateOfAnApprovedUnreadableChangeIsNotAskedForEver(t *testing.T) {
	for _, seed := range []uint64{2044, 4647} {
		check(t, seed, func(seed uint64) (uint64, []step) { return plan(newDice(seed)) })
	}
}

// check plays the seed's history. If it fails, check shows it without the steps that make no difference.
func check(t *testing.T, seed uint64, history func(uint64) (uint64, []step)) (count map[string]int) {
	setup, steps := history(seed)
	played := play(t, setup, steps)
	if played.failure == "" {
		return played.count
	}
	for i := len(steps) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(steps), i, i+1)
		if again := play(t, setup, fewer); again.failure == played.failure {
			steps, played = fewer, again
		}
	}
	t.Fatalf("%s (-histories 1 -seed %d)\n%s", played.failure, seed, strings.Join(played.story, "\n"))
	return nil
}

func play(t *testing.T, setup uint64, steps []step) (played result) {
	synctest.Test(t, func(t *testing.T) {
		d := newDice(setup)
		w := newWorld(t, d)
		for range pick(d, 1, 1, 1, 1, 2, 2, 3) {
			w.open(d)
		}
		if w.upToDate && !d.oneIn(3) {
			w.advanceBase(d, w.pulls[0])
		}
		for _, step := range steps {
			w.catchUp()
			step.do(w, newDice(step.seed))
		}
		w.settle()
		played = w.result
	})
	return played
}
