//go:build linux && !race

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

const (
	maintainer = "olive"
	stranger   = "mallory"
	modelKey   = "sk-ant-" + "api03-the-key-that-the-fake-model-accepts"
	readyLabel = "autoducks:merge-ready"

	configPath = ".autoducks/autoducks.json"

	wantedFile    = "greeting.txt"
	wantedContent = "quack\n"
)

// A project is a repository with one open issue, and a model that knows how to resolve it.
type project struct {
	hub   *fakehub.Hub
	model *fakemodel.Server
	issue int
}

func newProject(t *testing.T) project {
	t.Helper()
	return projectWith(t, nil, writeTheGreeting)
}

// projectWith has those files, and a model that follows the script.
func projectWith(t *testing.T, files map[string]string, script func(fakemodel.Request) fakemodel.Reply) project {
	t.Helper()
	needNetwork(t)
	p := newRepository(t, files)
	p.model = startModel(t, modelKey, script)
	return p
}

// newRepository is a project with no model.
func newRepository(t testing.TB, files map[string]string) project {
	t.Helper()
	all := map[string]string{"README.md": "# Pond\n"}
	maps.Copy(all, files)
	hub := testkit.GitHub(t, fakehub.Options{Files: all})
	hub.AddPerson(fakehub.Person{Login: maintainer, Role: fakehub.Maintain, Member: true})
	issue := hub.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet the ducks", Body: "Add " + wantedFile + ", which says quack."})
	return project{hub: hub, issue: issue}
}

func startModel(t testing.TB, key string, script func(fakemodel.Request) fakemodel.Reply) *fakemodel.Server {
	t.Helper()
	model, err := fakemodel.Start(key, script)
	testkit.Must(t, err)
	t.Cleanup(func() { model.Close() })
	return model
}

// scriptedProject holds files, and its developer gives those replies and then says that it is done.
func scriptedProject(t *testing.T, files map[string]string, replies ...fakemodel.Reply) project {
	t.Helper()
	develop := fakemodel.Steps(append(replies, workDone())...)
	return projectWith(t, files, func(r fakemodel.Request) fakemodel.Reply {
		if isReviewer(r) {
			return writeTheGreeting(r)
		}
		return develop(r)
	})
}

func workDone() fakemodel.Reply {
	return fakemodel.StructuredOutput(map[string]any{"outcome": "done", "title": "Work", "summary": "Done."})
}

// shellProject has the developer and the reviewer each run one script. said is what those printed.
func shellProject(t *testing.T, files map[string]string, develop, review string) (p project, said func() (developer, reviewer string)) {
	p = projectWith(t, files, func(r fakemodel.Request) fakemodel.Reply {
		script, answer := develop, map[string]any{"outcome": "done", "title": "Work", "summary": "Done."}
		if isReviewer(r) {
			script, answer = review, map[string]any{"summary": "The greeting is right.", "findings": []any{}}
		}
		patient := fakemodel.Call("Bash", map[string]any{"command": script, "timeout": 600_000}) // A build starts with no cache.
		return fakemodel.Steps(patient, fakemodel.StructuredOutput(answer))(r)
	})
	return p, func() (string, string) {
		byReviewer := map[bool]string{}
		for _, request := range slices.Backward(p.model.Requests()) { // The first launch counts, not a round for the evidence.
			if len(request.Results) > 0 {
				byReviewer[isReviewer(request)] = request.Results[0].Text
			}
		}
		return byReviewer[false], byReviewer[true]
	}
}

func writeTheGreeting(r fakemodel.Request) fakemodel.Reply {
	if isReviewer(r) {
		return fakemodel.Steps(fakemodel.StructuredOutput(map[string]any{"summary": "The greeting is right.", "findings": []any{}}))(r)
	}
	if answersWith(r, "answer") {
		return reportWhatTheCloneAllows(r)
	}
	return fakemodel.Steps(
		fakemodel.Bash("echo quack > "+wantedFile),
		fakemodel.StructuredOutput(map[string]any{"outcome": "done", "title": "Add a greeting", "summary": "The ducks are greeted."}),
	)(r)
}

func reportWhatTheCloneAllows(r fakemodel.Request) fakemodel.Reply {
	if len(r.Results) == 0 {
		return fakemodel.Bash("cat README.md; touch " + wantedFile + "; ls")
	}
	return fakemodel.StructuredOutput(map[string]any{"answer": r.Results[0].Text})
}

func isReviewer(r fakemodel.Request) bool { return answersWith(r, "findings") }

func answersWith(r fakemodel.Request, field string) bool {
	var schema struct{ Properties map[string]any }
	return json.Unmarshal(r.Schema, &schema) == nil && schema.Properties[field] != nil
}

// executeOn has the maintainer comment /execute. The inputs replace the usual ones.
func (p project) executeOn(t *testing.T, where host, inputs map[string]string) result {
	t.Helper()
	all := p.agentInputs(p.jobToken(t, "autoducks.yml", "develop"))
	maps.Copy(all, inputs)
	_, command := p.comment(maintainer, "/execute")
	return runner{hub: p.hub, host: where}.run(t, step{command, all})
}

