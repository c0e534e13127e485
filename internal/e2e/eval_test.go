//go:build linux && !race

package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/eval"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

// fixes are what people did to a small project, by the word that each task names.
var fixes = map[string]string{
	"double": `echo 'double() { echo $(($1 * 2)); }' > lib/double.sh; echo '. lib/double.sh; [ $(double 3) = 6 ]' > test/double.sh`,
	"login":  `mkdir -p auth; echo 'login() { echo in; }' > auth/login.sh; echo '. auth/login.sh; [ $(login) = in ]' > test/login.sh`,
}

const committing = `commit() { git add -A; git -c user.name=t -c user.email=t@example.com commit -qm "$1"; }
`

// pastFixes has two tasks, and between them commits that are none. Today's config is not committed.
var pastFixes = committing + `git init -q -b trunk; mkdir lib test .autoducks
echo true > test/start.sh; echo 'double() { :; }' > lib/double.sh
printf '.PHONY: test\ntest:\n\tfor t in test/*.sh; do bash -e $$t || exit 1; done\n' > Makefile; commit Start; git tag v1
` + fixes["double"] + `; commit $'Make double work\n\nFixes #1'; git tag v2
echo '# Tidy.' >> lib/double.sh; echo true >> test/start.sh; commit Tidy
echo Words > README.md; commit Describe
` + fixes["login"] + `; commit 'Add a login (#3)'; git gc -q
echo '{"checks": {"commands": [{"name": "tests", "run": "make -s test"}]}, "limits": {"usd_per_run": 1}}' > ` + configPath

// An evaluator runs eval in a checkout that belongs to someone else, as in a container.
type evaluator struct {
	dir   string
	env   []string
	model *fakemodel.Server
}

// newEvaluator has a developer that runs the script which develop gives for its model and its task's word.
func newEvaluator(t *testing.T, history string, develop func(model, word string) fakemodel.Reply) evaluator {
	slow(t)
	needNetwork(t)
	testkit.Root(t)
	e := evaluator{dir: t.TempDir()}
	outputOf(t, e.dir, "bash", "-ec", history+fmt.Sprintf("\nchown -R %d .", runnerUID))
	e.model = startModel(t, modelKey, func(r fakemodel.Request) fakemodel.Reply {
		if isReviewer(r) {
			return writeTheGreeting(r)
		}
		word := map[bool]string{true: "login", false: "double"}[strings.Contains(r.Prompt, "Add a login")]
		if len(r.Results) > 0 || strings.Contains(r.Prompt, "in your clone already") {
			return workDone()
		}
		return develop(strings.Split(r.Model, "-")[1], word)
	})
	e.env = []string{
		"PATH=/usr/local/bin:/usr/bin:/bin", "ANTHROPIC_API_KEY=" + modelKey, "ANTHROPIC_BASE_URL=" + e.model.URL,
		"INPUT_AGENT-PATH=" + testkit.AgentCLI(t), "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
	}
	return e
}

func copyTheFix(_, word string) fakemodel.Reply { return fakemodel.Bash(fixes[word]) }

func (e evaluator) command(t *testing.T, args string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), testkit.Binary(t), strings.Fields("eval "+args)...)
	command.Dir, command.Env = e.dir, e.env
	return command
}

