package modeltest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	readyLabel      = "autoducks:merge-ready"
	holdLabel       = "autoducks:held"
	defaultBase     = "main"
	configuredBase  = "develop"
	tokenOwner      = "pat"
	listedOnDiscord = "2"

	settings = `{
	  "defaults": {"base_branch": "` + configuredBase + `"},
	  "security": {"per_agent": {"approve": {"deny": ["den"]}}},
	  "merge": {"sensitive_paths": ["billing/**"], "cross_repo_paths": ["proto/**"]},
	  "discord": {"channelId": "` + fakehub.DiscordChannel + `", "replyAuthors": ["` + listedOnDiscord + `"]}
	}`
	// settlingSweeps is how many undisturbed sweeps may pass before all is as it should be.
	settlingSweeps = 6
)

var redactor = redact.New()

// world is one history in play: the fake that the gates see, and the record that the oracle sees.
type world struct {
	ctx    context.Context
	fake   *fakehub.Hub
	token  string
	config config.Config

	slowUpdates bool

	mu sync.Mutex // held during a request, so that the fake and the record change as one
	record
	notices []notice
	result
}

type notice struct {
	fakehub.DiscordMessage
	place
	pull *pull
}

type result struct {
	failure string
	story   []string
	count   map[string]int
}

func newWorld(t *testing.T, d dice) *world {
	parsed, _, err := config.Parse([]byte(settings), nil)
	testkit.Must(t, err)
	fake := testkit.GitHub(t, fakehub.Options{NoListener: true, Terse: true})
	w := &world{ctx: t.Context(), fake: fake, token: fakehub.WorkflowToken, config: parsed}
	w.self, w.approvers, w.count = fakehub.ActionsBot, map[string]bool{"mia": true, "max": true, tokenOwner: true}, map[string]int{}
	for _, login := range []string{"mia", "max", "den"} {
		fake.AddPerson(fakehub.Person{Login: login, Role: fakehub.Write, Member: true})
	}
	fake.AddPerson(fakehub.Person{Login: "tri", Role: fakehub.Triage, Member: true})
	w.baseMoves, w.slowUpdates, w.hasQueue = map[string]int{}, d.oneIn(3), d.oneIn(6)
	w.config.Merge.UpToDate = d.oneIn(2)
	w.upToDate = w.config.Merge.UpToDate && !w.hasQueue
	for _, base := range []string{defaultBase, configuredBase} {
		fake.SetRules(base, fakehub.Rules{MergeQueue: w.hasQueue})
	}
	if d.oneIn(4) || w.hasQueue && !d.oneIn(4) {
		w.self, w.token = tokenOwner, fake.AddPerson(fakehub.Person{Login: tokenOwner, Role: fakehub.Admin})
	}
	if d.oneIn(3) {
		w.required, w.config.Merge.RequiredChecks = "build", []string{"build"}
	}
	perPage := pick(d, 100, 100, 100, 100, 100, 100, 100, 2)
	fake.Configure(func(s *fakehub.Settings) { s.MaxPerPage, s.SlowUpdates = perPage, w.slowUpdates })
	w.log("the action is %s, the required check is %q, and a page holds %d", w.self, w.required, perPage)
	w.log("up to date: %t, slow updates: %t, merge queue: %t", w.config.Merge.UpToDate, w.slowUpdates, w.hasQueue)
	return w
}

// catchUp brings the clock that the gates see to GitHub's.
func (w *world) catchUp() { time.Sleep(time.Until(w.fake.Now())) }

// settle sweeps undisturbed until nothing is left to do, and checks what remains.
func (w *world) settle() {
	for range settlingSweeps {
		w.fake.Advance(5 * time.Hour) // Longer than any turn.
		w.catchUp()
		wrote := w.undisturbed()
		for _, p := range w.pulls {
			if !p.merged {
				w.finishUpdate(dice{}, p)
				w.rerunCI(dice{}, p)
				w.runQueue(dice{}, p)
			}
		}
		if len(wrote) == 0 && w.unfinished() == "" {
			return
		}
	}
	if why := w.unfinished(); why != "" {
		w.fail("%s", why)
	} else if wrote := w.undisturbed(); len(wrote) > 0 {
		w.fail("sweeps go on writing: %v", wrote)
	}
}

func (w *world) unfinished() string {
	for _, p := range w.pulls {
		if w.objection(p, strict) == "" {
			return fmt.Sprintf("#%d is not merged, though nothing stands in its way", p.number)
		}
		if why := w.untold(p); why != "" {
			return why
		}
		untidy := slices.Contains(w.fake.Pull(p.number).Labels, queuedLabel) || p.recorded != nil && w.fake.Issue(p.issue).State == "open"
		if p.merged && w.hasQueue && untidy {
			return fmt.Sprintf("#%d is merged, and not tidied up after", p.number)
		}
		if w.isCandidate(p) && p.standsRejected() {
			return fmt.Sprintf("#%d keeps its ready label, though it is rejected", p.number)
		}
		holds := slices.DeleteFunc(w.fake.Comments(p.number), func(c fakehub.Comment) bool {
			_, _, ours := state.HoldMarker.Read(state.Self(w.self), github.User{Login: c.Author}, c.Body)
			return !ours
		})
		if len(holds) > 1 && (p.merged || w.isCandidate(p)) {
			return fmt.Sprintf("#%d is left with more than one hold comment", p.number)
		}
	}
	return ""
}

func (w *world) pull(number string) *pull {
	return w.pulls[slices.IndexFunc(w.pulls, func(p *pull) bool { return strconv.Itoa(p.number) == number })]
}

func (w *world) log(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

func (w *world) tell(p *pull, format string, args ...any) {
	w.log("  #%d %s", p.number, fmt.Sprintf(format, args...))
}

func (w *world) fail(format string, args ...any) {
	if w.failure == "" {
		w.failure = fmt.Sprintf(format, args...)
	}
}
