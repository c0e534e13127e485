package examples_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
	"github.com/org/autoducks-action/internal/testkit/steptest"
)

// A story is a repository on the fake GitHub, with a worker that follows a script.
type story struct {
	*steptest.World
	answers map[string]string // by the worker's role
	edit    string            // the developer's script, after the first story
	posted  map[string]string // by the name of its golden file
}

// play runs the real modes, and returns what they posted.
func play(t *testing.T) map[string]string {
	s := &story{posted: map[string]string{}, answers: map[string]string{
		"reviewer": `{"summary": "The change does what the issue asks, and its test covers the new code.", "findings": []}`,
	}}
	s.World = steptest.New(t, config.Path, `{"checks": {"commands": [{"run": "go test ./..."}]}}`, "go.mod", "module pond\n",
		".github/workflows/autoducks.yml", workflow(t, setup.Workflow.Render),
		".github/workflows/merge.yml", workflow(t, setup.Workflow.RenderSweep),
		"auth/session.go", "package auth\n\nfunc Valid(idleMinutes int) bool { return true }\n")
	s.UseClones(steptest.StageAll)
	s.Workers.Script, s.Workers.Turns, s.Workers.CostUSD = s.answer, 6, 0.42
	s.AddMaintainer("maintainer")
	s.holdAndMerge()
	s.designAndPlan()
	s.labelToMerge()
	for name, text := range s.posted {
		s.posted[name] = stable(strings.ReplaceAll(text, s.URL, "https://github.example"))
	}
	return s.posted
}

func workflow(t *testing.T, render func(setup.Workflow) (string, error)) string {
	text, err := render(setup.Workflow{Action: setup.Action, Config: config.Default()})
	testkit.Must(t, err)
	return text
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
	s.posted["pull-request"], s.posted["overview"] = pull.Body, s.lastComment(pull.Number)

	s.answers["reviewer"] = `{"summary": "Sessions expire as asked, but the limit is off by one request.", "findings": [
		{"severity": "low", "dimension": "correctness", "title": "A session is still valid at exactly 30 minutes",
		"file": "auth/session.go", "line": 3, "detail": "Compare with >= instead of >."}]}`
	s.say(pull.Number, "maintainer", "/review", "done")
	s.posted["review"] = s.Reviews(pull.Number)[0].Body

	s.AddCheckRun(pull.HeadSHA, fakehub.CheckRun{Name: "tests", Conclusion: "success", App: "ci"})
	s.run("gated-merge", "schedule", []byte("{}"), "held", fmt.Sprint([]int{pull.Number}))
	s.posted["hold"] = s.Comments(pull.Number)[0].Body
	s.Comment(pull.Number, "maintainer", "/approve "+pull.HeadSHA[:7])
	s.run("gated-merge", "schedule", []byte("{}"), "held", fmt.Sprint([]int{pull.Number}))
	s.posted["short-approval"] = s.lastComment(pull.Number)
	s.Comment(pull.Number, "maintainer", "/approve "+pull.HeadSHA)
	s.posted["sweep-summary"] = s.run("gated-merge", "schedule", []byte("{}"), "merged", fmt.Sprint([]int{pull.Number}))
	s.posted["merged"] = s.Comments(pull.Number)[0].Body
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
	s.say(issue, "maintainer", "CSV, please.", "done")
	s.posted["design-and-plan"], s.posted["task"] = s.Issue(issue).Body, s.Issue(issue+1).Body

	s.answers["ask"] = `{"answer": "No. The rows are only drawn on screen (report/table.go:41), and nothing in report/ opens a file."}`
	s.say(issue, "maintainer", "@autoducks can the report be saved already?", "done")
	s.posted["answer"] = s.lastComment(issue)
	s.say(issue, "maintainer", "/exectue", "ignored")
	s.posted["slip"] = s.lastComment(issue)
	s.say(issue, "maintainer", "/help", "ignored")
	s.posted["help"] = s.lastComment(issue)
}

