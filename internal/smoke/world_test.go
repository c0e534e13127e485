package smoke_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/smoke"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testbed"
	"github.com/org/autoducks-action/internal/worker"
)

const (
	maintainer   = "olive"
	puppet       = "sam"
	workflowPath = ".github/workflows/autoducks.yml"
)

// world is a repository with the shipped workflow, and a stand-in for the runner that serves it.
type world struct {
	*testing.T
	hub                          *fakehub.Hub
	maintainerToken, puppetToken string
	jobs                         map[string]shippedJob
	timeout                      time.Duration
	lines                        []smoke.Line

	binary      string // runs the gate, if set
	botToken    string // AUTODUCKS_GITHUB_TOKEN
	actionsOff  bool
	filterSkips bool
	stuck       bool                  // the run is not seen to end
	misreport   func(*run)            // changes what GitHub says of a run's jobs
	onLine      func(line smoke.Line) // sees the progress

	mu     sync.Mutex
	queued []*run
}

type shippedJob struct {
	Name        string
	Permissions map[string]string
}

type run struct {
	id      int64
	actor   string
	event   []byte
	results map[string]string // by the job's id
}

func newWorld(t *testing.T, settings string) *world {
	t.Helper()
	t.Parallel()
	shipped, err := os.ReadFile(filepath.Join(testbed.Checkout(t), "internal/templates/autoducks.yml"))
	must(t, err)
	var workflow struct{ Jobs map[string]shippedJob }
	must(t, yaml.Unmarshal(shipped, &workflow))
	fake, err := fakehub.Start(fakehub.Options{Files: map[string]string{workflowPath: string(shipped), config.Path: settings}})
	must(t, err)
	t.Cleanup(func() { fake.Close() })
	w := &world{
		T: t, hub: fake, jobs: workflow.Jobs, timeout: time.Minute,
		maintainerToken: fake.AddPerson(fakehub.Person{Login: maintainer, Role: fakehub.Admin, Member: true}),
		puppetToken:     fake.AddPerson(fakehub.Person{Login: puppet}),
	}
	fake.After(w.serve)
	return w
}

func (w *world) smokeTest(ctx context.Context) error {
	as := func(token string) *github.Repo {
		repo, err := github.Open(github.Options{APIURL: w.hub.URL, Repository: w.hub.Repo, Token: token, Timeout: time.Minute,
			Redactor: redact.New()})
		must(w.T, err)
		return repo
	}
	return smoke.Run(ctx, smoke.Options{
		GitHub: as(w.maintainerToken), Puppet: as(w.puppetToken), Timeout: w.timeout, Poll: time.Millisecond,
		Log: actions.NewLog(w.Output(), redact.New()),
		Progress: func(line smoke.Line) {
			w.Log(line)
			if w.lines = append(w.lines, line); w.onLine != nil {
				w.onLine(line)
			}
		},
	})
}

// serve queues a run for each comment, and carries it out once it has been seen in progress.
func (w *world) serve(request fakehub.Request) {
	var issue int
	if _, err := fmt.Sscanf(request.String(), "POST /repos/acme/pond/issues/%d/comments", &issue); err == nil && request.Status == 201 {
		w.queue(issue)
	} else if strings.HasSuffix(request.Path, "/actions/runs") && strings.Contains(request.Query, "issue_comment") {
		w.mu.Lock()
		due := w.queued
		w.queued = nil
		w.mu.Unlock()
		for _, r := range due {
			w.carryOut(r)
		}
	}
}

