//go:build linux && !race

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

const (
	ciSays     = "greeting.txt: ducks do not honk"
	remarkSays = "Ducks do not shout."
	replySays  = "It is in lower case now."
)

// closeTheLoop gets each step right only if its prompt says what is wrong.
func closeTheLoop(r fakemodel.Request) fakemodel.Reply {
	edit, answer := "echo honk > "+wantedFile, map[string]any{"outcome": "done", "title": "Greet the ducks", "summary": "Done."}
	switch {
	case isReviewer(r):
		return writeTheGreeting(r)
	case strings.Contains(r.Prompt, "Resolve the CONFLICTS"):
		edit = "grep -q '^<<<<<<<' README.md && printf '# Lake\\nIt greets.\\n' > README.md"
	case strings.Contains(r.Prompt, remarkSays):
		edit, answer["replies"] = "echo quack > "+wantedFile, []any{map[string]any{"thread": 1, "text": replySays}}
	case strings.Contains(r.Prompt, ciSays):
		edit = "echo QUACK > " + wantedFile + "; echo 'It greets.' >> README.md"
	}
	return fakemodel.Steps(fakemodel.Bash(edit), fakemodel.StructuredOutput(answer))(r)
}

func TestFromALabelToAMergeWithNoCommandInTheImage(t *testing.T) {
	slow(t)
	const reviewer = "rita"
	w := installWorkflows(t, projectWith(t, nil, closeTheLoop))
	w.hub.AddPerson(fakehub.Person{Login: reviewer, Role: fakehub.Write, Member: true})

	w.hub.Label(w.issue, maintainer, "autoducks")
	w.expectWork(t, event{"issues", maintainer, w.hub.LabelEvent(w.issue, maintainer, "autoducks")}, "execute", maintainer)
	pull := w.expectReadyPull(t)

	red := w.endCI(pull, "failure")
	w.expectWork(t, red, "fix", maintainer)
	w.job(t, red, "autoducks.yml", "authorize", nil).expect(t, 0, map[string]string{"job": ""}) // It comes twice.
	pull = w.expectReadyPull(t)

	review := w.hub.Review(pull.Number, fakehub.Review{
		Author: reviewer, State: "CHANGES_REQUESTED", Comments: []fakehub.LineComment{{Path: wantedFile, Line: 1, Body: remarkSays}},
	})
	w.expectWork(t, event{"pull_request_review", reviewer, w.hub.ReviewEvent(pull.Number, review)}, "fix", reviewer)
	pull = w.expectReadyPull(t)
	if thread := w.hub.ReviewComments(pull.Number); len(thread) != 2 || thread[1].ReplyTo != thread[0].ID ||
		!strings.Contains(thread[1].Body, replySays) || !slices.Contains(pull.RequestedReviewers, reviewer) {
		t.Fatalf("the thread is %+v, and a review is asked of %q", thread, pull.RequestedReviewers)
	}

	_, err := w.hub.Commit(w.hub.DefaultBranch, "Flood the pond", fakehub.Put("README.md", "# Lake\n"))
	testkit.Must(t, err)
	w.expectWork(t, event{"push", maintainer, w.hub.PushEvent(w.hub.DefaultBranch, maintainer)}, "resolve", maintainer)
	pull = w.expectReadyPull(t)

	w.job(t, w.endCI(pull, "success"), "autoducks-merge.yml", "sweep", nil).expect(t, 0, map[string]string{"merged": "[]"})
	review = w.hub.Review(pull.Number, fakehub.Review{Author: reviewer, State: "APPROVED"})
	approval := event{"pull_request_review", reviewer, w.hub.ReviewEvent(pull.Number, review)}
	w.hub.AddWorkflowRun(pull.HeadSHA, fakehub.WorkflowRun{ // A review's run shows on the head, and must not wait for itself.
		Name: "autoducks-merge", Event: approval.name, Branch: pull.Head, Jobs: []fakehub.CheckRun{{Name: "Sweep"}},
	})
	w.job(t, approval, "autoducks-merge.yml", "sweep", nil).expect(t, 0, map[string]string{"merged": fmt.Sprintf("[%d]", pull.Number)})
	w.expectMerged(t, pull)
	if readme, err := w.hub.ReadFile(w.hub.DefaultBranch, "README.md"); readme != "# Lake\nIt greets.\n" {
		t.Errorf("the README is %q (%v), want both sides of the conflict", readme, err)
	}
}

// installed is a project with the shipped workflows. Their jobs run in the image, each with its own inputs and permissions.
type installed struct {
	project
	action runner
}

func installWorkflows(t *testing.T, p project) *installed {
	t.Helper()
	for _, template := range []string{"autoducks.yml", "autoducks-merge.yml"} {
		testkit.Must(t, p.hub.SetFile(".github/workflows/"+template, readTemplate(t, template)))
	}
	image := newContainer(t).withAgentCLI(t).with("--env", "ANTHROPIC_BASE_URL="+p.model.URL)
	return &installed{p, runner{hub: p.hub, host: image}}
}

// job runs one job of a workflow, given the gate's outputs. An expression that is not listed here is empty, as an unset secret is.
func (w *installed) job(t *testing.T, e event, template, name string, gate map[string]string) result {
	t.Helper()
	expressions := map[string]string{
		"${{ secrets.AUTODUCKS_GITHUB_TOKEN || github.token }}": w.jobToken(t, template, name),
		"${{ secrets.ANTHROPIC_API_KEY }}":                      modelKey,
		"${{ needs.authorize.outputs.issue }}":                  gate["issue"],
	}
	job := jobsOf(t, template)[name]
	inputs := job.Steps[0].With
	inputs["mode"] = job.mode(t)
	for input, value := range inputs {
		if strings.HasPrefix(value, "${{") {
			inputs[input] = expressions[value]
		}
	}
	return w.action.run(t, step{e, inputs})
}

func (w *installed) expectWork(t *testing.T, e event, verb, actor string) {
	t.Helper()
	w.action.runs++
	gate := w.job(t, e, "autoducks.yml", "authorize", nil)
	gate.expect(t, 0, map[string]string{"job": "develop", "agent": verb, "actor": actor, "queue": fmt.Sprint(w.issue)})
	w.job(t, e, "autoducks.yml", "develop", gate.outputs).expect(t, 0, map[string]string{"outcome": "done"})
}

func (w *installed) endCI(pull fakehub.Pull, conclusion string) event {
	job := fakehub.CheckRun{Name: "test", Conclusion: conclusion, Log: "2026-01-02T03:04:05.0000000Z ##[error]" + ciSays}
	run := w.hub.AddWorkflowRun(pull.HeadSHA, fakehub.WorkflowRun{Branch: pull.Head, Conclusion: conclusion, Jobs: []fakehub.CheckRun{job}})
	return event{"workflow_run", fakehub.ActionsBot, w.hub.RunEvent(run)}
}
