//go:build linux && !race

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestFromCommentToMergeOnThisMachine(t *testing.T) {
	slow(t)
	fromCommentToMerge(t, newMachine(t))
}

func TestFromCommentToMergeInTheImage(t *testing.T) {
	slow(t)
	image := newContainer(t)
	fromCommentToMerge(t, image)
	if downloads := image.registry.downloads.Load(); downloads != 1 {
		t.Errorf("the agent CLI was downloaded %d times, want once: for the one authorized run", downloads)
	}
}

func TestAQuestionIsAnsweredInTheImage(t *testing.T) {
	slow(t)
	p := newProject(t)
	action := runner{hub: p.hub, host: newContainer(t).withAgentCLI(t)}
	_, command := p.comment(maintainer, "/ask What is this place called?")
	authorize := map[string]string{"mode": "authorize", "github-token": p.jobToken(t, "autoducks.yml", "authorize")}
	action.run(t, step{command, authorize}).expect(t, 0, map[string]string{"agent": "ask", "job": "advise"})
	action.run(t, step{command, p.agentInputs(p.jobToken(t, "autoducks.yml", "advise"))}).
		expect(t, 0, map[string]string{"outcome": "done", "branch": "", "pull-request": ""})

	comments := p.hub.Comments(p.issue)
	if len(comments) != 2 {
		t.Fatalf("comments: %+v, want the question and the answer", comments)
	}
	expectMentions(t, comments[1].Body, "# Pond", wantedFile)
	if branches := outputOf(t, ".", "git", "ls-remote", "--heads", p.hub.CloneURL()); strings.Count(branches, "refs/") != 1 {
		t.Errorf("a question led to a branch:\n%s", branches)
	}
}

func fromCommentToMerge(t *testing.T, where host) {
	p := newProject(t)
	action := runner{hub: p.hub, host: where}
	authorize := map[string]string{"mode": "authorize", "github-token": p.jobToken(t, "autoducks.yml", "authorize")}
	execute := p.agentInputs(p.jobToken(t, "autoducks.yml", "develop"))
	execute["agent"] = "execute"
	sweep := map[string]string{"mode": "gated-merge", "github-token": p.jobToken(t, "autoducks-merge.yml", "sweep")}

	// A stranger is refused at the gate, and also by a job that has no gate in front of it.
	id, command := p.comment(stranger, "/execute")
	action.run(t, step{command, authorize}).expect(t, 77, map[string]string{"authorized": "false", "actor": stranger})
	action.run(t, step{command, execute}).expect(t, 77, map[string]string{"authorized": "false"})
	p.expectOnlyRefusal(t, id)

	// A maintainer gets a reviewed pull request.
	_, command = p.comment(maintainer, "/execute")
	action.run(t, step{command, authorize}).expect(t, 0, map[string]string{
		"authorized": "true", "agent": "execute", "issue": strconv.Itoa(p.issue),
	})
	executed := action.run(t, step{command, execute})
	executed.expect(t, 0, nil)
	pull := p.expectReadyPull(t)
	executed.expect(t, 0, map[string]string{"pull-request": strconv.Itoa(pull.Number), "branch": pull.Head})

	// The sweep waits for CI, and then merges.
	justThatPull := fmt.Sprintf("[%d]", pull.Number)
	action.run(t, step{schedule(), sweep}).expect(t, 0, map[string]string{"merged": "[]", "waiting": justThatPull})
	p.passCI(pull)
	action.run(t, step{schedule(), sweep}).expect(t, 0, map[string]string{"merged": justThatPull, "waiting": "[]"})
	p.expectMerged(t, pull)
}
