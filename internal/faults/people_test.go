package faults

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

var everyAct = flag.Bool("every-act", false, "put every act at every moment of a command, and not a sample")

// A setting is a command, and whose token it runs with. A personal token's owner is also the person who acts.
type setting struct {
	command  string
	personal bool
}

// A moment is just before a request is handled, or while a worker runs.
type moment struct {
	name   string
	worker bool
}

// A scene is one command with one act in it.
type scene struct {
	*world
	act
	moments []moment
	at      int // the index of the moment that the act came at

	corrected      string // the head that /fix was asked to correct
	personsCommit  string
	withdrawn      string // a commit that was force-pushed away
	withdrawnFiles []string
	swept          string // the head that a sweep merged
	branchDeleted  bool
}

func TestAPersonActsAtEveryMoment(t *testing.T) {
	testkit.Slow(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	for i, setting := range []setting{{"/execute", false}, {"/execute", true}, {"/fix", false}, {"/fix", true}} {
		possible := map[string][]int{}
		calm := newScene(t, setting, act{})
		calm.play(func(now int) {
			for _, act := range acts() {
				if act.possible(calm.world) {
					possible[act.name] = append(possible[act.name], now)
				}
			}
		})
		if calm.sweep(); calm.swept == "" {
			t.Fatalf("%+v: nothing merges even when nobody acts", setting)
		}
		for j, act := range acts() {
			moments := possible[act.name]
			if !*everyAct {
				if (j+int(*seed)+i/2)%2 != i%2 { // In the sample each act meets each command and each token once.
					continue
				}
				moments = []int{moments[random.IntN(len(moments))]}
			}
			for _, at := range moments {
				name := fmt.Sprintf("%s, personal token %v: %s at %d, %s", setting.command, setting.personal, act.name, at, calm.moments[at].name)
				t.Run(strings.ReplaceAll(name, "/", "·"), func(t *testing.T) {
					t.Parallel()
					newScene(t, setting, act).actAt(at)
				})
			}
		}
	}
}

func newScene(t *testing.T, setting setting, act act) *scene {
	s := &scene{act: act, world: newWorld(t, story{mode: "run-agent", config: "{}", arrange: func(*world) {}})}
	s.crew.mends = true
	if setting.personal {
		s.Token = s.AddToken(fakehub.Token{Login: maintainer})
	}
	s.execute(maintainer)
	if setting.command == "/fix" {
		if ran := s.step(); ran.Exit != 0 {
			t.Fatalf("there is nothing to fix:\n%s", ran.Log)
		}
		s.corrected, s.crew.made = s.Head(workBranch), nil
		s.commandOn(2, maintainer, "/fix Quack twice.")
	}
	return s
}

// play runs the command, and calls each at every moment of it. The requests that each itself causes are no moments.
func (s *scene) play(each func(now int)) result {
	var busy sync.Mutex
	reach := func(m moment) {
		if busy.TryLock() {
			defer busy.Unlock()
			s.moments = append(s.moments, m)
			each(len(s.moments) - 1)
		}
	}
	s.Before(func(request fakehub.Request) { reach(moment{name: nameOf(request)}) })
	s.crew.meanwhile = func(role string) { reach(moment{name: "the " + role, worker: true}) }
	defer func() { s.Before(nil); s.crew.meanwhile = nil }()
	return s.step()
}

func (s *scene) actAt(at int) {
	s.at = -1
	ran := s.play(func(now int) {
		if now >= at && s.at < 0 && s.possible(s.world) {
			s.at = now
			s.do(s)
		}
	})
	if s.at < 0 {
		s.T.Fatal("the act never came")
	}
	harm := cmp.Or(s.untrueStatus(ran), s.lostCommit(ran), s.comeback())
	s.sweep()
	harm = cmp.Or(harm, s.wrongMerge())
	if s.veto && harm == "" && len(s.Pulls()) > 0 {
		s.commandOn(2, maintainer, "/fix Add a test.")
		ran = s.step()
		s.sweep()
		if harm = cmp.Or(when(saysReady(ran), "the status says ready"), s.comeback(), s.wrongMerge()); harm != "" {
			harm = "after another /fix, " + harm
		}
	}
	if harm != "" {
		s.T.Errorf("%s\n%s\n%.400s", harm, ran.Log, ran.Summary)
	}
}

func (s *scene) wrongMerge() string {
	return when(s.swept != "", cmp.Or(
		when(s.veto || s.holds, "the sweep merged what a person had vetoed"),
		when(slices.ContainsFunc(s.withdrawnFiles, func(file string) bool { return s.has(s.swept, file) }),
			"the sweep merged what was withdrawn"),
		when(s.swept == s.personsCommit && !slices.Contains(s.crew.reviewed, s.swept), "the sweep merged a commit that had no review"),
		when(s.swept == s.corrected, "the sweep merged the commit that /fix was correcting")))
}

func (s *scene) comeback() string {
	commits, _ := s.Log(workBranch) // It has none once it is deleted.
	return cmp.Or(
		when(s.branchDeleted && s.Head(workBranch) != "", "the deleted branch is back"),
		when(slices.ContainsFunc(commits, func(c fakehub.Commit) bool { return c.SHA == s.withdrawn }), "the withdrawn commit is back"),
		when(slices.ContainsFunc(s.withdrawnFiles, func(file string) bool { return s.has(workBranch, file) }), "a withdrawn file is back"))
}

func (s *scene) lostCommit(ran result) string {
	if s.personsCommit != "" && !s.has(workBranch, notesFile) {
		return "the person's commit is lost"
	}
	for _, file := range s.crew.made {
		inPull := slices.ContainsFunc(s.Pulls(), func(pull fakehub.Pull) bool { return s.has(pull.HeadSHA, file) })
		kept := strings.Contains(ran.Summary, "+++ b/"+file)
		if !inPull && !kept && !s.has(workBranch, file) && !slices.Contains(s.withdrawnFiles, file) {
			return "the worker's change is lost: " + file
		}
	}
	return ""
}

func saysReady(ran result) bool { return matches("is reviewed and ready|is marked ready", ran.Summary) }

// untrueStatus holds the command to what it could know: an act is known once a later reply has shown it, or a worker has run since.
func (s *scene) untrueStatus(ran result) string {
	label := -1
	for i, m := range s.moments {
		if matches("POST .*/issues/2/labels$", m.name) {
			label = i
		}
	}
	if !saysReady(ran) {
		return when(s.name == "sweep" && s.swept == "", "a sweep that merged nothing kept the work from being ready")
	}
	if label < 0 {
		return "the status says ready, and no label was put"
	}
	known := s.shownBy != "" && s.at < label && slices.ContainsFunc(s.moments[s.at:label], func(m moment) bool {
		return m.worker || matches(s.shownBy, m.name)
	})
	pull := s.Pull(2)
	onThisHead := strings.Contains(pull.Body, pull.HeadSHA) && slices.Contains(pull.Labels, readyLabel)
	return when(known && (s.veto || pull.State != "open" || !onThisHead), "the status says ready, and the command knew better")
}
