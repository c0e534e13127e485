package faults

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

var (
	everyFault = flag.Bool("every-fault", false, "give every request every fault, and not a sample")
	perStory   = flag.Int("faults-per-story", usualFaultsPerStory(), "for each story that runs git; 0 gives one to each request")
	seed       = flag.Uint64("fault-seed", 1, "draw another sample of faults")
)

// usualFaultsPerStory is enough in CI for each request of all but the longest stories, and for most of their writes.
func usualFaultsPerStory() int {
	if os.Getenv("CI") != "" {
		return 30
	}
	return 3
}

// atOnce is above the number of cores, since much of a case is waiting.
const atOnce = 40

// A kind is one way to fail, with a pattern for the words that name it.
type kind struct {
	name  string
	fault fakehub.Fault
	cause string
}

func kinds() []kind {
	const malformed = "malformed|not valid JSON|not what Discord|not valid: is this a git repository|" +
		"protocol error|bad line length|remote end hung up|did not confirm"
	return []kind{
		{"403", fakehub.Fault{Status: 403}, "`[a-z-]+: (read|write)`|org-token|bot-login|Discord.*HTTP 403|what the token may access"},
		{"404", fakehub.Fault{Status: 404}, "404|not found|cannot see"},
		{"422", fakehub.Fault{Status: 422}, "422|GitHub refused"},
		{"429", fakehub.Fault{Kind: fakehub.SecondaryLimit, Status: 429}, "rate limit|429"},
		{"500", fakehub.Fault{Status: 500}, "500"},
		{"secondary limit", fakehub.Fault{Kind: fakehub.SecondaryLimit}, "rate limit|git .*403"},
		{"hang", fakehub.Fault{Kind: fakehub.Hang}, "no answer|too slow"},
		{"cut", fakehub.Fault{Kind: fakehub.CutBody}, "cut short|unexpected EOF|bytes (remaining|missing)"},
		{"HTML", fakehub.Fault{Kind: fakehub.MalformedBody}, malformed},
		{"null", fakehub.Fault{Kind: fakehub.WrongShape, Message: "null"}, malformed + "|must be an object"},
		{"{}", fakehub.Fault{Kind: fakehub.WrongShape, Message: "{}"}, malformed},
		{"lost reply", fakehub.Fault{Kind: fakehub.LostReply}, "no answer|Empty reply"},
	}
}

// A span is how long a fault lasts.
type span string

const (
	once    span = "once"
	lasting span = "from then on"
	outage  span = "with all that follows"
)

// A target is the nth request with that method and path. Requests that go side by side have no other order.
type target struct {
	request   string
	nth       int
	writes    bool
	publishes bool // it comes after the last push
}

// A commit's id differs from run to run.
var anyCommit = regexp.MustCompile("[0-9a-f]{40}")

func nameOf(request fakehub.Request) string {
	return anyCommit.ReplaceAllString(request.String(), "COMMIT")
}

type trial struct {
	target
	kind
	span
}

func (t trial) String() string {
	return fmt.Sprintf("%s #%d: %s %s", strings.ReplaceAll(t.request, "/", "·"), t.nth, t.name, t.span)
}

func TestEveryRequestFailsInTurn(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	slots := make(chan struct{}, atOnce)
	deck := shuffled(rand.New(rand.NewPCG(*seed, 1)), kinds())
	for _, s := range stories() {
		var hand []kind // The kinds go round, so that the stories together get them all.
		for sampled := !*everyFault && (s.heavy || testing.Short()); sampled && len(hand) < *perStory; {
			hand, deck = append(hand, deck[0]), append(deck[1:], deck[0])
		}
		running.Go(func() {
			t.Run(s.name, func(t *testing.T) {
				targets, answers := targetsOf(t, s)
				trials := trialsOf(s, targets)
				if len(hand) > 0 && len(hand) < len(trials) {
					trials = sampleOf(trials, hand)
				}
				t.Logf("%d requests, %d cases", len(targets), len(trials))
				var cases sync.WaitGroup
				for _, trial := range trials {
					slots <- struct{}{}
					cases.Go(func() {
						defer func() { <-slots }()
						t.Run(trial.String(), func(t *testing.T) { trial.run(newWorld(t, s), answers) })
					})
				}
				cases.Wait()
			})
		})
	}
	running.Wait()
}

// targetsOf plays the story without a fault, and also counts how often a worker answers then.
func targetsOf(t *testing.T, s story) (targets []target, answers int) {
	w := newWorld(t, s)
	w.finish()
	seen := map[string]int{}
	requests := w.Requests()
	isPush := func(request fakehub.Request) bool { return request.Git && request.IsWrite() }
	for i, request := range requests {
		name := nameOf(request)
		if seen[name]++; matches(s.only, name) {
			targets = append(targets, target{name, seen[name], request.IsWrite(), s.heavy && !slices.ContainsFunc(requests[i:], isPush)})
		}
	}
	if len(targets) == 0 {
		t.Fatal("the story has no request to fail")
	}
	slices.SortStableFunc(targets, func(a, b target) int { return strings.Compare(a.request, b.request) })
	return targets, w.crew.answers
}

