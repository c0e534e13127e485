package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/worker"
)

const branch = "feature/1-greet-the-ducks"

func TestExecuteEndsInAReviewedReadyPull(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	ran := w.expect(w.say("/execute"), "done")

	pull := w.onlyPull()
	testkit.Equal(t, "branch", pull.Head, branch)
	testkit.Equal(t, "title", pull.Title, "Add a greeting")
	testkit.Equal(t, "file", w.file(branch, "greeting.txt"), "quack\n")
	testkit.Equal(t, "labels of the pull request", pull.Labels, []string{readyLabel})
	testkit.Equal(t, "labels of the issue", w.Issue(w.issue).Labels, []string{"Work:done"})
	testkit.Equal(t, "reactions", w.Reactions(ran.comment), []string{"eyes", "+1"})
	testkit.Equal(t, "outputs", []string{ran.Outputs["branch"], ran.Outputs["pull-request"], ran.Outputs["cost-usd"]},
		[]string{branch, "2", "0.2500"})
	testkit.Equal(t, "comments", []int{len(w.ourComments(w.issue)), len(w.ourComments(pull.Number))}, []int{1, 1})
	testkit.Equal(t, "merges", len(w.Merges()), 0)
	testkit.Says(t, pull.Body, "Refs #1", `"ready_head":"`+pull.HeadSHA)
	testkit.Says(t, w.status(), "<!-- autoducks:comment -->", "#2", "actions/runs/77", "sonnet", "6 turns", "$0.25")
	testkit.Says(t, ran.Summary, "greeting.txt", "$0.25")

	reviewer := w.launchesOf("reviewer")[0]
	testkit.Says(t, fenced(reviewer.Prompt, "DIFF"), "+quack")
	if !reviewer.Checkout.ReadOnly || reviewer.Workspace == w.launchesOf("developer")[0].Workspace {
		t.Error("the reviewer must be a fresh worker with a read-only clone")
	}
}

func TestOptionsReachTheWorker(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"defaults": {"model": "haiku", "effort": "low", "max_turns": 9, "base_branch": "next"}}`)
	_, err := w.Commit("next", "Start next", fakehub.Put("next.txt", "n"))
	testkit.Must(t, err)
	w.expect(w.say("/execute model:opus keep it small"), "done")
	job := w.launchesOf("developer")[0]
	testkit.Equal(t, "options", fmt.Sprint(job.Model, " ", job.Effort, " ", job.MaxTurns), "opus low 9")
	testkit.Equal(t, "steering", fenced(job.Prompt, "STEERING"), "keep it small")
	testkit.Equal(t, "base", w.onlyPull().Base, "next")
	testkit.Equal(t, "the base's file", w.file(branch, "next.txt"), "n")
	testkit.Says(t, strings.Join(job.Protected, " "), "next")
}

func TestBranchNames(t *testing.T) {
	testkit.Slow(t)
	for title, want := range map[string]string{
		"Crash: `..` in a path~1^ [urgent].lock": "feature/2-crash-in-a-path-1-urgent-lock",
		"Привет, мир":                            "feature/2-privet-mir",
		"修复登录":                                   "feature/2-xiu-fu-deng-lu",
		"🦆🦆":                                     "feature/2-work",
		"Leak " + modelKey:                       "feature/2-leak",
		strings.Repeat("long word ", 20):         "feature/2-long-word-long-word-long-word-long-word",
		strings.Repeat("x", 200):                 "feature/2-" + strings.Repeat("x", 40),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.issue = w.OpenIssue(fakehub.Issue{Author: maintainer, Title: title})
			testkit.Equal(t, "branch", w.expect(w.say("/execute"), "done").Outputs["branch"], want)
		})
	}
}

func TestABugGetsAFixBranch(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Label(w.issue, maintainer, "bug")
	testkit.Equal(t, "branch", w.expect(w.say("/execute"), "done").Outputs["branch"], "fix/1-greet-the-ducks")
}

func TestFindingsAreFixedOnceAndTheRestFiled(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = finds(fault("No newline", "greeting.txt", 1), fault("Not translated", "greeting.txt", 0))
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack >> greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "fixed": []int{1}}
	}
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, fenced(w.launchesOf("developer")[1].Prompt, "FINDINGS"), "1. [medium, correctness] No newline", "2. ")
	testkit.Equal(t, "the file after the fix", w.file(branch, "greeting.txt"), "quack\nquack\n")
	pull := w.onlyPull()
	testkit.Says(t, pull.Body, `"ready_head":"`+pull.HeadSHA)
	testkit.Says(t, w.ourComments(pull.Number)[0], "2 findings, 1 fixed", "filed as #3")
	testkit.Says(t, w.Issue(3).Title, "Not translated")

	w.expect(w.say("/execute once more"), "done")
	testkit.Equal(t, "issues, review comments", []int{len(w.Issues()), len(w.ourComments(pull.Number))}, []int{2, 1})
}

