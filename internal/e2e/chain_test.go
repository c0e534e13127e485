//go:build linux && !race

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

const wholeChain = "/architect #auto:engineer+execute"

// Each role is known by a property that only its schema has.
const (
	architect = `"problem_statement"`
	engineer  = `"depends_on"`
	developer = `"other_repository"`
	reviewer  = `"severity"`
)

type plannedTask struct {
	file, shell, content string
	after                []string
}

// cue is in this task's prompt and in no other developer's.
func (p plannedTask) cue() string { return "This task owns " + p.file }

// The second wave is built from the files of the first, so it fails if it starts too soon.
var plannedTasks = []plannedTask{
	{"head.txt", "printf qu", "qu", []string{}},
	{"tail.txt", "echo ack", "ack\n", []string{}},
	{wantedFile, "cat head.txt tail.txt", wantedContent, []string{"head.txt", "tail.txt"}},
	{"echo.txt", "cat tail.txt tail.txt", "ack\nack\n", []string{"tail.txt"}},
}

// A move is what a worker in that role does when its prompt holds the cue.
type move struct {
	role, cue, shell string
	answer           map[string]any
}

// chainScript plans plannedTasks and does them. The review makes one finding, which the developer leaves to be filed.
func chainScript() []move {
	var script []move
	design, planned := map[string]string{}, []any{}
	for _, section := range strings.Fields("problem_statement proposed_solution technical_design dependencies constraints out_of_scope") {
		design[section] = "The ducks want a greeting."
	}
	for _, task := range plannedTasks {
		planned = append(planned, map[string]any{
			"id": task.file, "title": "Write " + task.file, "summary": task.cue(),
			"steps": []string{"Write it."}, "acceptance": []string{"It is there."}, "depends_on": task.after,
		})
		script = append(script, move{
			developer, task.cue(), task.shell + " > " + task.file,
			map[string]any{"outcome": "done", "title": "Add " + task.file, "summary": "Added."},
		})
	}
	finding := map[string]any{
		"severity": "low", "dimension": "tests", "title": "Nothing tests the echo", "file": "echo.txt", "line": 1, "detail": "Add a test.",
	}
	return append(script,
		move{role: architect, answer: map[string]any{"kind": "feature", "design": design}},
		move{role: engineer, answer: map[string]any{"tasks": planned}},
		move{role: reviewer, answer: map[string]any{"summary": "The greeting is right.", "findings": []any{finding}}},
		move{role: developer, answer: map[string]any{"outcome": "done", "title": "Leave it", "summary": "That is for another change."}})
}

func playChainScript(r fakemodel.Request) fakemodel.Reply {
	for _, m := range chainScript() {
		if strings.Contains(string(r.Schema), m.role) && strings.Contains(r.Prompt, m.cue) {
			if m.shell == "" {
				return fakemodel.Steps(fakemodel.StructuredOutput(m.answer))(r)
			}
			return fakemodel.Steps(fakemodel.Bash(m.shell), fakemodel.StructuredOutput(m.answer))(r)
		}
	}
	return fakemodel.Error(400, "the script has no such role")
}

// standInMachine has, for its agent CLI, a shell script that plays chainScript without a model.
func standInMachine(t *testing.T) machine {
	t.Helper()
	testkit.Root(t)
	program := "#!/bin/sh -e\ncase \"$* $(cat)\" in\n"
	for _, m := range chainScript() {
		said, err := json.Marshal(map[string]any{"type": "result", "num_turns": 1, "structured_output": m.answer})
		testkit.Must(t, err)
		program += fmt.Sprintf("*'%s'*'%s'*) %s\n  echo '%s' ;;\n", m.role, m.cue, m.shell, said)
	}
	path := filepath.Join(testkit.PublicDir(t), "stand-in")
	testkit.Must(t, os.WriteFile(path, []byte(program+"esac\n"), 0o600))
	return machine{binary: testkit.Binary(t), agentCLI: path}
}

// A chain is a project whose steps run as the jobs of one shipped workflow, with workers that play chainScript.
type chain struct {
	project
	host     host
	template string
}

func newChain(t *testing.T, where host, template string, script func(fakemodel.Request) fakemodel.Reply) chain {
	t.Helper()
	return chain{projectWith(t, nil, script), where, template}
}

// runJob runs a job's step with no more than the permissions and the model key that the workflow gives it.
func (c chain) runJob(t *testing.T, name string, e event, more map[string]string) result {
	t.Helper()
	job := jobsOf(t, c.template)[name]
	inputs := map[string]string{"mode": job.mode(t), "github-token": c.jobToken(t, c.template, name)}
	if job.Steps[0].With["anthropic-api-key"] != "" {
		inputs["anthropic-api-key"], inputs["anthropic-base-url"] = modelKey, c.model.URL
	}
	maps.Copy(inputs, more)
	earlier := len(c.hub.Requests())
	ran := runner{hub: c.hub, host: c.host}.run(t, step{e, inputs})
	for _, request := range c.hub.Requests()[earlier:] { // A write that is refused may cause no more than a warning.
		if request.Status == 403 && request.IsWrite() && ran.outputs["authorized"] != "false" {
			t.Fatalf("the %s job lacks a permission for %s", name, request)
		}
	}
	return ran
}

