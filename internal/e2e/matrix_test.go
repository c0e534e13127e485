//go:build linux && !race

package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

const matrixTemplate = "autoducks-matrix.yml"

// runPart runs a job of the matrix workflow with the task input that the workflow gives it.
func (c chain) runPart(t *testing.T, name string, command event, task int) result {
	t.Helper()
	part := strings.ReplaceAll(jobsOf(t, matrixTemplate)[name].Env["TASK"], "${{ matrix.task }}", strconv.Itoa(task))
	return c.runJob(t, name, command, map[string]string{"task": part})
}

// runWave runs, at the same time, a job for each task that was handed out.
func (c chain) runWave(t *testing.T, name string, command event, handedOut result) []result {
	t.Helper()
	var tasks []int
	testkit.Must(t, json.Unmarshal([]byte(handedOut.outputs["tasks"]), &tasks))
	results := make([]result, len(tasks))
	var jobs sync.WaitGroup
	for i, task := range tasks {
		jobs.Go(func() {
			t.Run(fmt.Sprint(name, " ", task), func(t *testing.T) { results[i] = c.runPart(t, name, command, task) })
		})
	}
	jobs.Wait()
	return results
}

func spreading(tasks string) map[string]string {
	return map[string]string{"outcome": "spread", "tasks": tasks}
}

func TestTheMatrixGivesEachTaskAJobAndAShare(t *testing.T) {
	slow(t)
	c := newChain(t, standInMachine(t), matrixTemplate, playChainScript)
	_, command := c.comment(maintainer, wholeChain)
	for _, round := range []struct{ first, wave, tasks string }{
		{"execute", "wave-1", "[2,3]"},
		{"next", "wave-2", "[4,5]"},
	} {
		handedOut := c.runPart(t, round.first, command, 0)
		handedOut.expect(t, 0, spreading(round.tasks))
		for _, task := range c.runWave(t, round.wave, command, handedOut) {
			task.expect(t, 0, map[string]string{"outcome": "done", "actor": maintainer})
			expectMentions(t, task.summary, "1.00 and 45 minutes") // $5 among four tasks and the review
		}
	}
	rest := c.runPart(t, "rest", command, 0)
	rest.expect(t, 0, map[string]string{"outcome": "done", "tasks": "[]"})
	expectMentions(t, rest.summary, "1.00 and 45 minutes")
	if comments := c.hub.Comments(c.issue); len(comments) != 2 {
		t.Errorf("want the command and one status comment; got %+v", comments)
	}
	c.expectSweepToMerge(t, c.expectPlanDelivered(t))
}

func TestATaskJobStopsAtItsShareAndLaterJobsFinishThePlan(t *testing.T) {
	slow(t)
	c := newChain(t, standInMachine(t), matrixTemplate, func(r fakemodel.Request) fakemodel.Reply {
		if strings.Contains(r.Prompt, plannedTasks[0].cue()) {
			return fakemodel.Bash("true").WithUsage(fakemodel.Usage{Output: 40_000}) // $0.60
		}
		return playChainScript(r)
	})
	testkit.Must(t, c.hub.SetFile(configPath, `{"defaults": {"model": "claude-sonnet-4-6"}}`))
	_, command := c.comment(maintainer, wholeChain)
	handedOut := c.runPart(t, "execute", command, 0)
	handedOut.expect(t, 0, spreading("[2,3]"))

	wasteful := c
	wasteful.host = newMachine(t) // Only the real agent CLI calls the model.
	wave := wasteful.runWave(t, "wave-1", command, handedOut)
	wave[0].expect(t, 1, map[string]string{"outcome": "stopped", "cost-usd": "1.2000"})
	wave[1].expect(t, 0, map[string]string{"outcome": "done"})

	handedOut = c.runPart(t, "next", command, 0)
	handedOut.expect(t, 0, spreading("[4,5]"))
	for _, task := range c.runWave(t, "wave-2", command, handedOut) {
		task.expect(t, 0, map[string]string{"outcome": "done"})
	}
	c.runPart(t, "rest", command, 0).expect(t, 0, map[string]string{"outcome": "done"})
	c.expectPlanDelivered(t)
}

func TestEveryJobOfTheMatrixAuthorizesTheEventItself(t *testing.T) {
	slow(t)
	c := newChain(t, standInMachine(t), matrixTemplate, playChainScript)
	_, command := c.comment(maintainer, wholeChain)
	c.runPart(t, "execute", command, 0).expect(t, 0, spreading("[2,3]"))
	c.hub.ResetRequests()

	// A wave that is waiting for its jobs lends a stranger nothing.
	id, intruding := c.comment(stranger, wholeChain)
	for name := range jobsOf(t, matrixTemplate) {
		c.runPart(t, name, intruding, 2).expect(t, 77, map[string]string{"authorized": "false", "actor": stranger})
	}
	c.expectOnlyRefusal(t, id)

	// Nor can a workflow name a task that was not handed out.
	c.runPart(t, "wave-1", command, 4).expect(t, 1, map[string]string{"outcome": "refused"})
	c.expectOnlyRefusal(t, id)
}