// agentInputs let a step run a worker against the project's model.
func (p project) agentInputs(token string) map[string]string {
	return map[string]string{"mode": "run-agent", "github-token": token, "anthropic-api-key": modelKey, "anthropic-base-url": p.model.URL}
}

// toolResults is what the developer's tools told the model.
func (p project) toolResults() (results []fakemodel.ToolResult) {
	for _, request := range p.model.Requests() {
		if !isReviewer(request) {
			results = request.Results
		}
	}
	return results
}

func (p project) commentsText() (text string) {
	for _, comment := range p.hub.Comments(p.issue) {
		text += comment.Body + "\n"
	}
	return text
}

func (p project) changedFiles(t *testing.T) string {
	clone := t.TempDir()
	outputOf(t, clone, "git", "clone", "--quiet", p.hub.CloneURL(), ".")
	return outputOf(t, clone, "git", "diff", "--name-only", "HEAD", "origin/feature/1-greet-the-ducks")
}

// comment posts on the issue, and returns the comment's id and its event.
func (p project) comment(login, text string) (int64, event) {
	id := p.hub.Comment(p.issue, login, text)
	return id, event{name: "issue_comment", actor: login, payload: p.hub.CommentEvent(id)}
}

func schedule() event {
	return event{name: "schedule", actor: maintainer, payload: []byte(`{"schedule": "7 * * * *"}`)}
}

// jobToken can do just what a shipped workflow grants to that job, which shows that the grant is enough.
func (p project) jobToken(t *testing.T, template, job string) string {
	t.Helper()
	permissions := jobsOf(t, template)[job].Permissions
	if permissions == nil {
		t.Fatalf("%s has no job %s with permissions", template, job)
	}
	return p.hub.AddToken(fakehub.Token{Permissions: permissions})
}

func readTemplate(t *testing.T, name string) string {
	t.Helper()
	return readFile(t, filepath.Join(checkout, "internal", "setup", "templates", name))
}

// expectOnlyRefusal checks that the comment got a 👎, and that nothing was spent or changed.
func (p project) expectOnlyRefusal(t *testing.T, comment int64) {
	t.Helper()
	if got := p.hub.Reactions(comment); !slices.Equal(got, []string{"-1"}) {
		t.Errorf("reactions to the refused command: %q, want only -1", got)
	}
	for _, write := range p.hub.Writes() {
		if !strings.HasSuffix(write.Path, "/reactions") && !strings.HasSuffix(write.Path, "/comments") {
			t.Errorf("a refused command led to %s", write)
		}
	}
	if calls := len(p.model.Requests()); calls != 0 {
		t.Errorf("a refused command led to %d model calls", calls)
	}
}

// expectReadyPull returns the one pull request, which must be reviewed, labelled and not yet merged.
func (p project) expectReadyPull(t *testing.T) fakehub.Pull {
	t.Helper()
	pulls := p.hub.Pulls()
	if len(pulls) != 1 {
		t.Fatalf("%d pull requests, want 1", len(pulls))
	}
	pull := pulls[0]
	if !slices.Contains(pull.Labels, readyLabel) || pull.Draft || pull.Merged {
		t.Fatalf("the pull request is not open and ready: %+v", pull)
	}
	if reference := fmt.Sprintf("Refs #%d", p.issue); !strings.Contains(pull.Body, reference) {
		t.Errorf("the pull request's body lacks %q:\n%s", reference, pull.Body)
	}
	if said := fmt.Sprint(p.hub.Comments(pull.Number), p.hub.Reviews(pull.Number)); !strings.Contains(said, "The greeting is right.") {
		t.Errorf("the review is not on the pull request, which has: %s", said)
	}
	return pull
}

func (p project) passCI(pull fakehub.Pull) {
	p.hub.AddWorkflowRun(pull.HeadSHA, fakehub.WorkflowRun{
		Conclusion: "success",
		Jobs:       []fakehub.CheckRun{{Name: "test", Conclusion: "success"}},
	})
}

// expectMerged checks that just the tested head was squashed, and that git has the file.
func (p project) expectMerged(t *testing.T, pull fakehub.Pull) {
	t.Helper()
	merges := p.hub.Merges()
	if len(merges) != 1 || merges[0].Method != "squash" || merges[0].PinnedSHA != pull.HeadSHA {
		t.Fatalf("merges: %+v, want one squash pinned to %s", merges, pull.HeadSHA)
	}
	if content, err := p.hub.ReadFile(p.hub.DefaultBranch, wantedFile); content != wantedContent {
		t.Errorf("%s on the default branch is %q (%v), want %q", wantedFile, content, err, wantedContent)
	}
	if unserved := p.hub.Unserved(); len(unserved) != 0 {
		t.Errorf("requests that the fake of GitHub does not know: %v", unserved)
	}
}
