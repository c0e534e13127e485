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

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/sandbox"
	"github.com/org/autoducks-action/internal/smoke"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
	"github.com/org/autoducks-action/internal/testkit/steptest"
)

const (
	maintainer   = "olive"
	puppet       = "sam"
	workflowPath = ".github/workflows/autoducks.yml"
)

// world is a repository with the shipped workflow, and a stand-in for the runner that serves it.
type world struct {
	*steptest.World
	maintainerToken, puppetToken string
	jobs                         map[string]shippedJob
	timeout                      time.Duration
	lines                        []smoke.Line
	report                       *smoke.Report

	binary      string // runs the gate, if set
	botToken    string // AUTODUCKS_GITHUB_TOKEN
	sandboxSays string // in the log, where a real worker would have been launched
	actionsOff  bool
	filterSkips bool
	stuck       bool                  // the run is not seen to end
	misreport   func(*run)            // changes what GitHub says of a run's jobs
	onLine      func(line smoke.Line) // sees the progress

	added  atomic.Bool // a developer of this step has added the file
	mu     sync.Mutex
	queued []*run
}

type shippedJob struct {
	Name        string
	Permissions map[string]string
}

type run struct {
	id            int64
	actor         string
	event         []byte
	results, logs map[string]string // by the job's id
}

func newWorld(t *testing.T, settings string) *world {
	t.Helper()
	t.Parallel()
	shipped, err := os.ReadFile(filepath.Join(testkit.Checkout(t), "internal/setup/templates/autoducks.yml"))
	testkit.Must(t, err)
	var workflow struct{ Jobs map[string]shippedJob }
	testkit.Must(t, yaml.Unmarshal(shipped, &workflow))
	w := &world{World: steptest.New(t, workflowPath, string(shipped), config.Path, settings), jobs: workflow.Jobs, timeout: time.Minute}
	w.maintainerToken, w.puppetToken = w.AddMaintainer(maintainer), w.AddPerson(fakehub.Person{Login: puppet})
	w.Workers.Script = w.obey
	w.sandboxSays = sandbox.Probed + "Linux 6.11.0; " + strings.Join(sandbox.Policy{}.Protections(), "; ") + "\n"
	w.After(w.serve)
	return w
}

func (w *world) smokeTest(ctx context.Context) (err error) {
	options := smoke.Options{
		GitHub: testkit.Client(w.T, w.Hub, w.maintainerToken), Timeout: w.timeout, Poll: time.Millisecond,
		Redactor: redact.New(w.maintainerToken), Facts: []string{"Smoke test: `v1.0.0 linux/amd64`, against github.com"},
		Progress: func(line smoke.Line) {
			w.T.Log(line)
			if w.lines = append(w.lines, line); w.onLine != nil {
				w.onLine(line)
			}
		},
	}
	if w.puppetToken != "" {
		options.Stranger = testkit.Client(w.T, w.Hub, w.puppetToken)
	}
	w.report, err = smoke.Run(ctx, options)
	return err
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
	comments := w.Comments(issue)
	comment := comments[len(comments)-1]
	if w.actionsOff || comment.Author == fakehub.ActionsBot {
		return
	}
	record := fakehub.WorkflowRun{RunName: w.Issue(issue).Title, Path: workflowPath, Event: "issue_comment"}
	if w.filterSkips || !strings.HasPrefix(comment.Body, "/") {
		record.Conclusion = "skipped"
		w.AddWorkflowRun("head", record)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queued = append(w.queued, &run{id: w.AddWorkflowRun("head", record), actor: comment.Author, event: w.CommentEvent(comment.ID)})
}

func (w *world) carryOut(r *run) {
	r.results, r.logs = map[string]string{}, map[string]string{}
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
		w.AddCheckRun("head", fakehub.CheckRun{Name: cmp.Or(w.jobs[id].Name, id), Suite: r.id, Conclusion: result, Log: stored(r.logs[id])})
	}
	if !w.stuck {
		w.FinishWorkflowRun(r.id, conclusion)
	}
}

