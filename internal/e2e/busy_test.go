//go:build linux && !race

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// A busyRepository is private, uses the workflow's token, and has the config that init --merge writes.
type busyRepository struct {
	testing.TB
	hub          *fakehub.Hub
	binary, job  string
	ours, others []int
	spent        map[string]int // REST requests, by what they were for; GraphQL has an allowance of its own
}

// newBusyRepository has swept once. A tenth of its pull requests are ours: half are held, and half wait for someone to let CI run.
func newBusyRepository(t testing.TB, open int) *busyRepository {
	hub := newRepository(t, map[string]string{
		configPath:                 `{"merge": {"up_to_date": true}, "limits": {"usd_per_day": 50}}`,
		".github/workflows/CI.yml": "on: pull_request\njobs: {test: {steps: [{uses: actions/checkout@v5}, {run: make}]}}",
	}).hub
	hub.Configure(func(settings *fakehub.Settings) { settings.Private = true })
	hub.Advance(time.Since(hub.Now()))
	r := &busyRepository{TB: t, hub: hub, binary: testkit.Binary(t), job: t.TempDir(), spent: map[string]int{}}
	for _, folder := range jobFolders {
		testkit.Must(t, os.Mkdir(filepath.Join(r.job, folder), 0o755))
	}
	testkit.Must(t, os.WriteFile(r.job+"/worker", []byte(instantWorker), 0o644))
	for i := range open / 10 {
		issue := hub.OpenIssue(fakehub.Issue{Author: maintainer})
		file := []string{"cart/total.go", "auth/token.go"}[i%2]
		number := hub.SyntheticPull(fakehub.Pull{Head: fmt.Sprintf("feature/%d-work", issue)}, fakehub.Modified(file)...)
		record := state.Pull{Issue: issue, ReadyHead: hub.Pull(number).HeadSHA, OnlyOurs: true, Command: &state.Command{By: maintainer}}
		hub.EditBody(number, fakehub.ActionsBot, state.PullMarker.Stamp(record, ""))
		hub.Label(number, fakehub.ActionsBot, state.DefaultReadyLabel)
		r.ci(number, "action_required")
		r.ours = append(r.ours, number)
	}
	for range open - open/10 {
		r.others = append(r.others, hub.SyntheticPull(fakehub.Pull{Author: maintainer}, fakehub.Modified("cart/total.go")...))
	}
	r.step("", "gated-merge", schedule())
	clear(r.spent)
	return r
}

func (r *busyRepository) ci(number int, conclusion string) event {
	pull := r.hub.Pull(number)
	run := fakehub.WorkflowRun{Branch: pull.Head, Conclusion: conclusion}
	if conclusion == "success" {
		run.Jobs = []fakehub.CheckRun{{Name: "test", Conclusion: conclusion}}
	}
	return event{"workflow_run", maintainer, r.hub.RunEvent(r.hub.AddWorkflowRun(pull.HeadSHA, run))}
}

func (r *busyRepository) step(purpose, mode string, e event) {
	r.Helper()
	testkit.Must(r, os.WriteFile(r.job+"/workflow/event.json", e.payload, 0o644))
	inputs := map[string]string{"mode": mode, "github-token": fakehub.WorkflowToken, "fail-on-ignored": "false"}
	if mode == "run-agent" {
		inputs["anthropic-api-key"], inputs["anthropic-base-url"], inputs["agent-path"] = modelKey, r.hub.URL, r.job+"/worker"
	}
	action := exec.Command(r.binary)
	action.Env = append(runner{hub: r.hub}.environment(r.job, step{e, inputs}), "PATH=/usr/bin:/bin")
	r.hub.ResetRequests()
	if log, err := action.CombinedOutput(); err != nil {
		r.Fatalf("%s, %s: %v\n%s", purpose, mode, err, log)
	}
	for _, request := range r.hub.Requests() {
		if strings.HasSuffix(request.Path, "/graphql") {
			r.spent["graphql"]++
		} else if !request.Git {
			r.spent[purpose]++
			r.spent["requests"]++
		}
	}
}

