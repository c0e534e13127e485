//go:build linux && !race

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/sandbox"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const memoryCapMB = 512

func TestInputFarPastALimit(t *testing.T) {
	slow(t)
	for _, test := range []struct {
		name    string
		prepare func(*load)
		exit    int
		says    string
	}{
		{"an event of 1 GiB", func(l *load) { l.eventBytes = 1 << 30 }, 1, "over the limit of 25 MiB"},
		{
			"a config of 20 MiB", func(l *load) { testkit.Must(l, l.hub.SetFile(config.Path, strings.Repeat("[", 20<<20))) },
			77, "over the limit of 128 KiB",
		},
		{"a CODEOWNERS of 20 MiB", func(l *load) {
			l.actor = stranger
			testkit.Must(l, l.hub.SetFile(config.Path, `{"security": {"codeowners": true}}`))
			testkit.Must(l, l.hub.SetFile("CODEOWNERS", strings.Repeat("* @"+stranger+"\n", 2<<20)))
		}, 1, "3 MB or more, so GitHub ignores it"},
		{"11,000 comments", func(l *load) { l.thread(11_000, 10) }, 1, "more than 10000 entries"},
		{"a thread of 75 MB", func(l *load) { l.thread(1200, 63_000) }, 1, "over the limit of 64 MB"},
		{"a thread of 20 MB", func(l *load) { l.thread(400, 50_000) }, 0, "Earlier comments are left out"},
		{"a diff of 40 MB", func(l *load) { l.diff(40, 1000) }, 0, "that file is cut short"},
		{"a patch of 64 MB", func(l *load) { l.change(64, 1000) }, 1, "none of the change could be published"},
		{"4,000 files changed", func(l *load) { l.change(4000, 0) }, 1, "none of the change could be published"},
		{"1 GiB of output on one line", func(l *load) { l.script = `head -c 1G /dev/zero; echo; say still heard` }, 0, "developer: still heard"},
	} {
		t.Run(test.name, func(t *testing.T) {
			l := newLoad(t)
			test.prepare(l)
			got := l.run()
			if got.exit != test.exit || !strings.Contains(got.log, test.says) {
				t.Errorf("exit code %d, want %d and %q:\n%.4000s", got.exit, test.exit, test.says, got.log)
			}
			if got.exit != 0 && len(l.hub.Pulls()) > 0 {
				t.Error("a refusal left a pull request")
			}
			if t.Logf("peak: %.0f MB", got.peakMB); got.peakMB >= memoryCapMB {
				t.Errorf("the peak is over %d MB", memoryCapMB)
			}
		})
	}
}

// BenchmarkTenfold runs a whole command at a usual size and at ten times that.
func BenchmarkTenfold(b *testing.B) {
	for _, input := range []struct {
		unit    string
		usual   int
		prepare func(*load, int)
	}{
		{"comments", 200, func(l *load, n int) { l.thread(n, 1000) }},
		{"KB of diff", 500, func(l *load, n int) { l.diff(10, n/10) }},
		{"files changed", 250, func(l *load, n int) { l.change(n, 1) }},
	} {
		for _, size := range []int{input.usual, 10 * input.usual} {
			b.Run(fmt.Sprint(size, " ", input.unit), func(b *testing.B) {
				for b.Loop() {
					l := newLoad(b)
					input.prepare(l, size)
					l.report(b)
					b.ReportMetric(0, "ns/op") // It would be mostly the fake's.
				}
			})
		}
	}
}

// BenchmarkPeakMemory has a worker print 1 GB. The peak is that of the largest process, and the CPU time that of them all.
func BenchmarkPeakMemory(b *testing.B) {
	const said = `{"type":"assistant","message":{"content":[{"type":"text","text":"'$(printf %0900d 0)'"}]}}`
	for _, flood := range []struct{ name, printer string }{
		{"lines", `yes "$(printf %079d 0)" | head -c 1G`},
		{"no line end", `head -c 1G /dev/zero`},
		{"standard error", `head -c 1G /dev/zero >&2`},
		{"events", `yes '` + said + `' | head -c 1G`},
		{"long events", `{ printf '{"type":"assistant","message":{"content":['; yes '{},' | head -n 1300000 | tr -d '\n'; echo '{}]}}'; } > ~/line
			for i in $(seq 276); do cat ~/line; done`},
	} {
		b.Run(flood.name, func(b *testing.B) {
			for b.Loop() {
				l := newLoad(b)
				l.script = flood.printer + "\necho"
				l.report(b)
			}
		})
	}
}

