package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/steptest"
)

const (
	maintainer = "olive"
	modelKey   = "model-key-" + "of-the-fault-sweep"
	readyLabel = "autoducks:merge-ready"
	holdLabel  = "autoducks:held"
)

type result = steptest.Result

// A story is one mode's work on one repository.
type story struct {
	name, mode, config string
	arrange            func(*world)
	// permissions is all that the job has; nil is everything.
	permissions map[string]string
	// wrong names what must never happen, and unfinished what is left to do. Both are "" when all is well.
	wrong, unfinished func(*world, result) string

	only  string // a pattern for the requests to fail, where another story covers the rest
	no    string // a pattern for the requests to which 404 is GitHub's plain "no", and would make it another story
	heavy bool   // it runs git
}

// A world is a private repository, as a story has arranged it.
type world struct {
	*steptest.World
	story
	orgToken  string
	event     []byte
	commanded int // the issue or pull request of the event
	crew      *crew
	app       []string // inputs, which outlast a story's change of Env
}

func newWorld(t *testing.T, s story) *world {
	t.Helper()
	if s.heavy && testing.Short() {
		t.Skip("a story that runs git is too slow for -short")
	}
	w := &world{story: s, event: []byte("{}"), crew: &crew{}}
	w.World = steptest.New(t, ".github/CODEOWNERS", "* @"+maintainer+"\n", config.Path, s.config)
	w.AddMaintainer(maintainer)
	w.Workers.Script, w.Workers.CostUSD = w.crew.answer, 0.25
	w.Configure(func(settings *fakehub.Settings) { settings.Private = true })
	w.Token = w.AddToken(fakehub.Token{Permissions: s.permissions})
	w.orgToken = w.AddToken(fakehub.Token{Login: maintainer, ReadOrg: true})
	w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet the ducks", Body: "Say quack."})
	s.arrange(w)
	return w
}

func (w *world) execute(login string) { w.commandOn(1, login, "/execute") }

func (w *world) commandOn(number int, login, text string) {
	w.commanded, w.event = number, w.CommentEvent(w.Comment(number, login, text))
}

func (w *world) secrets() []string {
	return append(w.appSecrets(), w.Token, w.orgToken, modelKey, fakehub.DiscordToken)
}

// run is a step that must do no harm. Running it again is a re-run of the workflow.
func (w *world) run(env ...string) result {
	w.T.Helper()
	w.crew.made = nil
	ran := w.step(env...)
	if harm := cmp.Or(w.wrong(w, ran), w.duplicate(), when(w.Leaks(ran, w.secrets()...), "a secret was published")); harm != "" {
		w.T.Fatalf("%s (exit %d):\n%s", harm, ran.Exit, ran.Log)
	}
	return ran
}

func (w *world) step(env ...string) result {
	return w.Step(w.mode, w.event, append(w.inputs(), env...)...)
}

func (w *world) inputs() []string {
	return append([]string{
		"INPUT_ORG-TOKEN=" + w.orgToken, "INPUT_ANTHROPIC-API-KEY=" + modelKey, "INPUT_DISCORD-TOKEN=" + fakehub.DiscordToken,
		"AUTODUCKS_STOP_POLL_MS=3600000", "AUTODUCKS_PROGRESS_MS=3600000", // Or a slow run would make more requests than a quick one.
		"AUTODUCKS_OUTAGE_MS=0", // A fault that lasts stands for one that outlasts the run.
	}, w.app...)
}

// finish is a step that must leave nothing to do.
func (w *world) finish() {
	w.T.Helper()
	if ran := w.run(); w.unfinished(w, ran) != "" || len(w.Unserved()) > 0 {
		w.T.Fatalf("without a fault, %s (exit %d, not served: %v):\n%s", w.unfinished(w, ran), ran.Exit, w.Unserved(), ran.Log)
	}
}

// liftSupposedVeto puts the ready label back if a fault kept a command from recording that it took the label off itself.
// That counts as a person's veto, which is the safe way to be wrong.
func (w *world) liftSupposedVeto() {
	if w.commanded == 2 && !slices.Contains(w.Pull(2).Labels, readyLabel) && !matches(`"unlabel":[1-9]`, w.Pull(2).Body) {
		w.Label(2, maintainer, readyLabel)
	}
}

func (w *world) duplicate() string {
	var things []string
	for _, issue := range w.Issues() {
		things = append(things, "the issue "+issue.Title)
	}
	for number := range len(w.Issues()) + len(w.Pulls()) {
		unused := false // A round that no model saw is tried again, and each try has its own comments.
		for _, comment := range w.Comments(number + 1) {
			if strings.Contains(comment.Body, "autoducks:round") {
				unused = strings.Contains(comment.Body, `"unused":true`)
			}
			if unused {
				continue
			}
			kind, _, _ := strings.Cut(comment.Body, "{") // A marker's state follows its kind.
			if strings.Contains(kind, "denial") {        // There is one for each reason, and a fault can be a reason.
				kind = comment.Body
			}
			if strings.Contains(comment.Body, `"replaces":`) { // A fault can keep the old one from being deleted, until the next job.
				kind += "posted anew"
			}
			things = append(things, fmt.Sprintf("on #%d, the comment %q", number+1, kind))
		}
	}
	things = slices.Concat(things,
		slices.Repeat([]string{"a pull request"}, len(w.Pulls())),
		slices.Repeat([]string{"a branch of ours"}, len(w.Branches())-1),
		slices.Repeat([]string{"a Discord notice"}, len(w.DiscordMessages())))
	for i, thing := range things {
		if slices.Contains(things[:i], thing) {
			return thing + " is there twice"
		}
	}
	return ""
}

func when(holds bool, complaint string) string {
	if holds {
		return complaint
	}
	return ""
}
