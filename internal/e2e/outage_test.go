//go:build linux && !race

package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

// By itself, each CLI gives up on a reply that is cut four times.
func TestBothEnginesOutlastAnOverloadAndCutStreams(t *testing.T) {
	slow(t)
	for _, cli := range []string{"claude", "codex"} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			p := projectWith(t, map[string]string{configPath: `{"defaults": {"engine": "` + cli + `"}}`}, func(r fakemodel.Request) fakemodel.Reply {
				reply := writeTheGreeting(r)
				if call := calls.Add(1); call == 2 {
					return fakemodel.Reply{Status: 529, Text: "Overloaded", Retry: true}
				} else if call <= 5 {
					reply.Cut = true
				}
				return reply
			})
			where, inputs := newMachine(t), map[string]string(nil)
			if cli == "codex" {
				where, inputs = codexMachine(t), p.onlyOpenAI()
			}
			executed := p.executeOn(t, where, inputs)
			executed.expect(t, 0, map[string]string{"outcome": "done"})
			expectMentions(t, p.commentsText(), "The model was overloaded or down, and the developer waited", " · $0.0")
		})
	}
}

func TestARetiredModelIsNamedAsTheCause(t *testing.T) {
	slow(t)
	p := scriptedProject(t, map[string]string{configPath: `{"defaults": {"model": "claude-sonnet-4-5"}}`},
		fakemodel.Error(http.StatusNotFound, "model: claude-sonnet-4-5"))
	p.executeOn(t, newMachine(t), nil).expect(t, 1, map[string]string{"outcome": "failed"})
	expectMentions(t, p.commentsText(), "the model was retired", "claude-sonnet-4-5")
}
