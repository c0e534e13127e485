//go:build linux && !race

package e2e

import (
	"context"
	"net/http"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

func TestASpentBudgetStopsTheRunAndKeepsTheWork(t *testing.T) {
	slow(t)
	dear := fakemodel.Usage{Output: 40_000} // $0.60
	p := scriptedProject(t, map[string]string{configPath: `{"defaults": {"model": "claude-sonnet-4-6"}, "limits": {"usd_per_run": 1}}`},
		fakemodel.Bash("echo one > work.txt").WithUsage(dear),
		fakemodel.Bash("echo two >> work.txt").WithUsage(dear),
		fakemodel.Bash("echo three >> work.txt").WithUsage(dear))
	executed := p.executeOn(t, newMachine(t), nil)
	executed.expect(t, 1, map[string]string{"outcome": "stopped", "cost-usd": "1.2000"})
	if work, err := p.hub.ReadFile(executed.outputs["branch"], "work.txt"); work != "one\ntwo\n" || len(p.model.Requests()) != 2 {
		t.Errorf("after %d model calls the branch has %q (%v)", len(p.model.Requests()), work, err)
	}
	expectMentions(t, p.commentsText(), "usd", "is spent")
}

// A new pin of the CLI can move an alias to a model that the proxy would price at the dearest rate.
func TestTheModelBehindEachAliasHasItsOwnPrice(t *testing.T) {
	slow(t)
	for alias, want := range map[string]string{"opus": "0.4000", "sonnet": "0.2000", "haiku": "0.0100", "fable": "0.8000"} {
		t.Run(alias, func(t *testing.T) {
			p := scriptedProject(t, map[string]string{configPath: `{"defaults": {"model": "` + alias + `"}}`},
				fakemodel.StructuredOutput(map[string]any{"outcome": "done", "title": "Nothing", "summary": "It is there already."}).
					WithUsage(fakemodel.Usage{Input: 100_000}))
			executed := p.executeOn(t, newMachine(t), nil)
			for _, request := range p.model.Requests() {
				t.Logf("the CLI asked for %s in %d bytes", request.Model, len(request.Body))
			}
			executed.expect(t, 0, map[string]string{"cost-usd": want})
		})
	}
}

// A month's limit keeps a test that runs across midnight from starting anew.
const dollarAMonth = `{"defaults": {"model": "claude-sonnet-4-6"}, "limits": {"usd_per_month": 1},
	"worker": {"allowed_hosts": ["*"]}}`

var sixtyCents = fakemodel.Usage{Output: 40_000}

// cancellable is a host whose step gets SIGTERM when its life ends.
type cancellable struct {
	host
	life context.Context
}

func (c cancellable) command(t *testing.T, job string, env []string) *exec.Cmd {
	plain := c.host.command(t, job, env)
	action := exec.CommandContext(c.life, plain.Path)
	action.Dir, action.Env = plain.Dir, plain.Env
	action.Cancel = func() error { return action.Process.Signal(syscall.SIGTERM) }
	return action
}

func (p project) usage(t *testing.T, args ...string) string {
	t.Helper()
	usage := exec.CommandContext(t.Context(), testkit.Binary(t), append([]string{"usage", "--repo", p.hub.Repo}, args...)...)
	reader := fakehub.Token{Permissions: map[string]string{"issues": "read", "pull-requests": "read"}}
	usage.Env = []string{"GITHUB_API_URL=" + p.hub.URL, "GH_TOKEN=" + p.hub.AddToken(reader)}
	out, err := usage.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestRunsSpendALimitAndThenNoModelIsCalled(t *testing.T) {
	slow(t)
	// The worker itself says when to cancel. A cancellation during a model call would be charged for the most that the call could cost.
	life, cancel := context.WithCancel(t.Context())
	defer cancel()
	canceller := startMirror(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel() }))
	p := scriptedProject(t, map[string]string{configPath: dollarAMonth},
		fakemodel.Bash("echo one >> work.txt").WithUsage(sixtyCents), fakemodel.Bash("git ls-remote "+canceller.url+"; sleep 60"))
	where := newMachine(t)
	cancelled := p.executeOn(t, cancellable{where, life}, nil)
	cancelled.expect(t, 1, map[string]string{"outcome": "cancelled"})
	expectMentions(t, p.usage(t, "--csv"), ","+cancelled.outputs["cost-usd"]+",true")

	calls := len(p.model.Requests())
	p.executeOn(t, where, nil).expect(t, 1, map[string]string{"outcome": "stopped", "cost-usd": "0.6000"})
	p.executeOn(t, where, nil).expect(t, 0, map[string]string{"outcome": "waiting"})
	if made := len(p.model.Requests()) - calls; made != 1 {
		t.Errorf("%d model calls, want the one that passed the limit", made)
	}
	now := time.Now().UTC()
	comments := p.commentsText()
	expectMentions(t, comments, "could spend only $0.40", "after "+now.AddDate(0, 1, 1-now.Day()).Format(time.DateOnly)+" 00:00 UTC")
	expectMentions(t, p.usage(t), "$1.20 in 2 jobs", maintainer, "█")
	expectMentions(t, p.usage(t, "--json"), `"unsettled_usd": 0,`)
}

func TestTheMatrixKeepsALimitWithThePermissionsThatItShipsWith(t *testing.T) {
	slow(t)
	c := newChain(t, standInMachine(t), matrixTemplate, playChainScript)
	testkit.Must(t, c.hub.SetFile(configPath, dollarAMonth))
	_, command := c.comment(maintainer, wholeChain)
	handedOut := c.runPart(t, "execute", command, 0)
	handedOut.expect(t, 0, spreading("[3,4]"))
	for _, task := range c.runWave(t, "wave-1", command, handedOut) {
		task.expect(t, 0, map[string]string{"outcome": "done"})
	}
	expectMentions(t, c.usage(t), "$0.40 in 1 job") // two of five shares
}