// trialsOf samples by dealing out the kinds in a shuffled order, until each request and each kind has had a turn.
// A story without git is cheap, so there every request also gets each reply of the wrong shape, once: those can pass for an answer.
func trialsOf(s story, targets []target) (trials []trial) {
	random, spans := rand.New(rand.NewPCG(*seed, 0)), []span{once, lasting, outage}
	deck := shuffled(random, kinds())
	for i, target := range targets {
		for j, kind := range deck {
			dealt := j == i%len(deck) || i == j%len(targets)
			drawn := spans[random.IntN(len(spans))]
			if !(trial{target, kind, drawn}).isAFault(s) {
				drawn = outage
			}
			for _, span := range spans {
				cheap := !s.heavy && span == once && kind.fault.Kind == fakehub.WrongShape
				if t := (trial{target, kind, span}); t.isAFault(s) && (*everyFault || cheap || dealt && span == drawn) {
					trials = append(trials, t)
				}
			}
		}
	}
	return trials
}

// sampleOf keeps one trial for each kind in the hand. It prefers a write, where a fault can leave something half done.
func sampleOf(trials []trial, hand []kind) (sample []trial) {
	trials = shuffled(rand.New(rand.NewPCG(*seed, uint64(len(trials)))), trials)
	for _, kind := range hand {
		at := slices.IndexFunc(trials, func(t trial) bool { return t.name == kind.name && t.writes })
		if at < 0 {
			at = slices.IndexFunc(trials, func(t trial) bool { return t.name == kind.name })
		}
		if at >= 0 {
			sample = append(sample, trials[at])
			trials = slices.Delete(trials, at, at+1)
		}
	}
	return sample
}

func shuffled[T any](random *rand.Rand, list []T) []T {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// isAFault leaves out the replies that no client could tell from the truth: a plain "no", a config that is {}, a file's text.
func (t trial) isAFault(s story) bool {
	plainNo := t.fault.Status == 404 && t.span != outage && s.no != "" && matches(s.no, t.request)
	emptyConfig := t.fault.Message == "{}" && strings.HasSuffix(t.request, config.Path) && s.config != "{}"
	filesText := matches(`/(agent\.md|go\.mod)$`, t.request) && (t.fault.Kind == fakehub.WrongShape || t.fault.Kind == fakehub.MalformedBody)
	return !plainNo && !emptyConfig && !filesText
}

// passes reports whether the command must get through the fault by itself. {} is an answer of a sort, so no client repeats it.
func (t trial) passes() bool {
	refused := slices.Contains([]string{"403", "404", "422", "{}"}, t.name)
	isTheConfigsText := strings.HasSuffix(t.request, config.Path) && (t.name == "null" || t.name == "HTML") // A file may hold anything.
	return t.span == once && !refused && !isTheConfigsText
}

func (t trial) run(w *world, answers int) {
	t.arm(w)
	timeout := "AUTODUCKS_REQUEST_TIMEOUT_MS=4000"
	gitWaitsForEver := t.fault.Message == "{}" && strings.HasSuffix(t.request, "git-receive-pack")
	if t.fault.Kind == fakehub.Hang && (!w.heavy || !t.passes()) || gitWaitsForEver {
		timeout = "AUTODUCKS_REQUEST_TIMEOUT_MS=400"
	}
	ran := w.run(timeout)
	reached := len(slices.DeleteFunc(w.Requests(), func(r fakehub.Request) bool { return nameOf(r) != t.request })) >= t.nth
	timedOut := strings.Contains(ran.Log, "no answer within") // On a busy machine that can come before the fault.
	if !reached && !timedOut {
		w.T.Errorf("the request was never made:\n%s", ran.Log)
	}
	if left := w.unfinished(w, ran); left != "" && !matches(t.cause, ran.Said()) && !timedOut {
		w.T.Errorf("%s, and nothing says %q:\n%s", left, t.cause, ran.Log)
	}
	if left := w.unfinished(w, ran); w.heavy && t.passes() && (left != "" || w.crew.answers != answers) {
		w.T.Errorf("one passing fault did harm (%s), or the workers answered %d times for %d:\n%s", left, w.crew.answers, answers, ran.Log)
	}
	w.Before(nil)
	w.ClearFaults()
	if !t.passes() {
		w.liftSupposedVeto()
	}
	w.finish()
	if t.publishes && t.span != outage && ran.Exit != 0 && w.crew.answers != answers { // In an outage nothing can be stored.
		w.T.Errorf("after a failure in publishing, the workers answered %d times for %d:\n%s", w.crew.answers, answers, ran.Log)
	}
}

func (t trial) arm(w *world) {
	fault := t.fault
	if fault.Kind == 0 { // A server may repeat what it was sent.
		fault.Message = "refused " + strings.Join(w.secrets(), " ")
	}
	if t.span != outage {
		fault.Match = "^" + strings.ReplaceAll(regexp.QuoteMeta(t.request), "COMMIT", anyCommit.String()) + "$"
		fault.Nth, fault.Times = t.nth, map[span]int{once: 1, lasting: math.MaxInt}[t.span]
		w.Inject(fault)
		return
	}
	w.onArrivalOf(t.target, func() { w.Inject(fault) })
}

// onArrivalOf acts just before the request is handled.
func (w *world) onArrivalOf(t target, act func()) {
	var lock sync.Mutex
	seen := 0
	w.Before(func(request fakehub.Request) {
		lock.Lock()
		defer lock.Unlock()
		if nameOf(request) == t.request {
			if seen++; seen == t.nth {
				act()
			}
		}
	})
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
