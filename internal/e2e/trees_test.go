//go:build linux

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/fakehub"
)

// withSetup makes a project write every tree that it can: the set-up's, the developer's, the checks' and the reviewer's.
const withSetup = `{"worker": {"toolchains": "auto"},
	"checks": {"setup": "mkdir -p deps; echo quack > deps/duck", "commands": [{"name": "tests", "run": "test -s deps/duck"}]}}`

// BenchmarkLargeRepositoryInImage is BenchmarkLargeRepository where users have it: each side runs in a container of its own.
// The engine's deletion of that container is timed apart, on both sides.
func BenchmarkLargeRepositoryInImage(b *testing.B) {
	engine, s := newEngine(b), newStopwatch(b)
	s.fill(50_000, 5000)
	for _, project := range []struct{ name, config string }{{"plain", "{}"}, {"with-set-up", withSetup}} {
		_, err := s.hub.Commit(s.hub.DefaultBranch, "Configure", fakehub.Put(".autoducks/autoducks.json", project.config))
		s.check(err)
		b.Run(project.name, func(b *testing.B) {
			s := s
			s.B = b
			times := map[string][]time.Duration{}
			for b.Loop() {
				clone, removeClone := s.inContainer(engine, "--entrypoint", "git", engine.image,
					"clone", "--quiet", "--depth=1", s.hub.CloneURL(), "/var/tmp/clone")
				args := []string{"--volume", s.job + ":" + s.job, "--volume", s.binary + ":/usr/local/bin/autoducks:ro"}
				for _, variable := range s.step("run-agent").Env {
					args = append(args, "--env", variable)
				}
				run, removeRun := s.inContainer(engine, append(args, engine.image)...)
				for unit, took := range map[string]time.Duration{
					"clone-ms": clone, "whole-run-ms": run, "clone-removal-ms": removeClone(), "run-removal-ms": removeRun(),
				} {
					times[unit] = append(times[unit], took)
				}
			}
			for unit, took := range times {
				s.reportMedian(took, unit)
			}
		})
	}
}

// inContainer gives the time from the start of the container's process to its exit, and a timed way to delete the container.
func (s stopwatch) inContainer(e engine, args ...string) (ran time.Duration, remove func() time.Duration) {
	name := "autoducks-benchmark-" + rand.Text()
	rm := e.command(s.B, "rm", "--force", name)
	remove = sync.OnceValue(func() time.Duration { return s.time(&exec.Cmd{Path: rm.Path, Args: rm.Args, Env: rm.Env}) }) // With no context.
	s.Cleanup(func() { remove() })
	s.time(e.command(s.B, slices.Concat([]string{"run", "--name", name, "--network", "host"}, args)...))
	printed, err := e.command(s.B, "inspect", "--format", "{{json .State}}", name).Output()
	var state struct{ StartedAt, FinishedAt time.Time }
	s.check(errors.Join(err, json.Unmarshal(printed, &state)))
	return state.FinishedAt.Sub(state.StartedAt), remove
}