// expectPlanDelivered returns the one pull request, which must be ready and have one commit for each task.
func (c chain) expectPlanDelivered(t *testing.T) fakehub.Pull {
	t.Helper()
	pull, issue := c.expectReadyPull(t), c.hub.Issue(c.issue)
	commits, err := c.hub.Log(pull.Head)
	testkit.Must(t, err)
	base, err := c.hub.Log(pull.Base)
	testkit.Must(t, err)
	if len(issue.SubIssues) != len(plannedTasks) || len(commits)-len(base) != len(plannedTasks) {
		t.Fatalf("want a sub-issue and a commit for each of %d tasks; got %v and %v", len(plannedTasks), issue.SubIssues, commits)
	}
	for i, number := range issue.SubIssues {
		if content, err := c.hub.ReadFile(pull.Head, plannedTasks[i].file); content != plannedTasks[i].content {
			t.Errorf("%s is %q (%v), want %q", plannedTasks[i].file, content, err, plannedTasks[i].content)
		}
		if task := c.hub.Issue(number); task.StateReason != "completed" {
			t.Errorf("task #%d is %s (%s)", number, task.State, task.StateReason)
		}
		expectMentions(t, issue.Body, fmt.Sprintf("- [x] #%d ", number))
		expectMentions(t, pull.Body, fmt.Sprintf("- #%d Write ", number))
		expectMentions(t, fmt.Sprint(commits), fmt.Sprintf("Autoducks-Task: %d", number))
	}
	c.expectLabels(t, "Design:done", "Feature", "Tactics:done", "Work:done")
	for _, comment := range c.hub.Comments(c.issue) {
		if strings.Contains(comment.Body, "⏳") {
			t.Errorf("a status comment is left running:\n%s", comment.Body)
		}
	}
	return pull
}

func (c chain) expectLabels(t *testing.T, sorted ...string) {
	t.Helper()
	if got := slices.Sorted(slices.Values(c.hub.Issue(c.issue).Labels)); !slices.Equal(got, sorted) {
		t.Errorf("the issue's labels are %q, want %q", got, sorted)
	}
}

func (c chain) expectSweepToMerge(t *testing.T, pull fakehub.Pull) {
	t.Helper()
	c.passCI(pull)
	c.template = "autoducks-merge.yml"
	c.runJob(t, "sweep", schedule(), nil).expect(t, 0, map[string]string{"merged": fmt.Sprintf("[%d]", pull.Number)})
	c.expectMerged(t, pull)
}

func TestAChainTakesAFreshIssueThroughTwoWavesToAMerge(t *testing.T) {
	slow(t)
	c := newChain(t, newMachine(t), "autoducks.yml", playChainScript)
	request := c.hub.Issue(c.issue).Body
	_, command := c.comment(maintainer, wholeChain)
	c.runJob(t, "authorize", command, nil).expect(t, 0, map[string]string{"agent": "architect", "chain": "architect+engineer+execute"})
	c.runJob(t, "develop", command, map[string]string{"agent": "architect"}).expect(t, 0, map[string]string{"outcome": "done", "tasks": "[]"})

	pull := c.expectPlanDelivered(t)
	expectMentions(t, c.hub.Issue(c.issue).Body, "## Problem statement", "tasks: [2, 3]", "tasks: [4, 5]", request)
	expectMentions(t, fmt.Sprint(c.hub.Comments(pull.Number)), "Nothing tests the echo", "filed as #7")
	c.expectSweepToMerge(t, pull)
}

func TestEachVerbsJobHasWhatItNeeds(t *testing.T) {
	slow(t)
	for _, template := range []string{"autoducks.yml", perVerbTemplate} {
		t.Run(template, func(t *testing.T) { giveEachVerb(t, template) })
	}
}

func giveEachVerb(t *testing.T, template string) {
	c := newChain(t, standInMachine(t), template, playChainScript)
	request := c.hub.Issue(c.issue).Body
	give := func(verb string) {
		t.Helper()
		_, command := c.comment(maintainer, "/"+verb)
		want := map[string]string{"outcome": "done"}
		if verb == "fix" { // Its developer finds nothing to mend.
			want["outcome"] = "no-change"
		}
		c.runJob(t, jobFor(template, verb), command, map[string]string{"agent": verb}).expect(t, 0, want)
	}
	for _, verb := range []string{"architect", "engineer", "execute", "review", "fix"} {
		give(verb)
	}
	c.expectLabels(t, "Design:done", "Feature", "Review:done", "Tactics:done", "Work:done")

	give("revert")
	c.expectLabels(t)
	give("close")
	if issue, branches := c.hub.Issue(c.issue), c.hub.Branches(); issue.Body != request || issue.State != "closed" || len(branches) != 1 {
		t.Errorf("the branches are %q, and the issue is %s with:\n%s", branches, issue.State, issue.Body)
	}
}