func (w *world) runJob(r *run, job, mode string) string {
	r.results[job] = "failure"
	token := cmp.Or(w.botToken, w.AddToken(fakehub.Token{Permissions: w.jobs[job].Permissions}))
	log, succeeded := w.runStep(mode, "issue_comment", r.event, token)
	if r.logs[job] = log; w.Workers.Opened() > 0 && !strings.Contains(log, "the sandbox refused") {
		r.logs[job] = w.sandboxSays + log
	}
	if succeeded {
		r.results[job] = "success"
	}
	return r.results[job]
}

// stored is a step's output as GitHub keeps it in the job's log.
func stored(output string) string {
	log := "\ufeff"
	for line := range strings.Lines("Current runner version: '2.336.0'\nImage: ubuntu-24.04\n" +
		"Download action repository 'org/autoducks-action@v1' (SHA:3f9c2ab71e04d5863f9c2ab71e04d5863f9c2ab7)\n" + output) {
		log += "2026-03-30T12:00:00.1234567Z " + strings.NewReplacer("::error::", "##[error]", "%0A", "\n", "%25", "%").Replace(line)
	}
	return log
}

func (w *world) runStep(mode, eventName string, event []byte, token string) (log string, succeeded bool) {
	env := []string{"GITHUB_EVENT_NAME=" + eventName, "INPUT_GITHUB-TOKEN=" + token, "GITHUB_RUN_ID="}
	if w.binary != "" && mode == "authorize" {
		gate := exec.Command(w.binary)
		gate.Env, gate.Stdout = w.Environ(w.T.TempDir(), mode, event, env...), w.T.Output()
		return "", gate.Run() == nil
	}
	w.added.Store(false)
	ran := w.Step(mode, event, env...)
	w.T.Log(ran.Log)
	return ran.Log, ran.Exit == step.ExitOK
}

// obey has the first developer who is asked for a file add it. The review leaves one finding to be filed.
func (w *world) obey(l *fakeworker.Launch) any {
	if asked := regexp.MustCompile("Add the file `(.+?)`").FindStringSubmatch(l.Prompt); l.Name == "developer" && asked != nil {
		if !w.added.Swap(true) {
			l.Add(asked[1], "quack")
		}
	}
	return map[string]string{
		"developer": `{"outcome": "done", "title": "Add the file", "summary": "Done."}`,
		"reviewer": `{"summary": "Terse.", "findings": [{"severity": "low", "dimension": "correctness", "title": "One quack", ` +
			`"file": "README.md", "line": 1, "detail": "Ducks say more."}]}`,
		"architect": `{"kind": "feature", "design": {"problem_statement": "P.", "proposed_solution": "S.",
			"technical_design": "T.", "dependencies": "None.", "constraints": "None.", "out_of_scope": "None."}}`,
		"engineer": `{"tasks": [{"id": "a", "title": "One", "summary": "S.", "steps": ["Write it"], "acceptance": ["It is there"]},
			{"id": "b", "title": "Two", "summary": "S.", "steps": ["Check it"], "acceptance": ["It is there"]}]}`,
	}[l.Name]
}

// leftovers are the open issues and pull requests, and the branches but for the default one.
func (w *world) leftovers() (left []string) {
	for _, issue := range w.Issues() {
		if issue.State == "open" {
			left = append(left, issue.Title)
		}
	}
	for _, pull := range w.Pulls() {
		if pull.State == "open" {
			left = append(left, pull.Title)
		}
	}
	for _, branch := range w.Branches() {
		if branch != w.DefaultBranch {
			left = append(left, branch)
		}
	}
	return left
}

// expect checks that the error has each of the words, or is nil without any, and that nothing is left.
func (w *world) expect(err error, words ...string) {
	w.T.Helper()
	if len(words) == 0 && err != nil {
		w.T.Errorf("the smoke test failed: %v", err)
	}
	for _, want := range words {
		if err == nil || !strings.Contains(err.Error(), want) {
			w.T.Errorf("got the error %v, want one with %q", err, want)
		}
	}
	if left, unserved := w.leftovers(), w.Unserved(); len(left)+len(unserved) > 0 {
		w.T.Errorf("left behind: %q; unserved: %v", left, unserved)
	}
}