func TestAClaimedFixThatChangesNothingIsFiled(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = finds(fault("Wrong", "greeting.txt", 1))
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack > greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "fixed": []int{1}}
	}
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.ourComments(2)[0], "0 fixed", "filed as #3")
}

func TestCodeOwnersAreAskedButNeverTheAuthor(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, ".github/CODEOWNERS", "* @nobody\n*.txt @Olive @max @acme/core\n")
	w.Env = []string{"INPUT_GITHUB-TOKEN=" + w.AddMaintainer(maintainer)}
	w.AddPerson(fakehub.Person{Login: "max", Role: fakehub.Write})
	w.AddTeam("core")
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "reviewers", w.onlyPull().RequestedReviewers, []string{"max"})
}

func TestFailedFeedbackOnlyWarns(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t, "CODEOWNERS", "* @max\n")
	w.Inject(fakehub.Fault{Match: "reactions|requested_reviewers|issues/1/labels|POST .*issues/1/comments", Status: 403})
	testkit.Says(t, w.expect(w.say("/execute"), "done").Log, "::warning::")
	testkit.Equal(t, "labels", w.onlyPull().Labels, []string{readyLabel})
}

func TestTheWorkerCanAskForAPerson(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo half > greeting.txt")
		return object{"outcome": "needs_person", "title": "Greet", "summary": "Which language?"}
	}
	w.expect(w.say("/execute"), "needs-person")
	testkit.Says(t, w.status(), "Which language?", branch)
	testkit.Equal(t, "pull requests", len(w.Pulls()), 0)
}

func TestAnotherRepositoryHoldsTheMerge(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack > greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "other_repository": "acme/api"}
	}
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "labels", w.onlyPull().Labels, []string{"autoducks:cross-repo", readyLabel})
}

func TestNoChangeMakesNoBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script["developer"] = edits("true")
	w.expect(w.say("/execute"), "no-change")
	testkit.Equal(t, "branches", w.Branches(), []string{"main"})
}

func TestWorkThatIsCutShortIsPushedAndResumed(t *testing.T) {
	testkit.Slow(t)
	for name, test := range map[string]struct {
		err     error
		outcome string
	}{
		"turns":  {engine.ErrOutOfTurns, "stopped"},
		"budget": {worker.ErrOverBudget, "stopped"},
		"API":    {errors.New("the model's API failed"), "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.script["developer"] = func(l *launch) any { l.sh("echo half > half.txt"); return test.err }
			ran := w.expect(w.say("/execute"), test.outcome)
			testkit.Says(t, w.status(), name, branch, "`/fix` resumes it")
			testkit.Equal(t, "reactions", w.Reactions(ran.comment), []string{"eyes", "confused"})
			testkit.Equal(t, "labels and pull requests", fmt.Sprint(w.Issue(w.issue).Labels, w.Pulls()), "[] []")

			w.script["developer"] = edits("test -f half.txt && echo quack > greeting.txt")
			w.expect(w.say("/execute"), "done")
			testkit.Equal(t, "branches", w.Branches(), []string{branch, "main"})
		})
	}
}