func (w *world) queue(issue int) {
	comments := w.hub.Comments(issue)
	comment := comments[len(comments)-1]
	if w.actionsOff || comment.Author == fakehub.ActionsBot {
		return
	}
	record := fakehub.WorkflowRun{RunName: w.hub.Issue(issue).Title, Path: workflowPath, Event: "issue_comment"}
	if w.filterSkips || !strings.HasPrefix(comment.Body, "/") {
		record.Conclusion = "skipped"
		w.hub.AddWorkflowRun("head", record)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queued = append(w.queued, &run{id: w.hub.AddWorkflowRun("head", record), actor: comment.Author, event: w.hub.CommentEvent(comment.ID)})
}

func (w *world) carryOut(r *run) {
	r.results = map[string]string{}
	for id := range w.jobs {
		r.results[id] = "skipped"
	}
	conclusion := w.runJob(r, "authorize", "authorize")
	if conclusion == "success" {
		conclusion = w.runJob(r, "develop", "run-agent")
	}
	if w.misreport != nil && r.actor == puppet {
		w.misreport(r)
	}
	for id, result := range r.results {
		w.hub.AddCheckRun("head", fakehub.CheckRun{Name: cmp.Or(w.jobs[id].Name, id), Suite: r.id, Conclusion: result})
	}
	if !w.stuck {
		w.hub.FinishWorkflowRun(r.id, conclusion)
	}
}

func (w *world) runJob(r *run, job, mode string) string {
	r.results[job] = "failure"
	if w.runStep(mode, "issue_comment", r.event, cmp.Or(w.botToken, w.hub.AddToken(fakehub.Token{Permissions: w.jobs[job].Permissions}))) {
		r.results[job] = "success"
	}
	return r.results[job]
}

func (w *world) runStep(mode, eventName string, event []byte, token string) (succeeded bool) {
	eventPath := filepath.Join(w.TempDir(), "event.json")
	if err := os.WriteFile(eventPath, event, 0o600); err != nil {
		w.Error(err)
	}
	env := []string{
		"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + w.hub.URL, "GITHUB_SERVER_URL=" + w.hub.URL, "GITHUB_REPOSITORY=" + w.hub.Repo,
		"GITHUB_EVENT_NAME=" + eventName, "GITHUB_EVENT_PATH=" + eventPath, "INPUT_MODE=" + mode, "INPUT_GITHUB-TOKEN=" + token,
	}
	if w.binary != "" && mode == "authorize" {
		gate := exec.Command(w.binary)
		gate.Env, gate.Stdout = env, w.Output()
		return gate.Run() == nil
	}
	_, exit := step.Run(w.Context(), step.Runner{Environ: env, Log: w.Output(), Workshop: &obedientWorkshop{}})
	return exit == step.ExitOK
}

// In an obedientWorkshop the first developer adds the file that the issue asks for. The review leaves one finding to be filed.
type obedientWorkshop struct{ taken atomic.Bool }

type obedientWorker struct {
	shop *obedientWorkshop
	file string
}

func (s *obedientWorkshop) Open(context.Context, worker.Checkout) (engine.Workspace, error) {
	return &obedientWorker{shop: s}, nil
}

func (*obedientWorkshop) Tally() worker.Tally { return worker.Tally{} }

func (*obedientWorker) Close() error { return nil }

func (*obedientWorker) Shell(context.Context, string) (string, bool, error) { return "", true, nil }

func (o *obedientWorker) Ask(_ context.Context, job engine.Job) (engine.Answer, error) {
	asked := regexp.MustCompile("Add the file `(.+?)`").FindStringSubmatch(job.Prompt)
	if job.Name == "developer" && asked != nil && !o.shop.taken.Swap(true) {
		o.file = asked[1]
	}
	return engine.Answer{Turns: 1, Output: []byte(map[string]string{
		"developer": `{"outcome": "done", "title": "Add the file", "summary": "Done."}`,
		"reviewer": `{"summary": "Terse.", "findings": [{"severity": "low", "dimension": "correctness", "title": "One quack", ` +
			`"file": "README.md", "line": 1, "detail": "Ducks say more."}]}`,
		"architect": `{"kind": "feature", "design": {"problem_statement": "P.", "proposed_solution": "S.",
			"technical_design": "T.", "dependencies": "None.", "constraints": "None.", "out_of_scope": "None."}}`,
		"engineer": `{"tasks": [{"id": "a", "title": "One", "summary": "S.", "steps": ["Write it"], "acceptance": ["It is there"]},
			{"id": "b", "title": "Two", "summary": "S.", "steps": ["Check it"], "acceptance": ["It is there"]}]}`,
	}[job.Name])}, nil
}

func (o *obedientWorker) Patch(context.Context) ([]byte, error) {
	if o.file == "" {
		return nil, nil
	}
	return fmt.Appendf(nil, "diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n"+
		"--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+quack\n", o.file), nil
}

// leftovers are the open issues and pull requests, and the branches but for the default one.
func (w *world) leftovers() (left []string) {
	for _, issue := range w.hub.Issues() {
		if issue.State == "open" {
			left = append(left, issue.Title)
		}
	}
	for _, pull := range w.hub.Pulls() {
		if pull.State == "open" {
			left = append(left, pull.Title)
		}
	}
	for _, branch := range w.hub.Branches() {
		if branch != w.hub.DefaultBranch {
			left = append(left, branch)
		}
	}
	return left
}

// expect checks that the error has each of the words, or is nil without any, and that nothing is left.
func (w *world) expect(err error, words ...string) {
	w.Helper()
	if len(words) == 0 && err != nil {
		w.Errorf("the smoke test failed: %v", err)
	}
	for _, want := range words {
		if err == nil || !strings.Contains(err.Error(), want) {
			w.Errorf("got the error %v, want one with %q", err, want)
		}
	}
	if left, unserved := w.leftovers(), w.hub.Unserved(); len(left)+len(unserved) > 0 {
		w.Errorf("left behind: %q; unserved: %v", left, unserved)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (*obedientWorker) Setup() engine.Setup { return engine.Setup{} }
