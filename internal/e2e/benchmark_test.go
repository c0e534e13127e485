//go:build linux && !race

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// instantWorker stands in for the agent CLI, so that what is left of a run's time is the action's.
const instantWorker = `#!/bin/sh
echo quack 2>/dev/null > greeting.txt
echo '{"type":"result","structured_output":{"outcome":"done","title":"Greet","summary":"Done.","findings":[]}}'`

// A stopwatch times steps against one repository.
type stopwatch struct {
	*testing.B
	hub         *fakehub.Hub
	binary, job string
}

func newStopwatch(b *testing.B) stopwatch {
	hub := newRepository(b, map[string]string{configPath: `{"security": {"deny": ["eve"]}}`}).hub
	hub.Configure(func(settings *fakehub.Settings) { settings.Private = true })
	s := stopwatch{b, hub, testkit.Binary(b), b.TempDir()}
	for _, folder := range jobFolders {
		testkit.Must(s, os.Mkdir(filepath.Join(s.job, folder), 0o755))
	}
	testkit.Must(s, os.WriteFile(s.job+"/worker", []byte(instantWorker), 0o644))
	return s
}

// step is a maintainer's /execute on a new issue.
func (s stopwatch) step(mode string) *exec.Cmd {
	issue := s.hub.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet"})
	_, command := project{hub: s.hub, issue: issue}.comment(maintainer, "/execute")
	testkit.Must(s, os.WriteFile(s.job+"/workflow/event.json", command.payload, 0o644))
	s.hub.ResetRequests()
	action := exec.Command(s.binary)
	inputs := map[string]string{"mode": mode, "github-token": fakehub.WorkflowToken}
	if mode == "run-agent" {
		inputs["anthropic-api-key"], inputs["anthropic-base-url"], inputs["agent-path"] = modelKey, s.hub.URL, s.job+"/worker"
	}
	action.Env = append(runner{hub: s.hub}.environment(s.job, step{command, inputs}), "PATH=/usr/bin:/bin")
	return action
}

func (s stopwatch) time(command *exec.Cmd) time.Duration {
	began := time.Now()
	if log, err := command.CombinedOutput(); err != nil {
		s.Fatalf("%v\n%s", err, log)
	}
	return time.Since(began)
}

func (s stopwatch) reportMedian(times []time.Duration, unit string) {
	slices.Sort(times)
	s.ReportMetric(times[len(times)/2].Seconds()*1000, unit)
	s.ReportMetric(0, "ns/op")
}

// BenchmarkAuthorize is the whole process, from its start to its exit, in turns with a program that only fetches the config.
func BenchmarkAuthorize(b *testing.B) {
	s, oneRequest := newStopwatch(b), filepath.Join(b.TempDir(), "onerequest")
	program, err := buildProgram("./testdata/onerequest")
	testkit.Must(b, err)
	testkit.Must(b, os.WriteFile(oneRequest, program,
		0o755)) // How a file was written changes how fast it is mapped, so both are written alike.
	var times, floors []time.Duration
	for b.Loop() {
		floor := exec.Command(oneRequest, s.hub.URL+"/repos/"+s.hub.Repo+"/contents/"+configPath, fakehub.WorkflowToken)
		floor.Env = []string{}
		floors = append(floors, s.time(floor))
		times = append(times, s.time(s.step("authorize")))
	}
	s.reportMedian(times, "ms")
	s.reportMedian(floors, "one-request-ms")
	b.ReportMetric(float64(times[len(times)/2])/float64(floors[len(floors)/2]), "ratio") // Both are sorted by now.
	b.ReportMetric(float64(len(s.hub.Requests())), "requests")
	b.ReportMetric(s.peakMB(s.step("authorize")), "peak-MB")
}

// peakMB stops the step at its last write, to a named pipe, and asks the kernel. A child's rusage would not do
// for so small a process: it starts out at its parent's size.
func (s stopwatch) peakMB(action *exec.Cmd) float64 {
	output, summary := s.job+"/output.pipe", s.job+"/summary.pipe"
	testkit.Must(s, errors.Join(syscall.Mkfifo(output, 0o600), syscall.Mkfifo(summary, 0o600)))
	action.Env = append(action.Env, "GITHUB_OUTPUT="+output, "GITHUB_STEP_SUMMARY="+summary)
	testkit.Must(s, action.Start())
	_, noOutput := os.ReadFile(output)
	status, noStatus := os.ReadFile(fmt.Sprintf("/proc/%d/status", action.Process.Pid))
	_, noSummary := os.ReadFile(summary)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, unread := fmt.Sscan(peak, &kilobytes)
	testkit.Must(s, errors.Join(noOutput, noStatus, noSummary, unread, action.Wait()))
	return kilobytes / 1024
}