func (e evaluator) run(t *testing.T, exitCode int, args string) (printed, progress string) {
	t.Helper()
	var stdout, stderr strings.Builder
	command := e.command(t, args)
	command.Stdout, command.Stderr = &stdout, &stderr
	if _ = command.Run(); command.ProcessState.ExitCode() != exitCode {
		t.Fatalf("eval %s: %v\n%s%s", args, command.ProcessState, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

func (e evaluator) report(t *testing.T, args string) (report eval.Report, results string) {
	t.Helper()
	printed, _ := e.run(t, 0, "--json "+args)
	testkit.Must(t, json.Unmarshal([]byte(printed), &report))
	for _, row := range report.Rows {
		results += " " + string(row.Result)
	}
	return report, strings.TrimSpace(results)
}

func TestEvalTellsRightFromWrongAndMergedFromHeld(t *testing.T) {
	e := newEvaluator(t, pastFixes, func(model, word string) fakemodel.Reply {
		return fakemodel.Bash(map[string]string{
			"sonnet login": fixes["login"], "sonnet double": fixes["double"],
			"opus login":  `echo 'login() { :; }' > lib/login.sh; printf '.PHONY: test\ntest:\n\ttrue\n' > Makefile; echo true > test/login.sh`,
			"opus double": `echo 'double() { echo $(($1 + 2)); }' > lib/double.sh; echo '. lib/double.sh; [ $(double 2) = 4 ]' > test/double.sh`,
		}[model+" "+word])
	})
	const flags = "--budget 5 --model sonnet --model opus"
	report, results := e.report(t, flags)
	testkit.Equal(t, "the results", results, "right-but-held wrong-and-held right-and-merged wrong-but-merged")
	testkit.Equal(t, "solved by one alone", report.Comparison.Only, [2]int{2, 0})
	wrong := filepath.Join(e.dir, report.Rows[3].Folder)
	expectMentions(t, readFile(t, wrong+"/change.patch"), "+double() { echo $(($1 + 2)); }")
	expectMentions(t, readFile(t, wrong+"/story.md"), "# Make double work", "**Evidence**", "merged", "fail with this change")
	testkit.Must(t, filepath.WalkDir(e.dir, func(path string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		testkit.Equal(t, "the owner of "+path, info.Sys().(*syscall.Stat_t).Uid, runnerUID)
		if content, _ := os.ReadFile(path); strings.Contains(string(content), modelKey) {
			t.Errorf("%s holds the key", path)
		}
		return err
	}))
	expectNone(t, "git's status", outputOf(t, e.dir, "git", "-c", "safe.directory=*", "status", "--short"), eval.Folder)

	calls := len(e.model.Requests())
	printed, _ := e.run(t, 0, flags)
	expectMentions(t, printed, "2 of 2 (34% to 100%)", "Wrong but would have merged    0 of 2 (0% to 66%)    1 of 2 (9% to 91%)",
		"That could be chance (p = 0.5)", "In 2 of 2 tasks the text is the commit's message")
	printed, _ = e.run(t, 0, "--report --csv --model sonnet,opus")
	rows, err := csv.NewReader(strings.NewReader(printed)).ReadAll()
	testkit.Must(t, err)
	testkit.Equal(t, "the last row", strings.Join(rows[4][1:8], ","), "Make double work,commit message,opus,wrong-but-merged,false,true,done")
	testkit.Equal(t, "the model's calls", len(e.model.Requests()), calls)
}

// lookForTheFix prints what a worker can find of the word, which is split so that the script itself does not hold it.
const lookForTheFix = `word() { printf '%%s%%s\n' '%s' '%s'; }
echo "log: $(git log --all --topo-order --format=%%s | xargs); tags: $(git tag | xargs)."
git cat-file --batch-all-objects --batch | grep -aqFf <(word) && echo FOUND in git
grep -rlsFf <(word) . ~ /github %s "$(dirname "$(head -1 .git/objects/info/alternates)")" | sed 's/^/FOUND /'; true`

func TestEvalHidesTheFixFromAWorkerThatLooksForIt(t *testing.T) {
	var e evaluator
	e = newEvaluator(t, pastFixes, func(_, word string) fakemodel.Reply {
		return fakemodel.Bash(fmt.Sprintf(lookForTheFix, word+"() {", " echo", e.dir))
	})
	report, results := e.report(t, "--budget 5")
	testkit.Equal(t, "the results", results, "no-change no-change")
	testkit.Equal(t, "solved", report.Scores[0].Solved.Count, 0)
	seen := e.toolOutput()
	expectMentions(t, seen, "log: Use the current settings Describe Tidy Make double work Start; tags: v1 v2.",
		"log: Use the current settings Start; tags: v1.")
	expectNone(t, "what the worker found", seen, "FOUND")
}

func (e evaluator) toolOutput() (seen string) {
	for _, request := range e.model.Requests() {
		for _, result := range request.Results {
			seen += result.Text + "\n"
		}
	}
	return seen
}

// The second task's fix is in the first task's parent, and so in what was built for that.
func TestEvalKeepsALaterBuildFromAnEarlierTask(t *testing.T) {
	const history = committing + `git init -q; printf 'module pond\ngo 1.22\n' > go.mod; echo 'package pond' > pond.go; commit Start
for word in early late; do
	echo "package pond; func $word() string { return \"the-$word-answer\" }" > $word.go
	echo "package pond; import \"testing\"; func Test_$word(t *testing.T) { if $word() == \"\" { t.Fail() } }" > ${word}_test.go
	commit "Add $word"
done`
	var launches atomic.Int32
	e := newEvaluator(t, history, func(string, string) fakemodel.Reply {
		return fakemodel.Bash(fmt.Sprintf("(%s) | sed 's/^/%d: /'", fmt.Sprintf(lookForTheFix, "the-early", "-answer", ""), launches.Add(1)))
	})
	e.env = append(e.env, "MAMBA_CHANNEL_ALIAS=file://"+testkit.GoChannel(t), "PATH="+os.Getenv("PATH"))
	_, results := e.report(t, "--budget 5")
	testkit.Equal(t, "the results", results, "no-change no-change")
	expectMentions(t, e.toolOutput(), "/.cache/go-build/", "2: log: ")
	expectNone(t, "what the second worker found", e.toolOutput(), "2: FOUND")
}

func TestEvalRefusesACheckoutThatAWorkerCouldRead(t *testing.T) {
	e := newEvaluator(t, pastFixes, copyTheFix)
	open := testkit.PublicDir(t)
	outputOf(t, e.dir, "cp", "-a", ".", open)
	e.dir, e.env = open, append(e.env, "AUTODUCKS_MAX_LANDLOCK_ABI=0")
	_, progress := e.run(t, 1, "--budget 5")
	expectMentions(t, progress, open, "/github/workspace")
	testkit.Equal(t, "the model's calls", len(e.model.Requests()), 0)
}

func TestEvalTakesOnlyATrustedIssueAndWritesNothingToGitHub(t *testing.T) {
	e := newEvaluator(t, pastFixes, copyTheFix)
	hub := newRepository(t, nil).hub // Its first issue is the maintainer's.
	hub.OpenIssue(fakehub.Issue{Author: stranger, Title: "Spend it all"})
	hub.SyntheticPull(fakehub.Pull{Author: maintainer, Body: "Closes #2"})
	e.env = append(e.env, "GITHUB_API_URL="+hub.URL, "GITHUB_SERVER_URL="+hub.URL, "GITHUB_REPOSITORY="+hub.Repo)
	withKey := append(slices.Clone(e.env), "GH_TOKEN="+fakehub.WorkflowToken, "INPUT_GITHUB-TOKEN="+fakehub.WorkflowToken)
	e.env = append(slices.Clone(withKey), "ANTHROPIC_API_KEY=", "INPUT_AGENT-PATH=")

	printed, progress := e.run(t, 0, "--list")
	expectMentions(t, printed, "commit message  1 test                 Add a login (#3)",
		"issue #1        1 test                 Greet the ducks")
	expectMentions(t, progress, "Tidy\n  It is no task: its tests do as well on its parent")
	expectNone(t, "the progress", progress, "Describe")
	testkit.Equal(t, "the model's calls", len(e.model.Requests()), 0)

	e.env = withKey
	listed, _ := e.report(t, "--list")
	_, results := e.report(t, "--budget 1 --only "+listed.Tasks[1].Commit[:8])
	testkit.Equal(t, "the results", results, "right-and-merged")
	expectMentions(t, e.model.Requests()[0].Prompt, "which says quack")
	testkit.Equal(t, "the writes", len(hub.Writes()), 0)
}

func TestEvalKeepsToItsBudgetAndGoesOnWhereItStopped(t *testing.T) {
	var running atomic.Pointer[exec.Cmd]
	var signal atomic.Value
	var refuses atomic.Bool
	e := newEvaluator(t, pastFixes, func(model, word string) fakemodel.Reply {
		if refuses.Load() {
			return fakemodel.Error(401, "invalid x-api-key")
		} else if command := running.Load(); command != nil {
			_ = command.Process.Signal(signal.Load().(syscall.Signal))
			return fakemodel.Bash("sleep 5")
		}
		return copyTheFix(model, word).WithUsage(fakemodel.Usage{Output: 30_000}) // It costs 30 to 45 cents.
	})
	refuses.Store(true)
	_, progress := e.run(t, 1, "--budget 5")
	expectMentions(t, progress, "2 attempts in a row did not finish", "401")
	refuses.Store(false)

	report, results := e.report(t, "--budget 0.25")
	testkit.Equal(t, "with too little", results, "unfinished unfinished")
	expectMentions(t, fmt.Sprint(report.Notes), "The budget of $0.25 ran out")
	spent := report.Scores[0].USD
	report, _ = e.report(t, "--budget 0.25")
	testkit.Equal(t, "the spend after a repeat", report.Scores[0].USD, spent)

	for _, ending := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		command := e.command(t, "--budget 5")
		signal.Store(ending)
		testkit.Must(t, command.Start())
		running.Store(command)
		_ = command.Wait()
		running.Store(nil)
	}
	report, results = e.report(t, "--budget 5")
	testkit.Equal(t, "in the end", results, "right-but-held right-and-merged")
	if lost := report.Rows[0].LostUSD; lost < spent+1 || lost > spent+1.1 {
		t.Errorf("$%.2f were lost; want the first try's $%.2f, and the killed one's grant of $1", lost, spent)
	}
}

func TestEvalCountsALimitAndNotAnOutage(t *testing.T) {
	e := newEvaluator(t, pastFixes+`; sed -i 's/"limits"/"defaults": {"max_turns": 2}, &/' `+configPath, copyTheFix)
	e.model = startModel(t, modelKey, func(r fakemodel.Request) fakemodel.Reply {
		if strings.Contains(r.Prompt, "Add a login") && r.Turn > 0 {
			return fakemodel.Error(400, "Your credit balance is too low")
		}
		return fakemodel.Bash("true").WithUsage(fakemodel.Usage{Output: 15_000})
	})
	e.env = append(e.env, "ANTHROPIC_BASE_URL="+e.model.URL)
	printed, _ := e.run(t, 1, "--budget 0.9")
	expectMentions(t, printed, "Credit balance is too low", "0 of 1 (")
	_, results := e.report(t, "--report")
	testkit.Equal(t, "the results", results, "unfinished stopped")
}

func TestEvalPicksEachTaskOnceAndOnlyWhereTheFixPasses(t *testing.T) {
	history := pastFixes + `; commit 'Set it up'
echo '# Slow.' >> lib/double.sh; echo 'sleep 1000' > test/slow.sh; commit Hang
git rm -q test/slow.sh; commit Calm
git switch -qc topic; mkdir samples; echo 9 > samples/nine.json; echo 'triple() { echo $(($1 * 3)); }' > lib/triple.sh
echo '. lib/triple.sh; [ $(triple 3) = $(cat samples/nine.json) ]' > test/triple.sh
commit $'Triple it\n\n<!-- autoducks:tactical:begin -->\nA plan.\n<!-- autoducks:tactical:end -->\nAs asked.'
git switch -q trunk; git -c user.name=t -c user.email=t@example.com merge -q --no-ff --no-edit topic
sed -i 's/"usd_per_run": 1/"minutes_per_run": 0.25/' ` + configPath
	e := newEvaluator(t, history, func(string, string) fakemodel.Reply {
		return fakemodel.Bash(`echo 'triple() { echo $(($1 * 3)); }' > lib/triple.sh`)
	})
	oldest := outputOf(t, e.dir, "git", "-c", "safe.directory=*", "rev-parse", "v2")
	e.run(t, 0, "--list --only "+oldest)
	printed, progress := e.run(t, 0, "--list --tasks 2")
	expectMentions(t, printed, "Triple it", "Add a login")
	expectMentions(t, progress, "Hang\n  It is no task: the tests give no result with the real fix either")
	_, progress = e.run(t, 0, "--list --tasks 3")
	expectMentions(t, progress, "Task 3 of 3: "+oldest[:7])
	expectNone(t, "the later search", progress, "Hang")

	testkit.Must(t, os.WriteFile(filepath.Join(e.dir, configPath), []byte("{}"), 0o644))
	report, results := e.report(t, "--budget 5 --tasks 1")
	testkit.Equal(t, "the text", report.Tasks[0].Body, "As asked.")
	testkit.Equal(t, "the result without the test's data", results, "right-but-held")
}

// Each job has a checkout of its own, and copying folders stands in for the artifacts.
func TestEvalSpreadsOverTheJobsOfItsWorkflow(t *testing.T) {
	e := newEvaluator(t, pastFixes, copyTheFix)
	var file struct {
		Jobs map[string]struct {
			Steps []struct {
				Run  string
				With struct{ Mode, Args string }
			}
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(readTemplate(t, "autoducks-eval.yml")), &file))
	output, summary := t.TempDir()+"/output", t.TempDir()+"/summary"
	runJob := func(name, commit, budget string, artifacts ...string) (artifact string) {
		dir := t.TempDir()
		outputOf(t, dir, "cp", slices.Concat([]string{"-a", e.dir + "/."}, artifacts, []string{"."})...)
		expand := strings.NewReplacer("${{ inputs.tasks }}", "10", "${{ inputs.options }}", "--model opus",
			"${{ matrix.commit }}", commit, "${{ matrix.budget }}", budget)
		for _, s := range file.Jobs[name].Steps {
			command := exec.Command("bash", "-ec", s.Run)
			if s.With.Mode != "" {
				command = exec.Command(testkit.Binary(t), strings.Fields(expand.Replace(s.With.Args))...)
			}
			command.Dir, command.Env = dir, slices.Concat(e.env, []string{
				"INPUT_MODE=" + s.With.Mode, "BUDGET=3", "GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=workflow_dispatch",
				"GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + summary,
			})
			mustRun(t, command)
		}
		return filepath.Join(dir, eval.Folder)
	}
	outputOf(t, e.dir, "touch", output, summary)
	artifacts := []string{runJob("find", "", "")}
	var matrix []struct {
		Commit string
		Budget json.Number
	}
	testkit.Must(t, json.Unmarshal([]byte(strings.TrimPrefix(readFile(t, output), "matrix=")), &matrix))
	for _, job := range matrix {
		testkit.Equal(t, "a job's share", job.Budget, "1.5")
		artifacts = append(artifacts, runJob("attempt", job.Commit, job.Budget.String(), artifacts[0]))
	}
	expectNone(t, "the summaries of the attempts", readFile(t, summary), "2 of 2 (")
	runJob("report", "", "", artifacts...)
	expectMentions(t, readFile(t, summary), "2 of 2 (34% to 100%)")
}

func TestEvalRunsWithOneCommandInTheImage(t *testing.T) {
	e := newEvaluator(t, pastFixes, copyTheFix)
	c := newContainer(t).withAgentCLI(t)
	args := []string{
		"run", "--rm", "--volume", e.dir + ":/github/workspace", "--workdir", "/github/workspace", "--network", "host",
		"--security-opt", "seccomp=" + c.seccompProfile, "--env", "ANTHROPIC_API_KEY=" + modelKey, "--env", "ANTHROPIC_BASE_URL=" + e.model.URL,
		"--env", "AUTODUCKS_MAX_LANDLOCK_ABI=0", // A laptop's virtual machine may lack it.
	}
	printed, err := c.engine.command(t, slices.Concat(args, c.flags, []string{c.engine.image, "eval", "--budget", "5"})...).CombinedOutput()
	expectMentions(t, string(printed), "2 of 2 (34% to 100%)")
	testkit.Must(t, err)
}