// labelToMerge goes through red CI, a review and a conflict, and keeps all that people are left to read.
func (s *story) labelToMerge() {
	const app, maxComments = "pond-ducks[bot]", 5
	s.Env = []string{"INPUT_GITHUB-TOKEN=" + s.AddToken(fakehub.Token{Login: app}), "INPUT_BOT-LOGIN=" + app}
	s.AddPerson(fakehub.Person{Login: "reviewer", Role: fakehub.Write, Member: true})
	s.answers["reviewer"] = `{"summary": "The page says what the issue asks.", "findings": []}`
	write := func(text, title, summary string) {
		s.edit = fmt.Sprintf("echo '%s' > README.md", text)
		s.answers["developer"] = fmt.Sprintf(`{"outcome": "done", "title": %q, "summary": %q, "replies": [{"thread": 1, "text": "Done."}]}`,
			title, summary)
	}
	issue := s.OpenIssue(fakehub.Issue{Author: "maintainer", Title: "Say what Pond is", Body: "The README has only a heading."})
	write("Pond keeps sesions.", "Say what Pond is", "The README now says what Pond does.")
	s.Label(issue, "maintainer", "autoducks")
	s.run("run-agent", "issues", s.LabelEvent(issue, "maintainer", "autoducks"), "outcome", "done")
	number := issue + 1
	ciEnds := func(conclusion string) int64 {
		run := fakehub.WorkflowRun{Branch: s.Pull(number).Head, Conclusion: conclusion}
		run.Jobs = []fakehub.CheckRun{{Name: "spelling", Conclusion: conclusion}}
		return s.AddWorkflowRun(s.Pull(number).HeadSHA, run)
	}
	sweep := func(output string) { s.run("gated-merge", "schedule", []byte("{}"), output, fmt.Sprint([]int{number})) }

	failed := ciEnds("failure")
	sweep("held")
	write("Pond keeps sessions.", "Mend a spelling", "One word was misspelt.")
	s.run("run-agent", "workflow_run", s.RunEvent(failed), "outcome", "done")

	review := s.Review(number, fakehub.Review{
		Author: "reviewer", State: "COMMENTED", Comments: []fakehub.LineComment{{Path: "README.md", Line: 1, Body: "Say whose they are."}},
	})
	write("Pond keeps user sessions.", "Say whose sessions they are", "They are the users'.")
	s.run("run-agent", "pull_request_review", s.ReviewEvent(number, review), "outcome", "done")
	s.ResolveThread(s.ReviewComments(number)[0].ID, true)

	testkit.Must(s.T, s.SetFile("README.md", "# Pond, the session store\n"))
	write("Pond, the session store, keeps user sessions.", "Merge main", "I kept what both sides say.")
	s.run("run-agent", "push", s.PushEvent("main", "maintainer"), "outcome", "done")
	ciEnds("success")
	sweep("merged")

	var page []string
	comments := 0
	for _, on := range []int{issue, number} {
		page = append(page, fmt.Sprintf("# On #%d", on))
		for _, comment := range s.Comments(on) {
			if page = append(page, comment.Body); !strings.Contains(comment.Body, "autoducks:round") {
				comments++
			}
		}
	}
	if s.posted["label-to-merge"] = strings.Join(page, "\n\n---\n\n"); comments > maxComments {
		s.T.Errorf("the story leaves %d comments besides the claims:\n%s", comments, s.posted["label-to-merge"])
	}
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
	if s.edit != "" && l.Name != "reviewer" {
		_, _, err := l.Shell(l.Ctx, s.edit)
		testkit.Must(s.T, err)
	} else if l.Name == "developer" {
		s.posted["status-running"] = s.lastComment(1)
		l.Observer.Ran("go test ./auth/...")
		_, _, err := l.Shell(l.Ctx, `sed -i 's/true/idleMinutes <= 30/' auth/session.go
			echo 'package auth; import "testing"; func TestIdle(t *testing.T) { if !Valid(29) || Valid(31) { t.Fail() } }' >auth/session_test.go`)
		testkit.Must(s.T, err)
	}
	l.Observer.Spent(55_000, 3_000, 0.21)
	return s.answers[l.Name]
}