func (l *load) report(b *testing.B) {
	got := l.run()
	if got.exit != 0 {
		b.Fatalf("exit code %d:\n%.4000s", got.exit, got.log)
	}
	b.ReportMetric(got.peakMB, "peak-MB")
	b.ReportMetric(got.cpuSeconds, "cpu-s")
}

// A load is one command, with a script in place of the agent CLI.
type load struct {
	testing.TB
	project
	actor, command, script string
	eventBytes             int64
	disk                   string // the options of a tmpfs that the step gets for its sandboxes, if any
}

func newLoad(t testing.TB) *load {
	testkit.Root(t)
	return &load{TB: t, project: newRepository(t, nil), actor: maintainer, command: "/execute"}
}

func (l *load) thread(comments, bytesEach int) {
	text := strings.Repeat("quack ", bytesEach/6)
	for range comments {
		l.hub.Comment(l.issue, maintainer, text)
	}
}

// diff asks for a review of a pull request that adds the files.
func (l *load) diff(files, kilobytesEach int) {
	content := strings.Repeat(strings.Repeat("x", 999)+"\n", kilobytesEach)
	var changes []fakehub.Change
	for i := range files {
		changes = append(changes, fakehub.Put(fmt.Sprint("file", i), content))
	}
	pull, err := l.hub.OpenPull(fakehub.Pull{Author: maintainer}, changes...)
	testkit.Must(l, err)
	l.issue, l.command = pull, "/review"
}

// change has the worker add the files.
func (l *load) change(files, kilobytesEach int) {
	l.script = fmt.Sprintf(`text=$(yes "$(printf %%0999d 0)" | head -n %d)
		[ -w . ] && for i in {1..%d}; do echo "$text" > "file$i"; done`, kilobytesEach, files)
}

// The worker says where its prompt admits to a cut, which reaches the log.
const loadWorker = `#!/bin/bash
say() { echo '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$*"'"}]}}'; }
say $(grep -o -e 'Earlier comments are left out' -e 'that file is cut short')
%s
echo '{"type":"result","structured_output":{"outcome":"done","title":"Fill","summary":"Done.","findings":[]}}'`

type measured struct {
	exit               int
	log                string
	peakMB, cpuSeconds float64
}

func (l *load) run() measured {
	_, command := l.comment(l.actor, l.command)
	job := newJob(l, command)
	testkit.Must(l, os.WriteFile(job+"/worker", fmt.Appendf(nil, loadWorker, l.script), 0o644))
	testkit.Must(l, os.Truncate(job+"/workflow/event.json", max(l.eventBytes, int64(len(command.payload)))))

	self, err := os.Executable()
	testkit.Must(l, err)
	action := exec.CommandContext(l.Context(), self, meterFlag, testkit.Binary(l), job+"/usage")
	if l.disk != "" {
		mount := `mount -t tmpfs -o mode=1777,"$0" disk ` + sandbox.SharedTemp + ` && exec "$@"`
		action = exec.CommandContext(l.Context(), "unshare", append([]string{"--mount", "bash", "-c", mount, l.disk}, action.Args...)...)
	}
	action.Env = append(runner{hub: l.hub}.environment(job, step{command, map[string]string{
		"mode": "run-agent", "github-token": fakehub.WorkflowToken, "anthropic-api-key": modelKey,
		"anthropic-base-url": l.hub.URL, "agent-path": job + "/worker",
	}}), "PATH=/usr/bin:/bin")
	log, _ := action.CombinedOutput()
	usage, _ := os.ReadFile(job + "/usage")
	got := measured{log: string(log)}
	if _, err := fmt.Sscan(string(usage), &got.exit, &got.peakMB, &got.cpuSeconds); err != nil {
		l.Fatalf("the step was not measured: %v\n%s", err, log)
	}
	return got
}

const meterFlag = "-meter"

// A child's peak memory starts out at its parent's, and this process holds the huge inputs.
// So a fresh copy of it starts the step, and writes down the rusage: that of the largest process below it.
func init() {
	if len(os.Args) != 4 || os.Args[1] != meterFlag {
		return
	}
	action := exec.Command(os.Args[2])
	action.Stdout, action.Stderr = os.Stdout, os.Stderr
	err := action.Run()
	if ended := action.ProcessState; ended != nil {
		peakMB := float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		err = os.WriteFile(os.Args[3], fmt.Appendln(nil, ended.ExitCode(), peakMB, (ended.UserTime()+ended.SystemTime()).Seconds()), 0o600)
	}
	if err != nil {
		fmt.Println(err)
	}
	syscall.Exit(0) // Under the race detector, os.Exit first sleeps for a second.
}
