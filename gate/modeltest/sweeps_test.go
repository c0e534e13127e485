package modeltest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/discord"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// Moments in a sweep, as patterns on "METHOD /path". Unlike a count of requests, they do not depend on how reads overlap.
var (
	writes = patterns(`PUT .*/merge$`, `POST .*/comments$`, `^(POST|PATCH) .*/comments`, `POST .*/labels$`, `POST /discord`, `^DELETE `,
		`/update-branch$`, `/graphql$`)
	anyWrite = regexp.MustCompile(`^(PUT|POST|PATCH|DELETE) `)
	reads    = patterns(`/pulls$`, `/pulls/\d+$`, `/files$`, `/reviews$`, `/events$`, `GET .*/comments$`, `/check-runs$`,
		`/status$`, `/actions/runs$`, `/permission$`, `GET /discord`, `/compare/`, `/commits/\w+$`)
	moments = slices.Concat(reads, reads, writes)
	// gathering is a read after which the pull request must be looked at again before it is merged.
	gathering = regexp.MustCompile(`GET .*/(\d+)/(files|reviews)$`)
)

func patterns(sources ...string) (compiled []*regexp.Regexp) {
	for _, source := range sources {
		compiled = append(compiled, regexp.MustCompile(source))
	}
	return compiled
}

// sweep is one run of the action. Every request that it makes passes through its RoundTrip.
type sweep struct {
	*world
	only   int
	wake   gate.Wake
	dryRun bool

	moment *regexp.Regexp // when to act, once
	skip   int            // how many such moments to let pass first
	act    func(request string)
	killed bool
	wrote  []string
	// grace holds the heads that were fit to merge until a change landed in this sweep. No read can exclude that.
	grace map[*pull]*commit

	actsBefore   int
	began        map[*pull]request
	justCompared []*pull // those that were up to date at the last request, if that was a comparison
}

type sweepKey struct{}

// bySweep stands in for the network: a request goes to the sweep that made it.
type bySweep struct{}

func (bySweep) RoundTrip(request *http.Request) (*http.Response, error) {
	return request.Context().Value(sweepKey{}).(*sweep).RoundTrip(request)
}

func (w *world) newSweep() *sweep {
	s := &sweep{world: w, grace: map[*pull]*commit{}, began: map[*pull]request{}, actsBefore: w.acts}
	for _, p := range w.pulls {
		w.noteQueue(p)
		s.began[p] = request{p.label, p.retargets}
	}
	return s
}

// run sweeps as the action does. The clock moves only while everything waits for it, which a goroutine
// behind a mutex does not; the least timeout makes the client's pauses between attempts zero.
func (s *sweep) run(ctx context.Context) error {
	log := actions.NewLog(io.Discard, redactor)
	repo, err := github.Open(github.Options{
		APIURL: s.fake.URL, Repository: s.fake.Repo, Token: s.token, Timeout: time.Nanosecond, Redactor: redactor,
	})
	if err != nil {
		return err
	}
	_, err = gate.Sweep(context.WithValue(ctx, sweepKey{}, s), repo, log, gate.Options{
		Config: s.config, DefaultBranch: defaultBase, Approvers: authorize.NewTrust(repo, s.config, log), PullRequest: s.only, DryRun: s.dryRun,
		RepositoryURL: s.fake.URL + "/" + s.fake.Repo, Wake: s.wake,
		Discord: discord.Open(discord.Options{
			APIURL: s.fake.DiscordURL(), Token: fakehub.DiscordToken, ChannelID: fakehub.DiscordChannel, Redactor: redactor,
		}),
	})
	return err
}

func (s *sweep) RoundTrip(request *http.Request) (*http.Response, error) {
	name := request.Method + " " + request.URL.Path
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.moment != nil && s.moment.MatchString(name) {
		if s.skip--; s.skip == -1 {
			s.act(name)
		}
	}
	if s.killed {
		return nil, errors.New("the sweep was killed")
	}
	if request.Method != http.MethodGet && !strings.HasSuffix(name, "/graphql") {
		s.wrote = append(s.wrote, name)
	}
	s.endGrace(name)
	s.endGraceForWords(name)
	s.watchUpdates(name)
	response, err := s.fake.Client().Transport.RoundTrip(request)
	s.observe(request.Method)
	return response, err
}

