// Package steptest runs whole steps of the action against a fake GitHub, with scripted workers.
//
// It imports every mode, so only a package's external tests can use it. The sandbox and the real agent CLI are tested in internal/e2e.
package steptest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
)

// World is a repository on a fake GitHub, and the runner that serves it. A test may change its fields between steps.
type World struct {
	*fakehub.Hub
	T       *testing.T
	Ctx     context.Context
	Workers *fakeworker.Workers
	Token   string   // the github-token input
	Env     []string // added to each step's environment
}

// New starts a world whose default branch has a README and the files, given as pairs of a path and a content.
// Its workers fail until the test gives them a script.
func New(t *testing.T, files ...string) *World {
	t.Helper()
	content := map[string]string{"README.md": "# Pond\n"}
	for pair := range slices.Chunk(files, 2) {
		content[pair[0]] = pair[1]
	}
	return &World{
		Hub: testkit.GitHub(t, fakehub.Options{Files: content, Terse: true}), T: t, Ctx: t.Context(), Token: fakehub.WorkflowToken,
		Workers: &fakeworker.Workers{Script: func(*fakeworker.Launch) any { return errors.New("the workers have no script") }},
	}
}

// AddMaintainer makes login an admin of the repository and a member of its organization, and returns a token of theirs.
func (w *World) AddMaintainer(login string) string {
	return w.AddPerson(fakehub.Person{Login: login, Role: fakehub.Admin, Member: true})
}

// Result is what one step published.
type Result struct {
	Exit                     int
	Outputs                  map[string]string
	Log, Summary, OutputFile string
}

// Said is the log and the summary without Markdown's escapes, which hide nothing from a reader.
func (r Result) Said() string { return strings.ReplaceAll(r.Log+"\n"+r.Summary, `\`, "") }

// Environ is all that a runner gives a step, whose files go in dir. A later entry overrides an earlier one, so env has the last word.
func (w *World) Environ(dir, mode string, event []byte, env ...string) []string {
	if err := os.WriteFile(filepath.Join(dir, "event"), event, 0o600); err != nil {
		w.T.Error(err) // A hook of the fake may run a step, and only the test's own goroutine may call Fatal.
	}
	return slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + w.URL, "GITHUB_SERVER_URL=" + w.URL, "DISCORD_API_URL=" + w.DiscordURL(),
		"GITHUB_REPOSITORY=" + w.Repo, "GITHUB_RUN_ID=77", "GITHUB_EVENT_NAME=issue_comment", "GITHUB_EVENT_PATH=" + dir + "/event",
		"GITHUB_STEP_SUMMARY=" + dir + "/summary", "GITHUB_OUTPUT=" + dir + "/outputs", "INPUT_MODE=" + mode, "INPUT_GITHUB-TOKEN=" + w.Token,
	}, w.Env, env)
}

// Step runs one step. The event is an issue_comment unless env sets GITHUB_EVENT_NAME.
func (w *World) Step(mode string, event []byte, env ...string) Result {
	dir := w.T.TempDir()
	var log strings.Builder
	published, exit := step.Run(w.Ctx, step.Runner{Log: &log, Workers: w.Workers, Environ: w.Environ(dir, mode, event, env...)})
	summary, noSummary := os.ReadFile(dir + "/summary")
	outputs, noOutputs := os.ReadFile(dir + "/outputs")
	if err := errors.Join(noSummary, noOutputs); err != nil {
		w.T.Errorf("the step did not publish its result: %v\n%s", err, &log)
	}
	return Result{Exit: exit, Outputs: published.Outputs, Log: log.String(), Summary: string(summary), OutputFile: string(outputs)}
}

// Leaks reports whether a step published one of the secrets, or any request so far wrote one to GitHub.
func (w *World) Leaks(ran Result, secrets ...string) bool {
	published := ran.Said() + ran.OutputFile
	for _, request := range w.Writes() {
		published += request.Path + request.Query + strings.ReplaceAll(request.Body, `\`, "")
	}
	return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(published, secret) })
}
