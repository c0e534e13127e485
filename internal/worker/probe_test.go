package worker

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/sandbox"
)

// The smoke test reads both wordings from a run's log.
func TestTheLogSaysOnceThatTheProbeHasPassed(t *testing.T) {
	p := newPond(t, `{}`)
	var log strings.Builder
	p.options.Log = actions.NewLog(&log, p.options.Redactor)
	launch := func(policy sandbox.Policy) error {
		p.options.Sandbox = policy
		ws, err := p.newWorkspace(Checkout{Objects: p.dir + "/.git/objects"})
		p.must(err)
		p.opened = append(p.opened, ws)
		_, _, err = ws.Shell(t.Context(), "true")
		return err
	}
	if err := launch(sandbox.Policy{Closed: []string{p.dir}}); !strings.HasPrefix(fmt.Sprint(err), "the sandbox refused ") || log.Len() > 0 {
		t.Errorf("with a folder that is not closed, got %v and the log %q", err, &log)
	}
	for range 2 {
		p.must(launch(sandbox.Policy{MaxLandlockABI: 99}))
	}
	if t.Log(&log); !regexp.MustCompile(`^` + sandbox.Probed + `Linux \d\S*; its own uid.*\n$`).MatchString(log.String()) {
		t.Error("want one line, with the kernel and the protections")
	}
}
