package agent_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
	"github.com/org/autoducks-action/internal/testkit/steptest"
)

const (
	maintainer = "olive"
	stranger   = "mallory"
	modelKey   = "model-key-" + "of-the-agent-tests"
	readyLabel = "autoducks:merge-ready"
)

type object = map[string]any

// A world is a repository with one issue, and workers that follow a script in real clones.
type world struct {
	*steptest.World
	files  []string
	issue  int
	script map[string]func(*launch) any // by role; an error ends the launch with it

	wakes    atomic.Int64
	lock     sync.Mutex
	launches []*launch
}

// A launch is one start of a worker.
type launch struct {
	*fakeworker.Launch
	t   *testing.T
	nth int // among its role's launches, from 1
}

func (l *launch) sh(script string) {
	if output, passed, _ := l.Shell(l.Ctx, script); !passed {
		l.t.Errorf("the script %q failed: %s", script, output)
	}
}

func finished(title string) object {
	return object{"outcome": "done", "title": title, "summary": "It is done."}
}

func edits(script string) func(*launch) any {
	return func(l *launch) any {
		l.sh(script)
		return finished("Add a greeting")
	}
}

func finds(findings ...object) func(*launch) any {
	return func(*launch) any { return object{"summary": "I read it all.", "findings": findings} }
}

func fault(title, file string, line int) object {
	return object{"severity": "medium", "dimension": "correctness", "title": title, "file": file, "line": line, "detail": "It breaks."}
}

func newWorld(t *testing.T, files ...string) *world {
	t.Helper()
	w := &world{World: steptest.New(t, files...), files: files}
	w.AddMaintainer(maintainer)
	w.issue = w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet the ducks", Body: "Say quack."})
	w.script = map[string]func(*launch) any{"developer": edits("echo quack > greeting.txt"), "reviewer": finds()}
	w.Workers.Script, w.Workers.Turns, w.Workers.CostUSD = w.launch, 3, 0.25
	w.UseClones(steptest.StageAll)
	return w
}

func (w *world) launch(started *fakeworker.Launch) any {
	l := &launch{Launch: started, t: w.T, nth: len(w.launchesOf(started.Name)) + 1}
	w.lock.Lock()
	w.launches = append(w.launches, l)
	w.lock.Unlock()
	return w.script[l.Name](l)
}

// tidy stages a worker's edits with the real script, which leaves out what tools leave behind and handles Git LFS.
func (w *world) tidy() *world {
	w.UseClones(engine.StageScript)
	return w
}

const sweepPath = ".github/workflows/merge.yml"
const sweepWorkflow = "on: workflow_dispatch\njobs: {sweep: {steps: [{uses: org/autoducks-action/gate@v1}]}}"

// unattended is a world in which a ready pull request needs nobody: CI is started, and a sweep merges.
func unattended(t *testing.T) *world {
	return newWorld(t, config.Path, `{"merge": {"ci_workflows": ["ci.yml"]}}`, sweepPath, sweepWorkflow,
		".github/workflows/ci.yml", "on: workflow_dispatch")
}

func configured(t *testing.T, settings string) *world { return newWorld(t, config.Path, settings) }

// A result is what one step published, and the comment that started it.
type result struct {
	steptest.Result
	comment int64
}

func (w *world) say(text string) result { return w.sayOn(w.issue, maintainer, text) }

func (w *world) sayOn(number int, login, text string) result {
	id := w.Comment(number, login, text)
	ran := w.deliver(w.CommentEvent(id))
	ran.comment = id
	return ran
}

func (w *world) deliver(event []byte, env ...string) result {
	ran := w.Step("run-agent", event, append([]string{"INPUT_ANTHROPIC-API-KEY=" + modelKey}, env...)...)
	if w.Leaks(ran, modelKey, fakehub.WorkflowToken) {
		w.T.Errorf("a secret was published:\n%v\n%v", ran, w.Writes())
	}
	return result{Result: ran}
}

// A delivery is a recorded /execute that left a ready pull request.
type delivery struct {
	sync.Mutex
	writes   *fakehub.Recording
	launches []*launch
}

// deliveries are kept by the files and the environment of their world.
var deliveries sync.Map

// executed leaves the pull request #2 ready, in a world that is new but for its token. Many tests start so, and /execute starts git
// over a hundred times, so only the first of them runs it and the others replay its writes.
func (w *world) executed() *world {
	w.T.Helper()
	entry, _ := deliveries.LoadOrStore(fmt.Sprint(w.files, w.Env), &delivery{})
	first := entry.(*delivery)
	first.Lock()
	defer first.Unlock()
	event := w.CommentEvent(w.Comment(w.issue, maintainer, "/execute"))
	if first.writes == nil {
		writes, err := w.Record(func() { w.expect(w.deliver(event), "done") })
		testkit.Must(w.T, err)
		first.writes, first.launches = writes, slices.Clone(w.launches)
	} else {
		testkit.Must(w.T, w.Replay(first.writes))
		w.launches = slices.Clone(first.launches)
	}
	return w
}

func (w *world) expect(ran result, outcome string) result {
	w.T.Helper()
	wantExit := map[string]int{"denied": 77, "failed": 1, "stopped": 1, "refused": 1, "cancelled": 1}[outcome]
	if ran.Outputs["outcome"] != outcome || ran.Exit != wantExit {
		w.T.Fatalf("outcome %q with exit %d, want %q with %d\n%s\n%s", ran.Outputs["outcome"], ran.Exit, outcome, wantExit, ran.Log, ran.Summary)
	}
	if unserved := w.Unserved(); len(unserved) > 0 {
		w.T.Fatalf("the fake does not know %v", unserved)
	}
	return ran
}

func (w *world) onlyPull() fakehub.Pull {
	w.T.Helper()
	if pulls := w.Pulls(); len(pulls) != 1 {
		w.T.Fatalf("%d pull requests, want 1", len(pulls))
	}
	return w.Pulls()[0]
}

func (w *world) ourComments(number int) []string {
	var bodies []string
	for _, comment := range w.Comments(number) {
		if comment.Author == fakehub.ActionsBot {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

func (w *world) status() string {
	w.T.Helper()
	comments := w.ourComments(w.issue)
	if len(comments) == 0 {
		w.T.Fatal("there is no status comment")
	}
	return comments[len(comments)-1]
}

// overview is the text of the comment that says where the pull request stands.
func (w *world) overview(number int) string {
	w.T.Helper()
	found := slices.DeleteFunc(w.ourComments(number), func(body string) bool { return !strings.Contains(body, "autoducks:overview") })
	if len(found) != 1 {
		w.T.Fatalf("%d overviews, want 1", len(found))
	}
	_, text := state.Split(found[0])
	return text
}

func (w *world) file(ref, path string) string {
	content, _ := w.ReadFile(ref, path)
	return content
}

func (w *world) launchesOf(role string) []*launch {
	w.lock.Lock()
	defer w.lock.Unlock()
	return slices.DeleteFunc(slices.Clone(w.launches), func(l *launch) bool { return l.Name != role })
}

// fenced is the text of one passage of a prompt.
func fenced(prompt, name string) string {
	nonce := regexp.MustCompile(`UNTRUSTED_([0-9a-f]{16})`).FindStringSubmatch(prompt)[1]
	_, rest, _ := strings.Cut(prompt, "\n<<<"+name+"_UNTRUSTED_"+nonce+">>>\n")
	text, _, _ := strings.Cut(rest, "\n<<<END_"+name+"_UNTRUSTED_"+nonce+">>>\n")
	return text
}