func (s *sweep) endGrace(request string) {
	if match := gathering.FindStringSubmatch(request); match != nil {
		if p := s.pull(match[1]); p.plainObjection() != "" {
			delete(s.grace, p)
		}
	}
}

// observe brings what a request did into the record, and puts each merge to the oracle.
func (s *sweep) observe(method string) {
	s.count["requests"]++
	for _, p := range s.pulls {
		p.outrun = p.outrun || p.recorded != nil && p.recorded != p.head
		if p.label != nil && p.head.firstRun.IsZero() {
			p.label.metUnrun[p.head] = true
		}
	}
	if method == http.MethodGet {
		return
	}
	s.readNotices()
	for _, p := range s.pulls {
		s.noteUpdate(p)
		s.watchQueue(p)
		now := s.fake.Pull(p.number)
		if now.Merged && !p.merged {
			s.judgeMerge(p)
		}
		if p.label != nil && !p.merged && !slices.Contains(now.Labels, readyLabel) {
			p.label = nil
			s.tell(p, "has the ready label taken off by the sweep")
			s.count["rejections"]++
			if !p.everRejected() {
				s.fail("#%d lost its ready label, though nobody rejected it", p.number)
			}
		}
	}
}

func (s *sweep) judgeMerge(p *pull) {
	s.tell(p, "IS MERGED at %.7s", p.head.sha)
	switch why := s.objection(p, lenient); {
	case why == "":
		s.count["merged with "+s.route(p)]++
		s.count["merged once a command was overtaken"] += min(len(p.orders), 1)
		s.count["merged once a thread was settled"] += min(len(p.threads), 1)
	case s.grace[p] == p.head:
		s.count["merged as a change landed"]++
	default:
		s.fail("#%d was merged, though %s", p.number, why)
	}
	s.judgeFreshness(p)
	p.merged = true
	s.baseMoves[p.base]++
}

// readNotices takes a notice as a person would: it is about the commit and the base that it names.
func (w *world) readNotices() {
	for _, message := range w.fake.DiscordMessages() {
		known := slices.ContainsFunc(w.notices, func(n notice) bool { return n.ID == message.ID })
		if known || message.Author != fakehub.DiscordBot || message.ReplyTo != "" {
			continue
		}
		for _, p := range w.pulls {
			if i := slices.IndexFunc(p.commits, func(c *commit) bool { return strings.Contains(message.Text, c.sha[:7]) }); i >= 0 {
				about := place{p.commits[i], defaultBase, p.retargets}
				if strings.Contains(message.Text, configuredBase) {
					about.base = configuredBase
				}
				w.notices = append(w.notices, notice{message, about, p})
				w.tell(p, "gets a Discord notice for %.7s", p.commits[i].sha)
			}
		}
	}
}

var sweeps = []func(*world, dice){
	(*world).calmSweep, (*world).calmSweep, (*world).faultySweep, (*world).faultySweep, (*world).upsetSweep,
	(*world).killedSweep, (*world).twoSweeps, (*world).narrowSweep,
	(*world).hideTheObjection, (*world).objectAtTheLastMoment, (*world).ofTheSetUp,
}

// ofTheSetUp is a step that tries what this world has and others lack.
func (w *world) ofTheSetUp(d dice) {
	switch {
	case w.hasQueue:
		w.upsetTheQueue(d)
	case w.upToDate:
		pick(d, (*world).updateAndGoOn, (*world).imitateAnUpdate)(w, d)
	}
}

func (w *world) calmSweep(dice) { w.undisturbed() }

func (w *world) undisturbed() (wrote []string) {
	w.log("a sweep")
	s := w.newSweep()
	if err := s.run(w.ctx); err != nil {
		w.fail("an undisturbed sweep failed: %v", err)
	}
	for _, p := range w.pulls {
		if w.isCandidate(p) && p.label.seenOn == nil {
			p.label.seenOn = p.head
		}
		w.judgeQueue(p)
	}
	return s.wrote
}