// BenchmarkRunAgent is a whole /execute, with two workers, on a small repository.
func BenchmarkRunAgent(b *testing.B) {
	testkit.Root(b)
	s := newStopwatch(b)
	s.fill(200, 20)
	var times []time.Duration
	for b.Loop() {
		times = append(times, s.time(s.step("run-agent")))
	}
	s.reportMedian(times, "ms")
	b.ReportMetric(float64(len(s.hub.Requests())), "requests")
}

// BenchmarkLargeRepository sets a run against a shallow clone of 50,000 files with 5,000 commits.
func BenchmarkLargeRepository(b *testing.B) {
	testkit.Root(b)
	s := newStopwatch(b)
	s.fill(50_000, 5000)
	var clones, starts, runs []time.Duration
	for b.Loop() {
		// The clone goes where the workers' do.
		dir, err := os.MkdirTemp("/var/tmp", "autoducks-benchmark-")
		testkit.Must(s, err)
		clones = append(clones, s.time(s.git(dir, "clone", "--quiet", "--depth=1", s.hub.CloneURL(), ".")))
		b.Cleanup(func() { os.RemoveAll(dir) }) // Not now: ext4 makes files slowly just after many were deleted.

		action, began := s.step("run-agent"), time.Now()
		started := sync.OnceFunc(func() { starts = append(starts, time.Since(began)) })
		s.hub.Before(func(r fakehub.Request) {
			if strings.HasSuffix(r.Path, "AGENTS.md") { // It is read once the first worker's clone is there.
				started()
			}
		})
		runs = append(runs, s.time(action))
		s.hub.Before(nil)
	}
	s.reportMedian(clones, "clone-ms")
	s.reportMedian(starts, "to-first-worker-ms")
	s.reportMedian(runs, "whole-run-ms")
	b.ReportMetric(float64(strings.Count(fmt.Sprint(s.hub.Requests()), "git-upload-pack")), "upload-pack-requests")
}

func (s stopwatch) git(dir string, args ...string) *exec.Cmd {
	git := exec.Command("git", args...)
	git.Dir, git.Env = dir, []string{"PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
	return git
}

// fill gives the default branch that many files of about 1 KB, and then that many commits that each rewrite five.
func (s stopwatch) fill(files, commits int) {
	var stream strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	write := func(file int) {
		var content strings.Builder
		for line := range 25 {
			fmt.Fprintf(&content, "const value%d = %d // %x\n", line, random.Uint32(), random.Uint64())
		}
		fmt.Fprintf(&stream, "M 644 inline src/%d/%d/file%d.go\ndata %d\n%s\n", file/2500, file/25%100, file, content.Len(), &content)
	}
	for commit := range commits + 1 {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Olive <olive@example.com> %d +0000\ndata 6\nChange\n", 1_700_000_000+commit)
		for file := 0; commit == 0 && file < files; file++ {
			write(file)
		}
		for range 5 {
			write(random.IntN(files))
		}
	}
	dir := s.TempDir()
	s.time(s.git(dir, "init", "--quiet", "--bare"))
	load := s.git(dir, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	s.time(load)
	s.time(s.git(dir, "push", "--quiet", "--force", strings.Replace(s.hub.CloneURL(), "//", "//x:"+fakehub.WorkflowToken+"@", 1), "main"))
}

// withSetup makes a project write every tree that it can: the set-up's, the developer's, the checks' and the reviewer's.
const withSetup = `{"worker": {"toolchains": "auto"},
	"checks": {"setup": "mkdir -p deps; echo quack > deps/duck", "commands": [{"name": "tests", "run": "test -s deps/duck"}]}}`

// BenchmarkLargeRepositoryInImage is BenchmarkLargeRepository where users have it: each side runs in a container of its own.
// The engine's deletion of that container is timed apart, on both sides.
func BenchmarkLargeRepositoryInImage(b *testing.B) {
	engine, s := newEngine(b), newStopwatch(b)
	s.fill(50_000, 5000)
	for _, project := range []struct{ name, config string }{{"plain", "{}"}, {"with-set-up", withSetup}} {
		_, err := s.hub.Commit(s.hub.DefaultBranch, "Configure", fakehub.Put(configPath, project.config))
		testkit.Must(s, err)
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
	name := "autoducks-benchmark-" + strconv.FormatUint(rand.Uint64(), 36)
	rm := e.command(s.B, "rm", "--force", name)
	remove = sync.OnceValue(func() time.Duration { return s.time(&exec.Cmd{Path: rm.Path, Args: rm.Args, Env: rm.Env}) }) // With no context.
	s.Cleanup(func() { remove() })
	s.time(e.command(s.B, slices.Concat([]string{"run", "--name", name, "--network", "host"}, args)...))
	printed, err := e.command(s.B, "inspect", "--format", "{{json .State}}", name).Output()
	var state struct{ StartedAt, FinishedAt time.Time }
	testkit.Must(s, errors.Join(err, json.Unmarshal(printed, &state)))
	return state.FinishedAt.Sub(state.StartedAt), remove
}
