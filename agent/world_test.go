package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/worker"
)

const (
	maintainer = "olive"
	stranger   = "mallory"
	modelKey   = "model-key-" + "of-the-agent-tests"
	readyLabel = "autoducks:merge-ready"
)

type object = map[string]any

// A world is a repository with one issue, and workers that follow a script in real clones.
// The sandbox and the real CLI have their own tests, in internal/e2e.
type world struct {
	*fakehub.Hub
	t      *testing.T
	ctx    context.Context
	issue  int
	env    []string
	script map[string]func(*launch) any // by role; an error ends the launch with it

	setup engine.Setup

	lock     sync.Mutex
	launches []*launch
}

// A launch is one start of a worker.
type launch struct {
	engine.Job
	ctx   context.Context
	bench *bench
	nth   int // among its role's launches, from 1
}

func (l *launch) sh(script string) {
	if output, passed, _ := l.bench.Shell(l.ctx, script); !passed {
		l.bench.t.Errorf("the script %q failed: %s", script, output)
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
	content := map[string]string{"README.md": "# Pond\n"}
	for pair := range slices.Chunk(files, 2) {
		content[pair[0]] = pair[1]
	}
	hub, err := fakehub.Start(fakehub.Options{Files: content})
	must(t, err)
	t.Cleanup(func() { hub.Close() })
	hub.AddPerson(fakehub.Person{Login: maintainer, Role: fakehub.Admin, Member: true})
	return &world{
		Hub: hub, t: t, ctx: t.Context(),
		issue:  hub.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet the ducks", Body: "Say quack."}),
		script: map[string]func(*launch) any{"developer": edits("echo quack > greeting.txt"), "reviewer": finds()},
	}
}

func configured(t *testing.T, settings string) *world { return newWorld(t, config.Path, settings) }

// A result is what one step published.
type result struct {
	exit         int
	log, summary string
	outputs      map[string]string
	comment      int64
}

func (w *world) say(text string) result { return w.sayOn(w.issue, maintainer, text) }

func (w *world) sayOn(number int, login, text string) result {
	id := w.Comment(number, login, text)
	ran := w.deliver(w.CommentEvent(id))
	ran.comment = id
	return ran
}

func (w *world) deliver(event []byte, env ...string) result {
	dir := w.t.TempDir()
	must(w.t, os.WriteFile(filepath.Join(dir, "event.json"), event, 0o600))
	var log strings.Builder
	published, exit := step.Run(w.ctx, step.Runner{Log: &log, Workshop: w, Environ: slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + w.URL, "GITHUB_SERVER_URL=" + w.URL, "GITHUB_REPOSITORY=" + w.Repo,
		"GITHUB_EVENT_NAME=issue_comment", "GITHUB_EVENT_PATH=" + dir + "/event.json", "GITHUB_STEP_SUMMARY=" + dir + "/summary",
		"GITHUB_RUN_ID=77", "INPUT_MODE=run-agent", "INPUT_GITHUB-TOKEN=" + fakehub.WorkflowToken, "INPUT_ANTHROPIC-API-KEY=" + modelKey,
	}, w.env, env)})
	summary, _ := os.ReadFile(dir + "/summary")
	ran := result{exit: exit, log: log.String(), summary: string(summary), outputs: published.Outputs}
	if all := fmt.Sprint(ran, w.Writes()); strings.Contains(all, modelKey) || strings.Contains(all, fakehub.WorkflowToken) {
		w.t.Errorf("a secret was published:\n%s", all)
	}
	return ran
}

func (w *world) expect(ran result, outcome string) result {
	w.t.Helper()
	wantExit := map[string]int{"denied": 77, "failed": 1, "stopped": 1, "refused": 1, "cancelled": 1}[outcome]
	if ran.outputs["outcome"] != outcome || ran.exit != wantExit {
		w.t.Fatalf("outcome %q with exit %d, want %q with %d\n%s\n%s", ran.outputs["outcome"], ran.exit, outcome, wantExit, ran.log, ran.summary)
	}
	if unserved := w.Unserved(); len(unserved) > 0 {
		w.t.Fatalf("the fake does not know %v", unserved)
	}
	return ran
}

func (w *world) onlyPull() fakehub.Pull {
	w.t.Helper()
	if pulls := w.Pulls(); len(pulls) != 1 {
		w.t.Fatalf("%d pull requests, want 1", len(pulls))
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
	w.t.Helper()
	comments := w.ourComments(w.issue)
	if len(comments) == 0 {
		w.t.Fatal("there is no status comment")
	}
	return comments[len(comments)-1]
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

func (w *world) Tally() worker.Tally { return worker.Tally{CostUSD: 0.25} }

func (w *world) Open(ctx context.Context, checkout worker.Checkout) (engine.Workspace, error) {
	b := &bench{world: w, dir: w.t.TempDir(), checkout: checkout}
	script := fmt.Sprintf("git init -q -b %s && echo %s > .git/objects/info/alternates && printf '%s' > .git/shallow && "+
		"git reset -q --hard %s",
		checkout.Branch, checkout.Objects, checkout.Shallow, checkout.Commit)
	if output, passed, err := b.Shell(ctx, script); !passed {
		return nil, fmt.Errorf("clone: %s: %w", output, err)
	}
	return b, nil
}

type bench struct {
	*world
	dir      string
	checkout worker.Checkout
}

func (b *bench) Ask(ctx context.Context, job engine.Job) (engine.Answer, error) {
	l := &launch{Job: job, ctx: ctx, bench: b, nth: len(b.launchesOf(job.Name)) + 1}
	b.lock.Lock()
	b.launches = append(b.launches, l)
	b.lock.Unlock()
	answer := b.script[job.Name](l)
	if err, failed := answer.(error); failed {
		return engine.Answer{Turns: 1}, err
	}
	output, err := json.Marshal(answer)
	return engine.Answer{Output: output, Turns: 3}, err
}

func (b *bench) Shell(ctx context.Context, script string) (string, bool, error) {
	shell := exec.CommandContext(ctx, "bash", "-ec", script)
	shell.Dir, shell.Env = b.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := shell.CombinedOutput()
	return string(output), err == nil, context.Cause(ctx)
}

func (b *bench) Patch(ctx context.Context) ([]byte, error) {
	if output, passed, err := b.Shell(ctx, "set -- "+b.checkout.Commit+"\n"+engine.StageScript); !passed {
		return nil, fmt.Errorf("stage: %s: %w", output, err)
	}
	patch, _, err := b.Shell(ctx, "git diff-index --cached -p --binary --full-index -M -D "+b.checkout.Commit)
	return []byte(patch), err
}

func (b *bench) Setup() engine.Setup { return b.setup }

func (b *bench) Close() error { return nil }

// fenced is the text of one passage of a prompt.
func fenced(prompt, name string) string {
	nonce := regexp.MustCompile(`UNTRUSTED_([0-9a-f]{16})`).FindStringSubmatch(prompt)[1]
	_, rest, _ := strings.Cut(prompt, "\n<<<"+name+"_UNTRUSTED_"+nonce+">>>\n")
	text, _, _ := strings.Cut(rest, "\n<<<END_"+name+"_UNTRUSTED_"+nonce+">>>\n")
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func neverSays(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("%q must not be in:\n%s", bad, text)
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
