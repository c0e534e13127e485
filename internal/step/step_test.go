package step_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/worker"
)

// world is a repository where mia, a member, has opened the issue #1. It is also a workshop that has no workers.
type world struct {
	*fakehub.Hub
	t            *testing.T
	dir          string
	workersAsked int
}

func newWorld(t *testing.T) *world {
	t.Helper()
	fake, err := fakehub.Start(fakehub.Options{Files: map[string]string{"README.md": "Hello\n"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fake.Close() })
	fake.AddPerson(fakehub.Person{Login: "mia", Member: true, Role: fakehub.Write})
	fake.OpenIssue(fakehub.Issue{Author: "mia", Title: "Greet"})
	return &world{Hub: fake, t: t, dir: t.TempDir()}
}

func (w *world) Open(context.Context, worker.Checkout) (engine.Workspace, error) {
	w.workersAsked++
	return nil, errors.New("there are no workers")
}

func (*world) Tally() worker.Tally { return worker.Tally{} }

func (w *world) says(login, text string) {
	if err := os.WriteFile(filepath.Join(w.dir, "event"), w.CommentEvent(w.Comment(1, login, text)), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

type stepRun struct {
	exitCode                 int
	outputs                  map[string]string
	log, summary, outputFile string
}

func (w *world) run(mode string, environ ...string) stepRun {
	var log strings.Builder
	files := w.t.TempDir()
	result, exitCode := step.Run(w.t.Context(), step.Runner{Log: &log, Workshop: w, Environ: append([]string{
		"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + w.URL, "GITHUB_SERVER_URL=" + w.URL, "GITHUB_REPOSITORY=" + w.Repo,
		"GITHUB_EVENT_NAME=issue_comment", "GITHUB_EVENT_PATH=" + filepath.Join(w.dir, "event"),
		"GITHUB_OUTPUT=" + filepath.Join(files, "output"), "GITHUB_STEP_SUMMARY=" + filepath.Join(files, "summary"),
		"INPUT_MODE=" + mode, "INPUT_GITHUB-TOKEN=" + fakehub.WorkflowToken, "AUTODUCKS_REQUEST_TIMEOUT_MS=2000",
	}, environ...)})
	summary, summaryErr := os.ReadFile(filepath.Join(files, "summary"))
	outputs, outputErr := os.ReadFile(filepath.Join(files, "output"))
	if err := errors.Join(summaryErr, outputErr); err != nil {
		w.t.Fatal(err)
	}
	return stepRun{exitCode, result.Outputs, log.String(), string(summary), string(outputs)}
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
			}
			if got := w.run("authorize"); got.exitCode != test.authorize || (got.outputs["authorized"] == "true") != (test.authorize == 0) {
				t.Errorf("authorize: %+v", got)
			}
			if got := w.run("Run-Agent"); got.exitCode != test.runAgent || got.outputs["outcome"] != test.outcome || w.workersAsked != test.workers {
				t.Errorf("run-agent, with %d workers: %+v", w.workersAsked, got)
			}
		})
	}
}

func TestBadInputsAreListedAtOnce(t *testing.T) {
	w := newWorld(t)
	got := w.run("merge", "INPUT_GITHUB-TOKEN=", "INPUT_DRY-RUN=yes", "INPUT_PULL-REQUEST=seven")
	for _, input := range []string{"mode", "github-token", "dry-run", "pull-request"} {
		if want := "the " + input + " input"; !strings.Contains(got.log, want) || !strings.Contains(got.summary, want) {
			t.Errorf("nothing about %s in %+v", want, got)
		}
	}
	if got.exitCode != step.ExitFailed || len(w.Requests()) > 0 {
		t.Errorf("exit code %d, requests %v", got.exitCode, w.Requests())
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
		if got := w.run(test.mode, "INPUT_DRY-RUN=True"); got.exitCode != test.exitCode || len(w.Writes()) > 0 || w.workersAsked > 0 {
			t.Errorf("%+v: wrote %v, with %d workers: %+v", test, w.Writes(), w.workersAsked, got)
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
	if got.exitCode != step.ExitFailed || got.outputs["merged"] != "[]" || !strings.Contains(got.summary, "sensitive_paths") ||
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
		if !strings.Contains(got.log, "echo") || !strings.Contains(got.summary, "echo") {
			t.Errorf("%s: the error was not reported: %+v", mode, got)
		}
		written := got.log + got.summary + got.outputFile
		for _, request := range w.Writes() {
			written += request.Body
		}
		for _, secret := range secrets {
			if strings.Contains(strings.ReplaceAll(written, `\`, ""), secret) { // Markdown's escapes hide nothing from a reader.
				t.Errorf("%s wrote %s:\n%s", mode, secret, written)
			}
		}
	}
}

func TestARunnerIsAskedToMaskBeforeAnythingElse(t *testing.T) {
	got := newWorld(t).run("no-mode", "GITHUB_ACTIONS=true")
	if !strings.HasPrefix(got.log, "::add-mask::"+fakehub.WorkflowToken+"\n") {
		t.Errorf("log: %s", got.log)
	}
}
