package examples_test

import (
	"context"
	"fmt"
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

// A story is a repository on the fake GitHub, with a worker that follows a script.
type story struct {
	*fakehub.Hub
	t       *testing.T
	answers map[string]string // by the worker's role
	adds    []string          // the files of the developer's change
	posted  map[string]string // by the name of its golden file
}

// play runs the real modes, and returns what they posted.
func play(t *testing.T) map[string]string {
	hub, err := fakehub.Start(fakehub.Options{Files: map[string]string{
		"README.md": "# Pond\n", config.Path: `{"checks": {"commands": [{"run": "go test ./..."}]}}`,
	}})
	must(t, err)
	defer hub.Close()
	hub.AddPerson(fakehub.Person{Login: "maintainer", Role: fakehub.Admin, Member: true})
	s := &story{Hub: hub, t: t, posted: map[string]string{}, answers: map[string]string{
		"reviewer": `{"summary": "The change does what the issue asks, and its test covers the new code.", "findings": []}`,
	}}
	s.holdAndMerge()
	s.designAndPlan()
	for name, text := range s.posted {
		s.posted[name] = stable(strings.ReplaceAll(text, hub.URL, "https://github.example"))
	}
	return s.posted
}

func (s *story) holdAndMerge() {
	issue := s.OpenIssue(fakehub.Issue{
		Author: "maintainer", Title: "Expire idle sessions", Body: "A session should end after 30 idle minutes.",
	})
	s.say(issue, "stranger", "/execute", "denied")
	s.posted["refusal"] = s.lastComment(issue)

	s.adds = []string{"auth/expiry.go", "auth/expiry_test.go"}
	s.answers["developer"] = `{"outcome": "done", "title": "Expire idle sessions",
		"summary": "A session now ends after 30 minutes without a request. A new test covers both sides of the limit."}`
	s.posted["command"] = "/execute"
	s.posted["step-summary"] = s.say(issue, "maintainer", s.posted["command"], "done")
	s.posted["status-done"] = s.lastComment(issue)
	pull := s.Pulls()[0]
	s.posted["pull-request"], s.posted["self-review"] = pull.Body, s.lastComment(pull.Number)

	s.answers["reviewer"] = `{"summary": "Sessions expire as asked, but the limit is off by one request.", "findings": [
		{"severity": "low", "dimension": "correctness", "title": "A session is still valid at exactly 30 minutes",
		"file": "auth/expiry.go", "line": 1, "detail": "Compare with >= instead of >."}]}`
	s.say(pull.Number, "maintainer", "/review", "done")
	s.posted["review"] = s.Reviews(pull.Number)[0].Body

	s.AddCheckRun(pull.HeadSHA, fakehub.CheckRun{Name: "tests", Conclusion: "success", App: "ci"})
	s.run("gated-merge", "schedule", []byte("{}"), "held", fmt.Sprint([]int{pull.Number}))
	s.posted["hold"] = s.lastComment(pull.Number)
	hold := len(s.Comments(pull.Number)) - 1
	s.Comment(pull.Number, "maintainer", "/approve "+pull.HeadSHA)
	s.posted["sweep-summary"] = s.run("gated-merge", "schedule", []byte("{}"), "merged", fmt.Sprint([]int{pull.Number}))
	s.posted["merged"] = s.Comments(pull.Number)[hold].Body
}

func (s *story) designAndPlan() {
	issue := s.OpenIssue(fakehub.Issue{Author: "maintainer", Title: "Export the report", Body: "I want the report as a file."})
	s.answers["architect"] = `{"kind": "feature", "design": {"problem_statement": "The report can only be read on screen.",
		"proposed_solution": "Add an --export flag.", "technical_design": "A writer in report/ takes the rows that the screen shows.",
		"dependencies": "None.", "constraints": "The screen's output stays as it is.", "out_of_scope": "Importing a report."}}`
	s.answers["engineer"] = `{"tasks": [], "questions": ["Should the file be CSV or JSON?"]}`
	s.say(issue, "maintainer", "/engineer", "needs-person")
	s.posted["question"] = s.lastComment(issue)

	s.answers["engineer"] = `{"tasks": [
		{"id": "writer", "title": "Write rows as CSV", "summary": "Owns report/csv.go.", "steps": ["Add the writer"],
		"acceptance": ["A comma in a cell is quoted"], "depends_on": []},
		{"id": "flag", "title": "Add the --export flag", "summary": "Owns main.go.", "steps": ["Call the writer"],
		"acceptance": ["The flag writes the file"], "depends_on": ["writer"]}]}`
	s.say(issue, "maintainer", "/engineer CSV, please.", "done")
	s.posted["design-and-plan"], s.posted["task"] = s.Issue(issue).Body, s.Issue(issue+1).Body

	s.answers["ask"] = `{"answer": "No. The rows are only drawn on screen (report/table.go:41), and nothing in report/ opens a file."}`
	s.say(issue, "maintainer", "/ask Can the report be saved already?", "done")
	s.posted["answer"] = s.lastComment(issue)
}

func (s *story) say(number int, login, text, outcome string) (summary string) {
	return s.run("run-agent", "issue_comment", s.CommentEvent(s.Comment(number, login, text)), "outcome", outcome)
}

// run runs one step, which must give that output.
func (s *story) run(mode, eventName string, event []byte, output, want string) (summary string) {
	dir := s.t.TempDir()
	eventPath, summaryPath := filepath.Join(dir, "event.json"), filepath.Join(dir, "summary.md")
	must(s.t, os.WriteFile(eventPath, event, 0o600))
	var log strings.Builder
	result, _ := step.Run(s.t.Context(), step.Runner{Log: &log, Workshop: s, Environ: []string{
		"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + s.URL, "GITHUB_SERVER_URL=" + s.URL, "GITHUB_REPOSITORY=" + s.Repo,
		"GITHUB_EVENT_NAME=" + eventName, "GITHUB_EVENT_PATH=" + eventPath, "GITHUB_STEP_SUMMARY=" + summaryPath, "GITHUB_RUN_ID=77",
		"INPUT_MODE=" + mode, "INPUT_GITHUB-TOKEN=" + fakehub.WorkflowToken,
	}})
	if got := result.Outputs[output]; got != want {
		s.t.Fatalf("%s is %q, want %q:\n%s", output, got, want, log.String())
	}
	return read(s.t, summaryPath)
}

func (s *story) lastComment(number int) string {
	comments := s.Comments(number)
	return comments[len(comments)-1].Body
}

func (s *story) Open(context.Context, worker.Checkout) (engine.Workspace, error) {
	return scriptedWorker{s}, nil
}

func (*story) Tally() worker.Tally { return worker.Tally{CostUSD: 0.42} }

type scriptedWorker struct{ story *story }

func (w scriptedWorker) Ask(_ context.Context, job engine.Job) (engine.Answer, error) {
	if job.Name == "developer" {
		w.story.posted["status-running"] = w.story.lastComment(1)
		job.Witness.Ran("go test ./auth/...")
	}
	job.Witness.Spent(55_000, 3_000, 0.21)
	return engine.Answer{Output: []byte(w.story.answers[job.Name]), Turns: 6}, nil
}

func (w scriptedWorker) Patch(context.Context) (patch []byte, err error) {
	for _, file := range w.story.adds {
		patch = fmt.Appendf(patch, "diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n", file)
		patch = append(patch, "@@ -0,0 +1 @@\n+package auth\n"...)
	}
	return patch, nil
}

func (scriptedWorker) Shell(context.Context, string) (string, bool, error) { return "", true, nil }

func (scriptedWorker) Close() error { return nil }

func (scriptedWorker) Setup() engine.Setup { return engine.Setup{} }
