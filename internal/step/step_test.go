package step_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/steptest"
)

// world is a repository where mia, a member, has opened the issue #1. Its workers fail.
type world struct {
	*steptest.World
	event []byte
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{World: steptest.New(t)}
	w.Env = []string{"AUTODUCKS_REQUEST_TIMEOUT_MS=2000"}
	w.AddPerson(fakehub.Person{Login: "mia", Member: true, Role: fakehub.Write})
	w.OpenIssue(fakehub.Issue{Author: "mia", Title: "Greet"})
	return w
}

func (w *world) says(login, text string) { w.event = w.CommentEvent(w.Comment(1, login, text)) }

func (w *world) run(mode string, env ...string) steptest.Result {
	return w.Step(mode, w.event, env...)
}

func TestExitCodes(t *testing.T) {
	for name, test := range map[string]struct {
		login, text, outcome string
		outage               bool
		authorize, runAgent  int
		workers              int
	}{
		"a member":   {login: "mia", text: "/execute", authorize: 0, runAgent: 1, outcome: "failed", workers: 1},
		"a stranger": {login: "sam", text: "/execute", authorize: 77, runAgent: 77, outcome: "denied"},
		"a remark":   {login: "mia", text: "Thanks!", authorize: 78, runAgent: 0, outcome: "ignored"},
		"an outage":  {login: "mia", text: "/execute", outage: true, authorize: 1, runAgent: 1, outcome: "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if w.says(test.login, test.text); test.outage {
				w.Inject(fakehub.Fault{Status: 403})
				w.Env = []string{"AUTODUCKS_REQUEST_TIMEOUT_MS=200"}
			}
			if got := w.run("authorize"); got.Exit != test.authorize || (got.Outputs["authorized"] == "true") != (test.authorize == 0) {
				t.Errorf("authorize: %+v", got)
			}
			if got := w.run("Run-Agent"); got.Exit != test.runAgent || got.Outputs["outcome"] != test.outcome || w.Workers.Opened() != test.workers {
				t.Errorf("run-agent, with %d workers: %+v", w.Workers.Opened(), got)
			}
		})
	}
}

func TestBadInputsAreListedAtOnce(t *testing.T) {
	w := newWorld(t)
	got := w.run("merge", "INPUT_GITHUB-TOKEN=", "INPUT_DRY-RUN=yes", "INPUT_PULL-REQUEST=seven")
	for _, input := range []string{"mode", "github-token", "dry-run", "pull-request"} {
		if want := "the " + input + " input"; !strings.Contains(got.Log, want) || !strings.Contains(got.Summary, want) {
			t.Errorf("nothing about %s in %+v", want, got)
		}
	}
	if got.Exit != step.ExitFailed || len(w.Requests()) > 0 {
		t.Errorf("exit code %d, requests %v", got.Exit, w.Requests())
	}
}

func (w *world) openReadyPull(file string) {
	number := w.SyntheticPull(fakehub.Pull{Author: "mia", Labels: []string{config.Default().Merge.ReadyLabel}}, fakehub.Modified(file)...)
	w.AddCheckRun(w.Pull(number).HeadSHA, fakehub.CheckRun{Name: "test", Conclusion: "success", App: "ci"})
}

func TestADryRunWritesNothing(t *testing.T) {
	for _, test := range []struct {
		mode, login string
		exitCode    int
	}{{"authorize", "sam", 77}, {"run-agent", "sam", 77}, {"run-agent", "mia", 0}, {"gated-merge", "mia", 0}} {
		w := newWorld(t)
		w.says(test.login, "/execute")
		w.openReadyPull("greeting.txt")
		w.openReadyPull("auth/session.go")
		if got := w.run(test.mode, "INPUT_DRY-RUN=True"); got.Exit != test.exitCode || len(w.Writes()) > 0 || w.Workers.Opened() > 0 {
			t.Errorf("%+v: wrote %v, with %d workers: %+v", test, w.Writes(), w.Workers.Opened(), got)
		}
		if got := w.run(test.mode); len(w.Writes()) == 0 {
			t.Errorf("%+v: a real run writes nothing either: %+v", test, got)
		}
	}
}

func TestABadConfigStopsTheSweep(t *testing.T) {
	w := newWorld(t)
	w.openReadyPull("greeting.txt")
	if err := w.SetFile(config.Path, `{"merge": {"sensitive_path": ["*.txt"]}}`); err != nil {
		t.Fatal(err)
	}
	got := w.run("gated-merge")
	if got.Exit != step.ExitFailed || got.Outputs["merged"] != "[]" || !strings.Contains(got.Summary, "sensitive_paths") ||
		len(w.Writes()) > 0 {
		t.Errorf("wrote %v: %+v", w.Writes(), got)
	}
}

func TestSecretsStayOutOfAllThatAStepWrites(t *testing.T) {
	var environ, secrets []string
	for _, name := range []string{
		"INPUT_ORG-TOKEN", "INPUT_ANTHROPIC-API-KEY", "INPUT_CLAUDE-CODE-OAUTH-TOKEN", "INPUT_DISCORD-TOKEN", "ACTIONS_RUNTIME_TOKEN",
	} {
		secret := "value-0451-of-" + strings.ToLower(name)
		environ, secrets = append(environ, name+"="+secret), append(secrets, secret)
	}
	secrets = append(secrets, fakehub.WorkflowToken)
	for mode, failing := range map[string]string{"authorize": "autoducks.json", "run-agent": "GET .*/1/comments", "gated-merge": "/pulls"} {
		w := newWorld(t)
		w.says("mia", "/execute")
		w.Inject(fakehub.Fault{Match: failing, Times: 3, Status: 400, Message: "echo " + strings.Join(secrets, " ")})
		got := w.run(mode, environ...)
		if !strings.Contains(got.Log, "echo") || !strings.Contains(got.Summary, "echo") {
			t.Errorf("%s: the error was not reported: %+v", mode, got)
		}
		if w.Leaks(got, secrets...) {
			t.Errorf("%s wrote a secret: %+v", mode, got)
		}
	}
}

func TestARunnerIsAskedToMaskBeforeAnythingElse(t *testing.T) {
	got := newWorld(t).run("no-mode", "GITHUB_ACTIONS=true")
	if !strings.HasPrefix(got.Log, "::add-mask::"+fakehub.WorkflowToken+"\n") {
		t.Errorf("log: %s", got.Log)
	}
}
