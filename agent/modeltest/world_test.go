package modeltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	issueNumber = 1
	pullNumber  = 2
	readyLabel  = "autoducks:merge-ready"
)

var people = []string{"sam", "mia", "eve"}

// A world is one history in play: the fake that the action sees, and the record that the oracle sees.
type world struct {
	*rand.Rand
	record
	t    *testing.T
	fake *fakehub.Hub

	underway, commands []event
	failure            string
	story              []string
	count              map[string]int
}

type event struct {
	name    string
	payload []byte

	id            int64 // these are a command's
	by, text      string
	afterQuestion bool
	wasTrusted    bool // the event says so, whenever it is delivered
}

func newWorld(t *testing.T, random *rand.Rand) *world {
	w := &world{Rand: random, t: t, count: map[string]int{}}
	w.bound, w.trusted, w.requests = pick(w, 1, 2, 2, 3), map[string]bool{"sam": true, "mia": true}, map[string]int64{}
	w.threads = map[int64]bool{}
	settings := fmt.Sprintf(`{"follow_up": {"max_rounds": %d}}`, w.bound)
	fake := testkit.GitHub(t, fakehub.Options{NoListener: true, Terse: true, Files: map[string]string{config.Path: settings}})
	w.fake = fake
	for _, login := range []string{"olive", "sam", "mia"} {
		fake.AddPerson(fakehub.Person{Login: login, Role: fakehub.Write, Member: true})
	}
	fake.OpenIssue(fakehub.Issue{Author: pick(w, "olive", "eve"), Title: "Greet", Body: "Say quack."})
	vouched := state.VouchFor(github.Issue{Number: issueNumber, Title: "Greet", Body: "Say quack."}, github.User{Login: "olive"})
	fake.Comment(issueNumber, fakehub.ActionsBot, state.VouchMarker.Stamp(vouched, "Vouched."))
	body := state.PullMarker.Stamp(state.Pull{Issue: issueNumber, Own: &state.OwnActs{}}, "Refs #1")
	fake.SyntheticPull(fakehub.Pull{Body: body, Labels: []string{readyLabel}}, fakehub.Modified("a.go")...)
	w.head = fake.Pull(pullNumber).HeadSHA
	return w
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *world) send(e event) { w.underway = append(w.underway, e) }

// deliverSome takes events in any order, leaves some for later, and leaves some to come again.
func (w *world) deliverSome() {
	for len(w.underway) > 0 && !w.oneIn(5) {
		at := w.IntN(len(w.underway))
		next := w.underway[at]
		if !w.oneIn(5) {
			w.underway = slices.Delete(w.underway, at, at+1)
		}
		w.deliver(next)
	}
}

// settle runs undisturbed passes until one writes nothing. By then all that is due must have been spent, or reported once.
func (w *world) settle() {
	w.fake.Advance(24 * time.Hour)
	for pass := 0; ; pass++ {
		idle := &job{world: w, event: event{name: "schedule", payload: fakehub.ScheduleEvent()}, calm: true}
		if idle.run(); !idle.wrote {
			break
		} else if pass > w.bound+1 {
			w.fail("passes go on writing")
			return
		}
	}
	reports := 0
	for _, comment := range w.fake.Comments(pullNumber) {
		if comment.ID > w.commanded && strings.Contains(comment.Body, "These were tried") && strings.Contains(comment.Body, "@"+w.commander) {
			reports++
		}
	}
	switch due := w.licences(); {
	case len(due) == 0 || w.roundsMayHaveGotLost:
	case w.rounds < w.bound:
		w.fail("%v is due, and nothing runs", due[0])
	case reports == 0:
		w.fail("the bound is reached, and the commander is not told")
	default:
		w.count["histories at the bound"]++
	}
}

func (w *world) log(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

func (w *world) fail(format string, args ...any) {
	if w.log(format, args...); w.failure == "" {
		w.failure = fmt.Sprintf(format, args...)
	}
}
