package setup_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func scheduledJobs(t *testing.T, root *os.Root, flags string) int {
	t.Helper()
	result, err := setup.Run(root, options(flags))
	testkit.Must(t, err)
	return result.ScheduledJobs()
}

func TestAnIdleMonth(t *testing.T) {
	for flags, want := range map[string]int{
		"--app": 60, "--app --merge": 120, "--app --cache": 90, "--app --merge --cache --matrix": 120,
		"": 360, "--merge": 720, "--cache": 390, "--merge --cache --per-verb": 630,
	} {
		testkit.Equal(t, "jobs with "+flags, scheduledJobs(t, after(t), flags), want)
	}
	root := after(t, "--app --merge")
	write(t, root, config.Path, `{"discord": {"channelId": "1", "replyAuthors": ["2"]}}`)
	testkit.Equal(t, "jobs with Discord, before the workflow follows", scheduledJobs(t, root, ""), 120)
	testkit.Equal(t, "jobs with Discord", scheduledJobs(t, root, "--force"), 780)
}

func TestOnlyAnEditedScheduleIsKept(t *testing.T) {
	const line = `(?m)^  schedule:.*\n`
	for name, c := range map[string]struct {
		pattern, replacement string
		jobs                 int // of the sweep, once it has an App
	}{
		"as init wrote it":      {"name: Autoducks merge", "name: Merge", 60},
		"as c0ea200 wrote it":   {line, "  schedule:\n    - cron: \"7,22,37,52 * * * *\" # off the hour\n", 60},
		"set back to that":      {`37 \*/2`, "7,22,37,52 *", 2880},
		"two entries of theirs": {line, "  schedule:\n    - cron: 0 * * * *\n    - cron: '30 0 * * *'\n", 750},
		"deleted":               {line, "", 0},
	} {
		root := after(t, "--merge")
		edit(t, root, sweep, c.pattern, c.replacement)
		testkit.Equal(t, name, scheduledJobs(t, root, "--app --force"), 60+c.jobs)
		testkit.Equal(t, name+", and again", scheduledJobs(t, root, "--force"), 60+c.jobs)
	}
}

func TestAScheduleKeepsItsTimezone(t *testing.T) {
	root := after(t, "--merge")
	edit(t, root, sweep, `\*"\}`, `*", timezone: Asia/Tokyo}`)
	run(t, root, options("--app --force"))
	testkit.Says(t, read(t, root, sweep), `{cron: "37 */2 * * *", timezone: "Asia/Tokyo"}`)
}

func TestADeletedScheduleStaysDeletedInEveryWorkflow(t *testing.T) {
	root := after(t, "--merge --cache")
	for _, path := range []string{workflow, sweep, ".github/workflows/autoducks-cache.yml"} {
		edit(t, root, path, `(?m)^  schedule:.*\n`, "")
	}
	edit(t, root, workflow, `(?m)^  pull_request_review:.*\n`, "")
	testkit.Equal(t, "jobs", scheduledJobs(t, root, "--force"), 0)
}

func TestASweepFollowsAnotherOnlyOnceUnlessThatMerged(t *testing.T) {
	run := func(event, about, wait, merged string) string {
		return fmt.Sprintf(`{"event_name": %q, "about": %q, "outputs": {"again-in": %q, "merged": %q}}`, event, about, wait, merged)
	}
	runs := []string{
		run("workflow_run", "", "", "[1]"), run("workflow_run", "", "60", "[]"), run("workflow_dispatch", "7", "60", "[]"),
		run("workflow_dispatch", "", "60", "[]"), run("workflow_dispatch", "", "60", "[1]"),
	}
	filter := filterOf(t, read(t, after(t, "--merge"), sweep), "again")
	filter = strings.NewReplacer("github.", "RUN.", "inputs.", "RUN.", "needs.sweep.", "RUN.").Replace(filter)
	testkit.Equal(t, "it asks", evaluate(t, filter, "RUN", "["+strings.Join(runs, ",")+"]", len(runs)), []bool{false, true, true, false, true})
}