// disturbed runs a sweep that may well fail. What counts is what it did.
func (s *sweep) disturbed() { _ = s.run(s.ctx) }

func (w *world) faultySweep(d dice) {
	if !d.oneIn(6) {
		w.sweepWithFault(d, pick(d, moments...).String())
		return
	}
	left := github.CommandsShare + d.IntN(30)
	w.log("a sweep with %d requests left", left)
	w.fake.SetAllowance(left)
	w.newSweep().disturbed()
	w.fake.SetAllowance(1_000_000)
}

func (w *world) sweepWithFault(d dice, match string) {
	fault := fakehub.Fault{Match: match, Times: pick(d, 0, 0, 0, 1), Status: pick(d, 0, 403, 502)}
	fault.Kind = pick(d, fakehub.Refuse, fakehub.Refuse, fakehub.SecondaryLimit, fakehub.CutBody, fakehub.MalformedBody, fakehub.LostReply)
	w.log("a sweep with the fault %+v", fault)
	w.count["sweeps with faults"]++
	w.fake.Inject(fault)
	w.faulty = strings.Contains(match, "discord")
	w.newSweep().disturbed()
	w.faulty = false
	w.fake.ClearFaults()
}

func (w *world) upsetSweep(d dice) { w.sweepWithChange(d, pick(d, moments...), moves) }

// sweepWithChange lands one of the moves in the middle of a sweep.
func (w *world) sweepWithChange(d dice, moment *regexp.Regexp, choices []move) {
	w.log("a sweep")
	s := w.newSweep()
	s.moment, s.skip = moment, pick(d, 0, 0, 0, 0, 0, 1)
	s.act = func(request string) {
		for _, p := range w.pulls {
			if w.objection(p, lenient) == "" {
				s.grace[p] = p.head
			}
		}
		w.count["changes in mid-sweep"]++
		w.log("... just before %s:", request)
		among(choices...)(w, d)
	}
	s.disturbed()
}

func (w *world) killedSweep(d dice) {
	w.log("a sweep")
	ctx, kill := context.WithCancel(w.ctx)
	defer kill()
	s := w.newSweep()
	s.moment, s.skip = anyWrite, pick(d, 0, 1, 1, 2, 3)
	if d.oneIn(4) {
		s.moment, s.skip = pick(d, reads...), 0
	}
	s.act = func(request string) {
		w.count["killed sweeps"]++
		w.log("... is killed just before %s", request)
		s.killed = true
		kill()
	}
	_ = s.run(ctx) // Nobody hears from it again.
}

// twoSweeps runs them side by side, or the whole of one between the other's decision and its write.
func (w *world) twoSweeps(d dice) {
	first, second := w.newSweep(), w.newSweep()
	if d.oneIn(3) {
		w.log("two sweeps side by side")
		w.count["overlapping sweeps"]++
		var both sync.WaitGroup
		both.Go(first.disturbed)
		both.Go(second.disturbed)
		both.Wait()
		return
	}
	w.log("a sweep")
	first.moment, first.skip = anyWrite, pick(d, 0, 0, 0, 1, 2)
	first.act = func(request string) {
		w.log("... is overtaken by another just before %s", request)
		w.count["overlapping sweeps"]++
		w.mu.Unlock()
		defer w.mu.Lock()
		second.disturbed()
	}
	first.disturbed()
}

func (w *world) narrowSweep(d dice) {
	s := w.newSweep()
	s.only, s.dryRun = pick(d, w.pulls...).number, d.oneIn(3)
	if d.oneIn(2) {
		s.wake, s.only = pick(d, gate.Wake{Pull: s.only}, gate.Wake{Branches: []string{pick(d, w.fake.Pull(s.only).Head, defaultBase)}}), 0
	}
	w.log("a sweep of #%d alone, or woken by %v (dry run: %t)", s.only, s.wake, s.dryRun)
	s.disturbed()
	if s.dryRun && len(s.wrote) > 0 {
		w.fail("a dry run wrote %v", s.wrote)
	}
}
