//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/testbed"
)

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
				usage := floodedRun(b, flood.printer).SysUsage().(*syscall.Rusage)
				b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MB")
				b.ReportMetric(float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9, "cpu-s")
			}
		})
	}
}

// floodedRun runs /execute with a script in place of the agent CLI.
func floodedRun(b *testing.B, printer string) *os.ProcessState {
	testbed.Root(b)
	hub, err := fakehub.Start(fakehub.Options{Files: map[string]string{"README.md": "# Pond\n"}})
	if err != nil {
		b.Fatal(err)
	}
	defer hub.Close()
	hub.AddPerson(fakehub.Person{Login: maintainer, Role: fakehub.Maintain, Member: true})
	issue := hub.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Flood the pond"})
	_, command := project{hub: hub, issue: issue}.comment(maintainer, "/execute")

	job := b.TempDir()
	const result = `{"type":"result","structured_output":{"outcome":"done"}}`
	for name, content := range map[string]string{
		"worker": "#!/bin/bash\n" + printer + "\necho; echo '" + result + "'", "workflow/event.json": string(command.payload),
		"file_commands/output": "", "file_commands/summary": "",
	} {
		path := filepath.Join(job, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // The write reports a failure.
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	token := hub.AddToken(fakehub.Token{Permissions: map[string]string{"contents": "write", "issues": "write", "pull-requests": "write"}})
	action := exec.CommandContext(b.Context(), testbed.Binary(b))
	action.Env = append(runner{hub: hub}.environment(job, step{command, map[string]string{
		"mode": "run-agent", "github-token": token, "anthropic-api-key": modelKey, "anthropic-base-url": hub.URL, "agent-path": job + "/worker",
	}}), "PATH=/usr/bin:/bin")
	if log, err := action.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%.4000s", err, log)
	}
	return action.ProcessState
}