// The pull request may have had the turn, and the base may have no CI whose end would wake the sweep.
func TestAMergeByHandMovesTheLine(t *testing.T) {
	root := after(t, "--app --merge")
	by := func(sender string) string {
		return `{"event_name": "pull_request", "repository": "acme/pond", "event": {"sender": {"type": "` + sender + `"}, "pull_request": ` +
			`{"merged": true, "head": {"repo": {"full_name": "acme/pond"}}, "labels": [{"name": "autoducks:merge-ready"}]}}}`
	}
	passed := evaluate(t, filterOf(t, read(t, root, sweep), "sweep"), "github", "["+by("User")+","+by("Bot")+"]", 2)
	testkit.Equal(t, "a person's merge, and the App's", passed, []bool{true, false})
}

func TestWhenTheLastJobTakesARunner(t *testing.T) {
	job := func(name, result, outputs string) string {
		return fmt.Sprintf(`, %q: {"result": %q, "outputs": {%s}}`, name, result, outputs)
	}
	spread := job("execute", "success", `"outcome": "spread"`)
	cases := []struct {
		jobs string
		want bool
	}{
		{job("ask", "success", `"outcome": "done", "backlog": "false"`), false},
		{job("execute", "failure", `"outcome": "failed", "ready": ""`), false},
		{job("execute", "success", `"outcome": "done", "ready": "8"`), true},
		{job("ask", "failure", `"outcome": "failed", "backlog": "true"`), true},
		{job("execute", "failure", `"outcome": ""`), true},
		{job("ask", "cancelled", ""), true},
		{spread + job("next", "success", `"outcome": "needs-person"`), false},
		{spread + job("next", "failure", ""), true},
		{spread + job("next", "success", `"outcome": "spread"`) + job("rest", "cancelled", ""), true},
	}
	// Outside the real needs context, act's * works only on a list.
	withAll := func(jobs string) string {
		return "{" + jobs + `, "all": [` + regexp.MustCompile(`"\w+": (\{"result)`).ReplaceAllString(jobs, "$1") + "]}"
	}
	needs := []string{withAll(`"authorize": {"result": "failure", "outputs": {"queue": ""}}`)}
	for _, c := range cases {
		needs = append(needs, withAll(`"authorize": {"result": "success", "outputs": {"queue": "7"}}`+c.jobs))
	}
	filter := strings.ReplaceAll(filterOf(t, render(t, setup.Workflow{Matrix: true}), "last"), "needs.*", "needs.all.*")
	passed := evaluate(t, filter, "needs", "["+strings.Join(needs, ",")+"]", len(needs))
	testkit.Equal(t, "after a refusal", passed[0], false)
	for i, c := range cases {
		testkit.Equal(t, c.jobs, passed[i+1], c.want)
	}
}

func TestTheWakeStepsDispatch(t *testing.T) {
	_, err := exec.LookPath("curl")
	testkit.Need(t, err == nil, "needs curl")
	root := after(t, "--merge")
	for _, c := range []struct {
		path, job, env, want string
		refused              bool
	}{
		{workflow, "last", "BACKLOG=true READY=", "[ours.yml main map[]]", false},
		{workflow, "last", "BACKLOG=false READY=8", "[autoducks-merge.yml main map[about:8]]", false},
		{workflow, "last", "BACKLOG=false READY=8", "[]", true},
		{sweep, "again", "WAIT=0", "[ours.yml main map[]]", false},
	} {
		var parsed struct {
			Jobs map[string]struct{ Steps []struct{ Run string } }
		}
		testkit.Must(t, yaml.Unmarshal([]byte(read(t, root, c.path)), &parsed))
		hub, steps := testkit.GitHub(t, fakehub.Options{Files: map[string]string{"a": ""}}), parsed.Jobs[c.job].Steps
		if c.refused {
			hub.Inject(fakehub.Fault{Match: "/dispatches", Status: 404})
		}
		script := exec.CommandContext(t.Context(), "bash", "-ec", steps[len(steps)-1].Run)
		script.Env = append(strings.Fields(c.env), "PATH="+os.Getenv("PATH"), "TOKEN="+fakehub.WorkflowToken, `REF="main"`,
			"GITHUB_API_URL="+hub.URL, "GITHUB_REPOSITORY="+hub.Repo,
			"GITHUB_WORKFLOW_REF="+hub.Repo+"/.github/workflows/ours.yml@refs/pull/1/merge")
		if log, err := script.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", c.env, err, log)
		}
		var started []string
		for _, dispatch := range hub.Dispatches() {
			started = append(started, fmt.Sprint(dispatch.Workflow, " ", dispatch.Ref, " ", dispatch.Inputs))
		}
		testkit.Equal(t, c.env, fmt.Sprint(started), c.want)
	}
}
