package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
)

func TestACommandIsKilledAtEachRequestInTurn(t *testing.T) {
	testkit.Slow(t)
	for _, s := range []story{
		executed(), limited(), signed(), planned(), fixed(), fixedUnasked(), resolved("a conflict is resolved", "quack1.txt", ""), agentRun(),
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.only = ""
			for _, at := range sampleOfTargets(t, s) {
				t.Run(strings.ReplaceAll(at.String(), "/", "·"), func(t *testing.T) {
					t.Parallel()
					w := newWorld(t, s)
					w.Advance(time.Since(w.Now())) // The last job reads only recent comments.
					began := w.Now()
					summary := w.killAt(at)
					if harm := cmp.Or(w.lostByTheKill(summary), w.labelsWhatNobodyReviewed(), w.duplicate()); harm != "" {
						t.Fatalf("%s; the summary is:\n%s", harm, summary)
					}
					if last := w.step("INPUT_MODE=authorize", "INPUT_DROPPED=true"); w.leavesCommanderInTheDark(began) != "" {
						t.Fatalf("%s; the last job said:\n%s", w.leavesCommanderInTheDark(began), last.Log)
					}
					w.repeatAfterTheKill()
				})
			}
		})
	}
}

func (t target) String() string { return fmt.Sprintf("%s #%d", t.request, t.nth) }

// sampleOfTargets always has the pushes, where the work is in no other place than the summary.
func sampleOfTargets(t *testing.T, s story) (sample []target) {
	targets, _ := targetsOf(t, s)
	for i, at := range shuffled(rand.New(rand.NewPCG(*seed, 2)), targets) {
		if *everyFault || *perStory == 0 || i < (*perStory+2)/3 || strings.HasSuffix(at.request, "/git-receive-pack") {
			sample = append(sample, at)
		}
	}
	return sample
}

// killAt runs the step until it makes that request, and returns the summary that the runner then finds.
// The step shares the test's process, so it is cut off from GitHub and from its workers, and what it writes afterwards is dropped.
func (w *world) killAt(at target) (summary string) {
	dir := w.T.TempDir()
	ctx, cancel := context.WithCancel(w.Ctx)
	defer cancel()
	var left atomic.Pointer[[]byte]
	w.crew.made = nil
	w.Workers.Script = func(l *fakeworker.Launch) any {
		if left.Load() != nil {
			return errors.New("killed")
		}
		return w.crew.answer(l)
	}
	w.onArrivalOf(at, func() {
		w.Inject(fakehub.Fault{Status: 422})
		found, _ := os.ReadFile(dir + "/summary") // There is none before the first worker has answered.
		left.Store(&found)
		cancel()
	})
	step.Run(ctx, step.Runner{Log: io.Discard, Workers: w.Workers, Environ: w.Environ(dir, w.mode, w.event, w.inputs()...)})
	w.Before(nil)
	w.ClearFaults()
	w.Workers.Script = w.crew.answer
	if left.Load() == nil {
		w.T.Fatal("the request was never made")
	}
	return string(*left.Load())
}

// lostByTheKill finds what a worker made that is neither published nor in the summary.
func (w *world) lostByTheKill(summary string) string {
	for _, piece := range w.crew.made {
		if !w.isOnABranch(piece) && !strings.Contains(summary+w.Issue(1).Body+w.thread(1), piece) {
			return "this is lost: " + piece
		}
	}
	return when(w.Leaks(result{Summary: summary}, w.secrets()...), "a secret was published")
}

func (w *world) isOnABranch(file string) bool {
	return slices.ContainsFunc(w.Branches(), func(branch string) bool { return branch != w.DefaultBranch && w.has(branch, file) })
}

func (w *world) labelsWhatNobodyReviewed() string {
	return when(len(w.crew.everMade) > 0, w.readyWithoutReview())
}

// leavesCommanderInTheDark wants a mention, unless the command has reported that it is done. Nobody waits for a round that never showed.
func (w *world) leavesCommanderInTheDark(since time.Time) string {
	said := ""
	for _, comment := range w.Comments(cmp.Or(w.commanded, 2)) {
		if !comment.UpdatedAt.Before(since) {
			said += comment.Body
		}
	}
	told := strings.Contains(said, "@"+maintainer) || strings.Contains(said, `"outcome":"done"`)
	awaited := w.commanded != 0 || matches(`autoducks:status|"statuses"`, said)
	return cmp.Or(when(strings.Contains(said, "is running.**"), "it still says that it runs"), when(awaited && !told, "nobody is told"))
}

// repeatAfterTheKill must deliver the work, and pay no developer for what is on the branch.
func (w *world) repeatAfterTheKill() {
	if w.commanded == 0 || strings.Contains(string(w.event), "/resolve") { // A round is never repeated, and a merge pays no developer twice.
		return
	}
	reported := strings.Contains(w.thread(w.commanded), "is marked ready") // A repeat is then a new command.
	planned := len(w.Issue(1).SubIssues) > 0                               // Its other tasks still need their developers.
	pushed := slices.ContainsFunc(w.crew.made, w.isOnABranch) && !reported && !planned
	paid := len(w.crew.everMade)
	w.crew.developers = 0
	w.liftSupposedVeto()
	w.finish()
	if pushed && w.crew.developers > 0 {
		w.T.Errorf("the work was on the branch, and the repeat paid a developer, who added %v", w.crew.everMade[paid:])
	}
}
