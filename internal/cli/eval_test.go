package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/cli"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestEvalRefusesBeforeItInstallsOrSpends(t *testing.T) {
	t.Parallel()
	const (
		start = `commit() { git add -A; git -c user.name=t -c user.email=t@example.com commit -qm "$1"; }
			git init -q; echo a > a.go; commit Start; `
		fixed = start + `echo b > a.go; echo t > a_test.go; commit Fix; `
		key   = "ANTHROPIC_API_KEY=the-key-of-nobody"
	)
	for name, c := range map[string]struct{ script, args, variable, says string }{
		"no budget":         {fixed, "", key, "give --budget"},
		"a budget of NaN":   {fixed, "--budget NaN", key, "give --budget"},
		"no key":            {fixed, "--budget 5", "A=b", "set ANTHROPIC_API_KEY"},
		"no key for Codex":  {fixed, "--budget 5 --model sonnet,gpt-6.2-sol", key, "no key for Codex"},
		"no such model":     {fixed, "--budget 5 --model llama", key, `--model is "llama"`},
		"one set-up twice":  {fixed, "--budget 5 --model opus,Opus", key, "nothing to compare"},
		"a broken config":   {fixed + "echo '{\"limit\": 1}' > b.json", "--budget 5 --config DIR/b.json", key, `did you mean "limits"`},
		"no checkout":       {"true", "--budget 5", key, "needs a git checkout"},
		"a shallow clone":   {fixed + "git rev-parse HEAD > .git/shallow", "--budget 5", key, "git fetch --unshallow"},
		"a partial clone":   {fixed + "git config remote.origin.partialclonefilter blob:none", "--budget 5", key, "without --filter"},
		"no test changes":   {start + "echo b > a.go; commit Fix", "--budget 5", key, "among 2 commits, none changes both source and tests"},
		"only a revert":     {start + "echo b > a.go; echo t > a_test.go; commit 'Revert it'", "--list", key, "there is no task"},
		"a workflow's edit": {start + "mkdir .github; echo b | tee a.go a_test.go > .github/a; commit Fix", "--list", key, "there is no task"},
		"no such commit":    {fixed, "--budget 5 --only 1234567", key, "no commit on this branch"},
		"no results":        {fixed, "--report", key, "has no result"},
		"a later format":    {fixed + "mkdir autoducks-eval; echo '{\"version\": 2}' > autoducks-eval/tasks.json", "--list", key, "later"},
		"a stranger's run":  {fixed, "--budget 5", "GITHUB_EVENT_NAME=issue_comment", "take issue_comment out"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			script := exec.Command("bash", "-ec", c.script)
			script.Dir = dir
			testkit.Must(t, script.Run())
			var out strings.Builder
			args := strings.Fields(strings.ReplaceAll(c.args, "DIR", dir))
			process := cli.Process{Args: args, Environ: []string{"INPUT_MODE=eval", c.variable}, Dir: dir, Stdout: &out, Stderr: &out}
			testkit.Equal(t, "the exit code", cli.Main(t.Context(), process), 1)
			testkit.Says(t, out.String(), c.says)
			testkit.NeverSays(t, out.String(), "Trying")
		})
	}
}
