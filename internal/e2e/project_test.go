//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/fakemodel"
	"github.com/org/autoducks-action/internal/testbed"
)

const (
	maintainer = "olive"
	stranger   = "mallory"
	modelKey   = "sk-ant-" + "api03-the-key-that-the-fake-model-accepts"
	readyLabel = "autoducks:merge-ready"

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
	needNetwork(t)
	hub, err := fakehub.Start(fakehub.Options{Files: map[string]string{"README.md": "# Pond\n"}})
	must(t, err)
	t.Cleanup(func() { hub.Close() })
	model, err := fakemodel.Start(modelKey, writeTheGreeting)
	must(t, err)
	t.Cleanup(func() { model.Close() })

	hub.AddPerson(fakehub.Person{Login: maintainer, Role: fakehub.Maintain, Member: true})
	issue := hub.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet the ducks", Body: "Add " + wantedFile + ", which says quack."})
	return project{hub: hub, model: model, issue: issue}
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
	var workflow struct {
		Jobs map[string]struct{ Permissions map[string]string }
	}
	must(t, yaml.Unmarshal([]byte(readTemplate(t, template)), &workflow))
	if workflow.Jobs[job].Permissions == nil {
		t.Fatalf("%s has no job %s with permissions", template, job)
	}
	return p.hub.AddToken(fakehub.Token{Permissions: workflow.Jobs[job].Permissions})
}

func readTemplate(t *testing.T, name string) string {
	t.Helper()
	return readFile(t, filepath.Join(testbed.Checkout(t), "internal", "setup", "templates", name))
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