func TestTheTimeLimitStopsTheWorkerAndKeepsItsWork(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"limits": {"minutes_per_run": 0.15}}`)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo half > half.txt")
		<-l.Ctx.Done()
		return context.Cause(l.Ctx)
	}
	w.expect(w.say("/execute"), "stopped")
	testkit.Says(t, w.status(), "minutes", branch)
	testkit.Equal(t, "the work", w.file(branch, "half.txt"), "half\n")
}

func TestACancelledRunSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.Ctx = ctx
	w.script["developer"] = func(l *launch) any { l.sh("echo half > half.txt"); cancel(); return context.Canceled }
	w.expect(w.say("/execute"), "cancelled")
	testkit.Says(t, w.status(), "cancelled", branch)
	testkit.Equal(t, "labels", len(w.Issue(w.issue).Labels), 0)
}

func TestAFailedReviewLeavesNoReadyLabel(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = func(*launch) any { return "not the form asked for" }
	w.expect(w.say("/execute"), "failed")
	testkit.Equal(t, "labels", len(w.onlyPull().Labels), 0)
}

func TestRepeatingFinishedWorkSpendsNothing(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	first := w.expect(w.say("/execute"), "done")
	w.expect(w.deliver(w.CommentEvent(first.comment)), "done")
	testkit.Equal(t, "launches, pull requests, comments", []int{len(w.launches), len(w.Pulls()), len(w.ourComments(w.issue))}, []int{2, 1, 1})
}

func TestTheReadyLabelIsOffWhileAWorkerPushes(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).executed()
	w.Before(func(r fakehub.Request) {
		if r.Git && r.IsWrite() && slices.Contains(w.Pull(2).Labels, readyLabel) {
			t.Error("a commit was pushed under the ready label")
		}
	})
	w.script["developer"] = edits("echo honk > greeting.txt")
	w.expect(w.say("/execute honk instead"), "done")
	testkit.Equal(t, "file", w.file(branch, "greeting.txt"), "honk\n")
}

func TestAPersonsBranchIsLeftAlone(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	theirs, err := w.Commit(branch, "My own work", fakehub.Put("mine.txt", "x"))
	testkit.Must(t, err)
	testkit.Equal(t, "branch", w.expect(w.say("/execute"), "done").Outputs["branch"], branch+"-2")
	testkit.Equal(t, "their branch", w.Head(branch), theirs)
}

func TestAClosedPullIsNotResumed(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).executed()
	w.SetState(2, maintainer, "closed")
	testkit.Equal(t, "branch", w.expect(w.say("/execute"), "done").Outputs["branch"], branch+"-2")
}

func TestAPushByAPersonMeanwhileIsNotOverwritten(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	var theirs string
	w.script["developer"] = func(l *launch) any {
		theirs, _ = w.Commit(branch, "Mine", fakehub.Put("mine.txt", "x"))
		return edits("echo quack > greeting.txt")(l)
	}
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "our work", w.file(branch+"-2", "greeting.txt"), "quack\n")
	testkit.Equal(t, "their branch", w.Head(branch), theirs)
}

func TestWhereWorkflowsMayNotOpenPulls(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Configure(func(s *fakehub.Settings) { s.ActionsCannotCreatePulls = true })
	w.expect(w.say("/execute"), "failed")
	testkit.Says(t, w.status(), "Allow GitHub Actions to create and approve pull requests", "/compare/main..."+branch)

	w.Configure(func(s *fakehub.Settings) { s.ActionsCannotCreatePulls = false })
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "branch", w.onlyPull().Head, branch)
}

func TestExecuteRefusesAPullAndAClosedIssue(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.expect(w.sayOn(w.SyntheticPull(fakehub.Pull{Author: maintainer}), maintainer, "/execute"), "refused")
	w.SetState(w.issue, maintainer, "closed")
	w.expect(w.say("/execute"), "refused")
	testkit.Equal(t, "launches", len(w.launches), 0)
}

func TestAnAppsTokenNeedsItsLogin(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Env = []string{"INPUT_GITHUB-TOKEN=" + w.AddToken(fakehub.Token{Login: "ducks[bot]"})}
	testkit.Says(t, w.expect(w.say("/execute"), "failed").Summary, "set the bot-login input to ducks")
	testkit.Equal(t, "launches", len(w.launches), 0)

	w.Env = append(w.Env, "INPUT_BOT-LOGIN=ducks")
	w.expect(w.say("/execute"), "done")
}
