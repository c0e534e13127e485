package smoke_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/smoke"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestTheScriptPassesWithTheBuiltBinary(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the binary")
	}
	w := newWorld(t, `{}`)
	w.mu.Lock() // The fake reads it when another process calls, which the race detector cannot see coming after this.
	w.binary = testkit.Binary(t)
	w.mu.Unlock()
	script := exec.Command(filepath.Join(testkit.Checkout(t), "scripts/smoke-test.sh"), "--security", "--repo", w.Repo, "--poll", "1ms")
	script.Env = []string{
		"PATH=" + os.Getenv("PATH"), "AUTODUCKS_BINARY=" + w.binary, "GITHUB_API_URL=" + w.URL,
		"GH_TOKEN=" + w.maintainerToken, "SOCK_PUPPET_TOKEN=" + w.puppetToken,
	}
	out, err := script.CombinedOutput()
	t.Logf("\n%s", out)
	w.expect(err)
	for _, want := range []string{"wait  for", "it opened #3", "the command got 👎", "ok    no model step", "the stranger got nothing"} {
		if !strings.Contains(string(out), want) {
			t.Errorf("the output lacks %q", want)
		}
	}
	if issues := w.Issues(); len(issues) != 4 {
		t.Errorf("want the three issues and a finding, got %+v", issues)
	}
}

func TestItPassesWithANamespaceAndAPersonalToken(t *testing.T) {
	w := newWorld(t, `{"command": "quack"}`)
	w.botToken = w.maintainerToken
	w.expect(w.smokeTest(t.Context()))
	if command := w.Comments(2)[1].Body; command != "/quack execute" {
		t.Errorf("the command was %q", command)
	}
}

func TestTheTasksOfAFailedRunAreClosed(t *testing.T) {
	w := newWorld(t, `{"orchestrator": {"plan_first": true}}`)
	w.Inject(fakehub.Fault{Match: "git-receive-pack", Status: 403})
	w.expect(w.smokeTest(t.Context()), "scenario A failed", "no branch was pushed")
	if !slices.ContainsFunc(w.Issues(), func(issue fakehub.Issue) bool { return issue.Parent == 2 }) {
		t.Error("no task was filed, so none had to be closed")
	}
}

func TestItFailsWhenTheGateIsOpenToNone(t *testing.T) {
	w := newWorld(t, `{"security": {"trusted_associations": ["MEMBER", "NONE"]}}`)
	w.expect(w.smokeTest(t.Context()), "scenario B failed", "no 👎", "no comment denies sam", "a stranger started the agent",
		"it pushed feature/", "it opened #", "model step")
}

func TestNoCommandIsGivenUnlessThePuppetIsAStranger(t *testing.T) {
	for want, person := range map[string]fakehub.Person{
		"its association is COLLABORATOR": {Login: puppet, Role: fakehub.Write},
		"its association is CONTRIBUTOR":  {Login: puppet, Association: "CONTRIBUTOR"},
		"it has write access":             {Login: puppet, Role: fakehub.Write, Association: "NONE"},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, `{}`)
			w.puppetToken = w.AddPerson(person)
			w.expect(w.smokeTest(t.Context()), "sam is no stranger", want)
			if comments := w.Comments(2); len(comments) != 1 || strings.HasPrefix(comments[0].Body, "/") {
				t.Errorf("want only a hello, got %+v", comments)
			}
		})
	}
}

func TestItNamesWhatIsWrongWithTheSetUp(t *testing.T) {
	for want, spoil := range map[string]func(*world){
		"timed out after 1ms waiting for a workflow run to start": func(w *world) { w.actionsOff, w.timeout = true, time.Millisecond },
		"does not let /execute through":                           func(w *world) { w.filterSkips = true },
		"must be a classic token":                                 func(w *world) { w.puppetToken = "expired" },
		"start no workflow":                                       func(w *world) { w.maintainerToken = fakehub.WorkflowToken },
		"sam cannot write":                                        func(w *world) { w.maintainerToken = w.puppetToken },
		"security.denny": func(w *world) {
			_ = w.SetFile(config.Path, `{"security": {"denny": []}}`)
		},
		"no pull request was opened": func(w *world) {
			w.Configure(func(s *fakehub.Settings) { s.ActionsCannotCreatePulls = true })
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, `{}`)
			spoil(w)
			w.expect(w.smokeTest(t.Context()), want)
		})
	}
}

