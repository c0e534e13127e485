package examples_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
	"github.com/org/autoducks-action/internal/testkit/steptest"
)

// A story is a repository on the fake GitHub, with a worker that follows a script.
type story struct {
	*steptest.World
	answers map[string]string // by the worker's role
	posted  map[string]string // by the name of its golden file
}

// play runs the real modes, and returns what they posted.
func play(t *testing.T) map[string]string {
	s := &story{posted: map[string]string{}, answers: map[string]string{
		"reviewer": `{"summary": "The change does what the issue asks, and its test covers the new code.", "findings": []}`,
	}}
	s.World = steptest.New(t, config.Path, `{"checks": {"commands": [{"run": "go test ./..."}]}}`, "go.mod", "module pond\n",
		"auth/session.go", "package auth\n\nfunc Valid(idleMinutes int) bool { return true }\n")
	s.UseClones(steptest.StageAll)
	s.Workers.Script, s.Workers.Turns, s.Workers.CostUSD = s.answer, 6, 0.42
	s.AddMaintainer("maintainer")
	s.holdAndMerge()
	s.designAndPlan()
	for name, text := range s.posted {
		s.posted[name] = stable(strings.ReplaceAll(text, s.URL, "https://github.example"))
	}
	return s.posted
}

func (s *story) holdAndMerge() {
	issue := s.OpenIssue(fakehub.Issue{
		Author: "maintainer", Title: "Expire idle sessions", Body: "A session should end after 30 idle minutes.",
	})
	s.say(issue, "stranger", "/execute", "denied")
	s.posted["refusal"] = s.lastComment(issue)

	s.answers["developer"] = `{"outcome": "done", "title": "Expire idle sessions",
		"summary": "A session now ends after 30 minutes without a request. A new test covers both sides of the limit."}`
	s.posted["command"] = "/execute"
	s.posted["step-summary"] = s.say(issue, "maintainer", s.posted["command"], "done")
	s.posted["status-done"] = s.lastComment(issue)
	pull := s.Pulls()[0]
	s.posted["pull-request"], s.posted["self-review"] = pull.Body, s.lastComment(pull.Number)

	s.answers["reviewer"] = `{"summary": "Sessions expire as asked, but the limit is off by one request.", "findings": [
		{"severity": "low", "dimension": "correctness", "title": "A session is still valid at exactly 30 minutes",
		"file": "auth/session.go", "line": 3, "detail": "Compare with >= instead of >."}]}`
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
	ran := s.Step(mode, event, "GITHUB_EVENT_NAME="+eventName)
	if got := ran.Outputs[output]; got != want {
		s.T.Fatalf("%s is %q, want %q:\n%s", output, got, want, ran.Log)
	}
	return ran.Summary
}

func (s *story) lastComment(number int) string {
	comments := s.Comments(number)
	return comments[len(comments)-1].Body
}

func (s *story) answer(l *fakeworker.Launch) any {
	if l.Name == "developer" {
		s.posted["status-running"] = s.lastComment(1)
		l.Observer.Ran("go test ./auth/...")
		_, _, err := l.Shell(l.Ctx, `sed -i 's/true/idleMinutes <= 30/' auth/session.go
			echo 'package auth; import "testing"; func TestIdle(t *testing.T) { if !Valid(29) || Valid(31) { t.Fail() } }' >auth/session_test.go`)
		testkit.Must(s.T, err)
	}
	l.Observer.Spent(55_000, 3_000, 0.21)
	return s.answers[l.Name]
}
