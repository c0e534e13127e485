//go:build linux && !race

package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
)

var ownProject = flag.String("project", "", "a Go checkout with no dependencies, whose last commit is the change to time")

// twoCommits makes ten packages, and then a fix with its test in one that four others import.
const twoCommits = `git init -q; printf 'module pond\ngo 1.22\n' > go.mod; mkdir part0; echo 'package part0' > part0/part.go
for i in {1..10}; do
	mkdir part$i
	echo "package part$i; import _ \"pond/part$((i / 2))\"; func Sum(n int) int { return n + 1 }" > part$i/part.go
	echo "package part$i; import \"testing\"; func TestSum(t *testing.T) { for i := range 200000000 { if Sum(i) < i { t.Fail() } } }" \
		> part$i/part_test.go
done
commit() { git add -A; git -c user.name=t -c user.email=t@example.com commit -qm Change; }
commit; sed -i 's/n + 1/n + 2/' part2/part.go
echo 'func TestTwo(t *testing.T) { if Sum(0) != 2 { t.Fail() } }' >> part2/part_test.go; commit`

// BenchmarkEvidence sets the first two runs against the checks' run in the same command, which also starts from the base's build.
// Their time goes from the push to the end of the second, so it has the pull request, the trees and the sandbox in it.
func BenchmarkEvidence(b *testing.B) {
	channel, dir := testkit.GoChannel(b), *ownProject
	printed := func(script string, args ...string) string {
		bash := exec.Command("bash", append([]string{"-ec", script, "bash"}, args...)...)
		bash.Dir = dir
		output, err := bash.Output()
		testkit.Must(b, err)
		return string(output)
	}
	if dir == "" {
		dir = b.TempDir()
		printed(twoCommits)
	}
	files := map[string]string{}
	for path := range strings.Lines(printed("git ls-tree -r --name-only HEAD^ | grep -v ^.github/")) {
		files[strings.TrimSpace(path)] = printed(`git show "HEAD^:$1"`, strings.TrimSpace(path))
	}
	s := newStopwatch(b)
	s.hub = newRepository(b, files).hub
	apply := "git apply <<'END_OF_CHANGE'\n" + printed("git diff HEAD^ HEAD") + "END_OF_CHANGE\n"
	testkit.Must(b, os.WriteFile(s.job+"/worker",
		[]byte(strings.Replace(instantWorker, "echo quack 2>/dev/null > greeting.txt\n", apply, 1)), 0o644))

	seconds := map[string][]float64{}
	for b.Loop() {
		action := s.step("run-agent")
		action.Env = append(action.Env, "MAMBA_CHANNEL_ALIAS=file://"+channel, "PATH="+os.Getenv("PATH"))
		checks, ended := s.timeRuns(action)
		testkit.Says(b, s.hub.Pulls()[0].Body, "✅ The old tests", "✅ Failed before")
		for unit, value := range map[string]float64{
			"checks-s": checks, "two-runs-s": ended[1], "all-runs-s": ended[len(ended)-1], "two-runs/checks": ended[1] / checks,
		} {
			seconds[unit] = append(seconds[unit], value)
		}
	}
	for unit, values := range seconds {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
	b.ReportMetric(0, "ns/op")
}

// timeRuns gives the seconds that the checks took, and those from the push to the end of each later run.
func (s stopwatch) timeRuns(action *exec.Cmd) (checks float64, ended []float64) {
	log, err := action.StdoutPipe()
	testkit.Must(s, err)
	testkit.Must(s, action.Start())
	var pushed time.Time
	for lines := bufio.NewScanner(log); lines.Scan(); {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "Pushed "):
			pushed = time.Now()
		case strings.HasPrefix(line, "The check ") && pushed.IsZero():
			_, _ = fmt.Sscanf(line, `The check "go test" passed: true, in %f s`, &checks)
		case strings.HasPrefix(line, "The check "):
			ended = append(ended, time.Since(pushed).Seconds())
		}
	}
	testkit.Must(s, action.Wait())
	return checks, ended
}
