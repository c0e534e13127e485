//go:build linux && !race

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// Outside CI, only every fifth write is tried.
// With AUTODUCKS_TEST_CRASH_CLI=real the workers are the real agent CLI, which takes some minutes.
func TestARunKilledAtAnyWriteEndsTheSameWhenRepeated(t *testing.T) {
	slow(t)
	var where host = standInMachine(t)
	if os.Getenv("AUTODUCKS_TEST_CRASH_CLI") == "real" {
		where = newMachine(t)
	}
	done := map[string]string{"outcome": "done"}
	undisturbed := newChain(t, killable{where, t.Context()}, "autoducks.yml", playChainScript)
	_, command := undisturbed.comment(maintainer, wholeChain)
	undisturbed.runJob(t, "develop", command, nil).expect(t, 0, done)
	undisturbed.expectPlanDelivered(t)
	want := undisturbed.state(t)

	for i, write := range undisturbed.hub.Writes() {
		if os.Getenv("CI") == "" && i%5 != 0 {
			continue
		}
		byComment := i%2 == 0
		name := fmt.Sprint(i+1, " ", write.Method, " ", strings.TrimPrefix(write.Path, "/repos/"+undisturbed.hub.Repo+"/"))
		t.Run(strings.ReplaceAll(name, "/", " "), func(t *testing.T) {
			t.Parallel()
			c := newChain(t, killable{where, t.Context()}, "autoducks.yml", playChainScript)
			_, command := c.comment(maintainer, wholeChain)
			c.runUntilWrite(t, where, command, i+1)
			if byComment {
				_, command = c.comment(maintainer, wholeChain)
			}
			c.runJob(t, "develop", command, nil).expect(t, 0, done)
			if diff := cmp.Diff(want, c.state(t)); diff != "" {
				t.Fatalf("repeated by a new comment: %t (-undisturbed +repeated):\n%s", byComment, diff)
			}
			c.expectSweepToMerge(t, c.expectPlanDelivered(t))
		})
	}
}

// runUntilWrite kills the job when its nth write has taken effect, before it hears of that.
func (c chain) runUntilWrite(t *testing.T, where host, command event, nth int) {
	t.Helper()
	life, kill := context.WithCancel(t.Context())
	defer kill()
	dead := make(chan struct{})
	defer close(dead)
	var writes atomic.Int64
	c.hub.After(func(r fakehub.Request) {
		if r.IsWrite() && writes.Add(1) >= int64(nth) {
			kill()
			<-dead
		}
	})
	defer c.hub.After(nil)
	c.host = killable{where, life}
	c.runJob(t, "develop", command, nil).expect(t, -1, nil)
}

// killable is a host whose step gets SIGKILL when its life ends. Like a container, the step has processes
// and a /var/tmp of its own, so the clones and sandboxes of a killed run go with it.
type killable struct {
	host
	life context.Context
}

func (k killable) command(t *testing.T, job string, env []string) *exec.Cmd {
	action := k.host.command(t, job, env)
	contained := exec.CommandContext(k.life, "bash", "-ec", `mount -t proc proc /proc; mount -t tmpfs tmpfs /var/tmp; exec "$0"`, action.Path)
	contained.Dir, contained.Env = action.Dir, action.Env
	contained.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS}
	return contained
}

// state is what people see of the repository, apart from commit ids and the order in which a wave landed.
func (c chain) state(t *testing.T) (facts []string) {
	t.Helper()
	say := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	sorted := func(labels []string) []string { return slices.Sorted(slices.Values(labels)) }
	for _, issue := range c.hub.Issues() {
		say("issue #%d %q is %s %s, with labels %q and parent #%d",
			issue.Number, issue.Title, issue.State, issue.StateReason, sorted(issue.Labels), issue.Parent)
		say("issue #%d reads: %s", issue.Number, issue.Body)
	}
	for _, pull := range c.hub.Pulls() {
		say("pull #%d %q from %s is %s, draft %t, with labels %q, %d comments and %d reviews", pull.Number, pull.Title, pull.Head, pull.State,
			pull.Draft, sorted(pull.Labels), len(c.hub.Comments(pull.Number)), len(c.hub.Reviews(pull.Number)))
	}
	for _, branch := range c.hub.Branches() {
		commits, err := c.hub.Log(branch)
		testkit.Must(t, err)
		for _, commit := range commits {
			say("%s has the commit: %s", branch, commit.Message)
		}
	}
	return sorted(facts)
}
