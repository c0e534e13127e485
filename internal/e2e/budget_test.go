//go:build linux

package e2e

import (
	"fmt"
	"testing"

	"github.com/org/autoducks-action/internal/fakemodel"
)

func TestASpentBudgetStopsTheRunAndKeepsTheWork(t *testing.T) {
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
	expectMentions(t, fmt.Sprint(p.hub.Comments(p.issue)), "usd", "is spent")
}

// A new pin of the CLI can move an alias to a model that the proxy would price at the dearest rate.
func TestTheModelBehindEachAliasHasItsOwnPrice(t *testing.T) {
	for alias, want := range map[string]string{"opus": "0.4000", "sonnet": "0.2000", "haiku": "0.0500"} {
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
