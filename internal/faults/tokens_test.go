package faults

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestAMissingPermissionIsNamed(t *testing.T) {
	held := heldBy("a conflict", "", func(w *world, _ string) { w.SetMergeability(2, fakehub.Dirty) })
	held.permissions = map[string]string{"actions": "read", "checks": "read", "statuses": "read", "contents": "read", "pull-requests": "write"}
	neverHeld := merged()
	neverHeld.permissions["pull-requests"] = "read"
	for _, s := range []story{allowed(), strangerDenied(), executed(), planned(), neverHeld, held} {
		for scope, level := range s.permissions {
			t.Run(fmt.Sprintf("%s, without %s: %s", s.name, scope, level), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, s)
				whole, less := w.Token, maps.Clone(s.permissions)
				less[scope] = map[string]string{"write": "read", "read": "none"}[level]
				w.Token = w.AddToken(fakehub.Token{Permissions: less})
				ran := w.run("AUTODUCKS_REQUEST_TIMEOUT_MS=4000")
				if line := "`" + scope + ": " + level + "`"; !strings.Contains(ran.Said(), line) || !strings.Contains(ran.Said(), "`permissions:`") {
					t.Errorf("nothing says to add %s:\n%s", line, ran.Log)
				}
				w.Token = whole
				w.finish()
			})
		}
	}
}

// GitHub can answer 404 for what a token may not see. The defaults would let in a member whom the config denies.
func TestAHiddenConfigIsNotAMissingOne(t *testing.T) {
	for name, hidden := range map[string]string{"the repository": "/repos/", "its contents": "/contents/|/git/"} {
		for _, mode := range []string{"authorize", "run-agent"} {
			w := newWorld(t, denyListed())
			w.Inject(fakehub.Fault{Match: hidden, Status: 404})
			ran := w.run("INPUT_MODE="+mode, "AUTODUCKS_REQUEST_TIMEOUT_MS=500")
			if ran.Exit != step.ExitFailed || !strings.Contains(ran.Log, "`contents: read`") || len(w.Writes()) > 0 {
				t.Errorf("%s, when %s is hidden: exit %d\n%s", mode, name, ran.Exit, ran.Log)
			}
		}
	}
}

func TestWhatReadingTheConfigCosts(t *testing.T) {
	for _, test := range []struct {
		private, configured bool
		requests            int
	}{{true, true, 1}, {false, true, 2}, {false, false, 2}, {true, false, 5}} {
		s := allowed()
		s.config, s.arrange = "{}", func(w *world) {
			w.Configure(func(settings *fakehub.Settings) { settings.Private = test.private })
			w.execute(maintainer)
		}
		w := newWorld(t, s)
		if !test.configured {
			w.Inject(fakehub.Fault{Match: config.Path, Status: 404})
		}
		if w.finish(); len(w.Requests()) != test.requests {
			t.Errorf("%+v: %v", test, w.Requests())
		}
	}
}

func TestARepositoryWithoutIssuesKeepsFindingsInTheReview(t *testing.T) {
	w := newWorld(t, executed())
	w.Inject(fakehub.Fault{Match: "POST .*/issues$", Status: 410})
	if ran := w.run(); ran.Exit != step.ExitOK || !strings.Contains(w.thread(2), findingText) {
		t.Errorf("exit %d\n%s", ran.Exit, ran.Log)
	}
}