// hour has both schedules and 10 pushes, and the given number of commands and of CI runs. A tenth of those are on our pull requests.
// Each command is an /execute, after which the last job wakes the sweep.
func (r *busyRepository) hour(commands, ciRuns int) {
	r.step("schedules", "authorize", schedule())
	r.step("schedules", "gated-merge", schedule())
	for round := range 10 {
		for i := round; i < ciRuns; i += 10 {
			purpose, number := "others-ci", r.others[i%len(r.others)]
			if round == 0 {
				purpose, number = "our-ci", r.ours[2*(i/10)]
			}
			ended := r.ci(number, "success")
			r.step(purpose, "authorize", ended)
			r.step(purpose, "gated-merge", ended)
		}
		r.step("pushes", "authorize", event{"push", maintainer, r.hub.PushEvent("main", maintainer)})
		if round >= commands {
			continue
		}
		issue := r.hub.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Greet"})
		_, command := project{hub: r.hub, issue: issue}.comment(maintainer, "/execute")
		r.step("commands", "authorize", command)
		r.step("commands", "run-agent", command)
		made := r.hub.Pulls()[len(r.hub.Pulls())-1]
		testkit.Says(r, made.Head+fmt.Sprint(made.Labels), fmt.Sprint("/", issue, "-"), state.DefaultReadyLabel)
		r.ci(made.Number, "action_required")
		wake := r.hub.DispatchEvent(fakehub.ActionsBot, map[string]string{"about": fmt.Sprint(made.Number)})
		r.step("after-commands", "gated-merge", event{"workflow_dispatch", fakehub.ActionsBot, wake})
		r.spent["after-commands"]++ // The dispatch itself.
		r.spent["requests"]++
	}
}

// BenchmarkBusyHour counts what the hour asks for when nothing limits it.
func BenchmarkBusyHour(b *testing.B) {
	testkit.Root(b)
	for b.Loop() {
		r := newBusyRepository(b, 300)
		r.hour(10, 30)
		for purpose, requests := range r.spent {
			b.ReportMetric(float64(requests), purpose)
		}
		if r.spent["requests"] > 1000 {
			b.Errorf("the hour takes more than the token's 1,000 requests: %v", r.spent)
		}
	}
}

func TestEveryCommandOfABusyHourIsCarriedOutWithinTheTokensAllowance(t *testing.T) {
	testkit.Slow(t)
	testkit.Root(t)
	r := newBusyRepository(t, 300)
	r.hub.SetAllowance(1000)
	r.hour(10, 30)
	if len(r.hub.Merges()) == 0 {
		t.Errorf("nothing was merged: %v", r.spent)
	}
}

func TestTenTimesTheOpenPullRequestsTakeAtMostTenTimesTheRequests(t *testing.T) {
	testkit.Slow(t)
	few, many := newBusyRepository(t, 30), newBusyRepository(t, 300)
	few.hour(0, 10)
	many.hour(0, 10)
	for _, purpose := range []string{"schedules", "pushes", "our-ci", "others-ci", "graphql"} {
		if many.spent[purpose] == 0 || many.spent[purpose] > 10*few.spent[purpose] {
			t.Errorf("%s: %d requests with 30 open, and %d with 300", purpose, few.spent[purpose], many.spent[purpose])
		}
	}
	if each := many.spent["others-ci"] / 9; each > 5 {
		t.Errorf("the end of someone else's CI takes %d requests", each)
	}
}

func TestSweepsAndFollowUpsLeaveTheCommandsShare(t *testing.T) {
	testkit.Slow(t)
	r := newBusyRepository(t, 300)
	for _, number := range r.ours {
		r.ci(number, "success")
	}
	r.hub.SetAllowance(github.CommandsShare + 150)
	r.step("", "gated-merge", schedule())
	if spent := r.spent["requests"] + r.spent["graphql"]; len(r.hub.Merges()) == 0 || spent > 150 {
		t.Errorf("%d merges took %d of 150 spare requests", len(r.hub.Merges()), spent)
	}
	// A pass must still look for a command that waits, which the commands' share is there for. It looks for no follow-up.
	r.step("pass", "authorize", schedule())
	testkit.Equal(t, "the requests of a pass", len(r.hub.Requests()), 3)
}