func TestADenialIsNotEnoughWithoutTheJobsToShowIt(t *testing.T) {
	for want, misreport := range map[string]func(*run){
		"a model step may have run": func(r *run) { r.results["develop"] = "failure" },
		"lists no jobs":             func(r *run) { clear(r.results) },
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, `{}`)
			w.misreport = misreport
			w.expect(w.smokeTest(t.Context()), "scenario B failed", want)
		})
	}
}

func TestAnInterruptCancelsTheRunAndRemovesOnlyItsOwn(t *testing.T) {
	w := newWorld(t, `{}`)
	ctx, interrupt := context.WithCancel(t.Context())
	w.stuck, w.onLine = true, func(line smoke.Line) {
		if line.Result == smoke.Wait {
			interrupt()
		}
	}
	bystander := w.AddWorkflowRun("head", fakehub.WorkflowRun{RunName: "Another issue", Path: workflowPath, Event: "issue_comment"})
	other, err := w.OpenPull(fakehub.Pull{Title: "A person's pull request", Head: "feature/3-by-hand"}, fakehub.Put("a", "b"))
	testkit.Must(t, err)
	w.OpenIssue(fakehub.Issue{
		Author: fakehub.ActionsBot, Title: "Its finding", Body: state.FindingMarker.Stamp(state.FiledFinding{Pull: other}, ""),
	})

	if err := w.smokeTest(ctx); err == nil || err.Error() != "interrupted before the test was over" {
		t.Errorf("got the error %v", err)
	}
	left := w.leftovers()
	if len(w.Pulls()) != 2 || !slices.Equal(left, []string{"Its finding", "A person's pull request", "feature/3-by-hand"}) {
		t.Errorf("of %d pull requests and the rest, this is left: %q", len(w.Pulls()), left)
	}
	cancels := slices.DeleteFunc(w.Writes(), func(r fakehub.Request) bool { return !strings.HasSuffix(r.Path, "/cancel") })
	if len(cancels) != 1 || strings.Contains(cancels[0].Path, fmt.Sprint(bystander)) {
		t.Errorf("want its own run cancelled and no other, got %v", cancels)
	}
}

func TestACleanUpThatFailsSaysSoAndGoesOn(t *testing.T) {
	w := newWorld(t, `{}`)
	w.Inject(fakehub.Fault{Match: "DELETE .*/git/refs/", Status: 403})
	err := w.smokeTest(t.Context())
	if left := w.leftovers(); len(left) != 1 || !strings.Contains(fmt.Sprint(err), "could not delete the branch "+left[0]) {
		t.Errorf("left %q with the error %v", left, err)
	}
}

func TestASweepHoldsThePullRequestEvenBeforeItIsLabelled(t *testing.T) {
	w := newWorld(t, `{}`)
	w.onLine = func(line smoke.Line) {
		if line.Result != smoke.Wait {
			return
		} else if pull := w.Pulls()[0]; pull.State == "open" && !slices.Contains(pull.Labels, "autoducks:held") {
			if !slices.Contains(pull.Labels, state.CrossRepoLabel) {
				t.Errorf("the labels are %q", pull.Labels)
			}
			w.Unlabel(pull.Number, maintainer, state.CrossRepoLabel)
			w.AddWorkflowRun(pull.HeadSHA, fakehub.WorkflowRun{
				Conclusion: "success", Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: "success"}},
			})
			w.runStep("gated-merge", "schedule", []byte("{}"), fakehub.WorkflowToken)
		}
	}
	w.expect(w.smokeTest(t.Context()))
	if pull := w.Pulls()[0]; pull.Merged || !slices.Contains(pull.Labels, "autoducks:held") {
		t.Errorf("the sweep did not hold it: %+v", pull)
	}
}
