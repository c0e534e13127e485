//go:build linux && !race

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/eval"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// BenchmarkEval sets one task against a plain /execute of it, plus the test commands that pick and judge the task. Both start with
// an empty cache. So all else is eval's own share: reading the history, the fake GitHub, the sweep, and the judges' sandboxes.
func BenchmarkEval(b *testing.B) {
	testkit.Root(b)
	env, dir := []string{"MAMBA_CHANNEL_ALIAS=file://" + testkit.GoChannel(b), "PATH=" + os.Getenv("PATH")}, b.TempDir()
	printed := func(script string) string {
		bash := exec.Command("bash", "-ec", script, "bash", *ownProject)
		bash.Dir = dir
		output, err := bash.Output()
		testkit.Must(b, err)
		return string(output)
	}
	if *ownProject == "" {
		printed(twoCommits)
	} else {
		printed(`git clone -q --no-local "$1" .`)
	}
	s := newStopwatch(b)
	apply := "git apply <<'END_OF_CHANGE'\n" + printed("git diff HEAD^ HEAD") + "END_OF_CHANGE\n"
	worker := strings.Replace(instantWorker, "echo quack 2>/dev/null > greeting.txt\n", apply, 1)
	testkit.Must(b, os.WriteFile(s.job+"/worker", []byte(worker), 0o644))

	var executes, judgings, evals []time.Duration
	var ratios []float64
	for b.Loop() {
		history := &fakehub.Borrowed{GitDir: dir + "/.git", Commit: strings.TrimSpace(printed("git rev-parse HEAD^"))}
		s.hub = testkit.GitHub(b, fakehub.Options{Borrowed: history})
		s.hub.AddPerson(fakehub.Person{Login: maintainer, Role: fakehub.Maintain, Member: true})
		action := s.step("run-agent")
		action.Env = append(action.Env, env...)
		execute := s.time(action)

		testkit.Must(b, os.RemoveAll(filepath.Join(dir, eval.Folder)))
		command := exec.Command(s.binary, "eval", "--budget", "5", "--tasks", "1")
		command.Dir, command.Env = dir, slices.Concat(env, []string{"ANTHROPIC_API_KEY=" + modelKey, "INPUT_AGENT-PATH=" + s.job + "/worker"})
		whole := s.time(command)
		testkit.Says(b, printed("cat autoducks-eval/*/*/result.json"), `"solved": true`)
		var judging time.Duration
		logs := printed("cat autoducks-eval/commits/* autoducks-eval/*/*/tests.log")
		for _, run := range regexp.MustCompile(`(?m)^The check .*, in ([\d.]+) s$`).FindAllStringSubmatch(logs, -1) {
			seconds, _ := strconv.ParseFloat(run[1], 64)
			judging += time.Duration(seconds * float64(time.Second))
		}
		executes, judgings, evals = append(executes, execute), append(judgings, judging), append(evals, whole)
		ratios = append(ratios, whole.Seconds()/(execute+judging).Seconds())
	}
	s.reportMedian(executes, "execute-ms")
	s.reportMedian(judgings, "judging-ms")
	s.reportMedian(evals, "eval-ms")
	b.ReportMetric(slices.Sorted(slices.Values(ratios))[len(ratios)/2], "ratio")
}
