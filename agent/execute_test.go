package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/worker"
)

const branch = "feature/1-greet-the-ducks"

func TestExecuteEndsInAReviewedReadyPull(t *testing.T) {
	w := newWorld(t)
	ran := w.expect(w.say("/execute"), "done")

	pull := w.onlyPull()
	equal(t, "branch", pull.Head, branch)
	equal(t, "title", pull.Title, "Add a greeting")
	equal(t, "file", w.file(branch, "greeting.txt"), "quack\n")
	equal(t, "labels of the pull request", pull.Labels, []string{readyLabel})
	equal(t, "labels of the issue", w.Issue(w.issue).Labels, []string{"Work:done"})
	equal(t, "reactions", w.Reactions(ran.comment), []string{"eyes", "+1"})
	equal(t, "outputs", []string{ran.outputs["branch"], ran.outputs["pull-request"], ran.outputs["cost-usd"]}, []string{branch, "2", "0.2500"})
	equal(t, "comments", []int{len(w.ourComments(w.issue)), len(w.ourComments(pull.Number))}, []int{1, 1})
	equal(t, "merges", len(w.Merges()), 0)
	says(t, pull.Body, "Refs #1", `"ready_head":"`+pull.HeadSHA)
	says(t, w.status(), "<!-- autoducks:comment -->", "#2", "actions/runs/77", "sonnet", "6 turns", "$0.25")
	says(t, ran.summary, "greeting.txt", "$0.25")

	reviewer := w.launchesOf("reviewer")[0]
	says(t, fenced(reviewer.Prompt, "DIFF"), "+quack")
	if !reviewer.bench.checkout.ReadOnly || reviewer.bench == w.launchesOf("developer")[0].bench {
		t.Error("the reviewer must be a fresh worker with a read-only clone")
	}
}

func TestOptionsReachTheWorker(t *testing.T) {
	w := configured(t, `{"defaults": {"model": "haiku", "effort": "low", "max_turns": 9, "base_branch": "next"}}`)
	_, err := w.Commit("next", "Start next", fakehub.Put("next.txt", "n"))
	must(t, err)
	w.expect(w.say("/execute model:opus keep it small"), "done")
	job := w.launchesOf("developer")[0]
	equal(t, "options", fmt.Sprint(job.Model, " ", job.Effort, " ", job.MaxTurns), "opus low 9")
	equal(t, "steering", fenced(job.Prompt, "STEERING"), "keep it small")
	equal(t, "base", w.onlyPull().Base, "next")
	equal(t, "the base's file", w.file(branch, "next.txt"), "n")
	says(t, strings.Join(job.Args("file"), " "), "Bash(git push *origin*next*)")
}

func TestBranchNames(t *testing.T) {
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
			equal(t, "branch", w.expect(w.say("/execute"), "done").outputs["branch"], want)
		})
	}
}

func TestABugGetsAFixBranch(t *testing.T) {
	w := newWorld(t)
	w.Label(w.issue, maintainer, "bug")
	equal(t, "branch", w.expect(w.say("/execute"), "done").outputs["branch"], "fix/1-greet-the-ducks")
}

func TestFindingsAreFixedOnceAndTheRestFiled(t *testing.T) {
	w := newWorld(t)
	w.script["reviewer"] = finds(fault("No newline", "greeting.txt", 1), fault("Not translated", "greeting.txt", 0))
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack >> greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "fixed": []int{1}}
	}
	w.expect(w.say("/execute"), "done")
	says(t, fenced(w.launchesOf("developer")[1].Prompt, "FINDINGS"), "1. [medium, correctness] No newline", "2. ")
	equal(t, "the file after the fix", w.file(branch, "greeting.txt"), "quack\nquack\n")
	pull := w.onlyPull()
	says(t, pull.Body, `"ready_head":"`+pull.HeadSHA)
	says(t, w.ourComments(pull.Number)[0], "2 findings, 1 fixed", "filed as #3")
	says(t, w.Issue(3).Title, "Not translated")

	w.expect(w.say("/execute once more"), "done")
	equal(t, "issues, review comments", []int{len(w.Issues()), len(w.ourComments(pull.Number))}, []int{2, 1})
}

func TestAClaimedFixThatChangesNothingIsFiled(t *testing.T) {
	w := newWorld(t)
	w.script["reviewer"] = finds(fault("Wrong", "greeting.txt", 1))
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack > greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "fixed": []int{1}}
	}
	w.expect(w.say("/execute"), "done")
	says(t, w.ourComments(2)[0], "0 fixed", "filed as #3")
}

func TestCodeOwnersAreAskedButNeverTheAuthor(t *testing.T) {
	w := newWorld(t, ".github/CODEOWNERS", "* @nobody\n*.txt @Olive @max @acme/core\n")
	w.env = []string{"INPUT_GITHUB-TOKEN=" + w.AddPerson(fakehub.Person{Login: maintainer, Role: fakehub.Admin, Member: true})}
	w.AddPerson(fakehub.Person{Login: "max", Role: fakehub.Write})
	w.AddTeam("core")
	w.expect(w.say("/execute"), "done")
	equal(t, "reviewers", w.onlyPull().RequestedReviewers, []string{"max"})
}

func TestFailedFeedbackOnlyWarns(t *testing.T) {
	w := newWorld(t, "CODEOWNERS", "* @max\n")
	w.Inject(fakehub.Fault{Match: "reactions|requested_reviewers|issues/1/labels|POST .*issues/1/comments", Status: 403})
	says(t, w.expect(w.say("/execute"), "done").log, "::warning::")
	equal(t, "labels", w.onlyPull().Labels, []string{readyLabel})
}

func TestTheWorkerCanAskForAPerson(t *testing.T) {
	w := newWorld(t)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo half > greeting.txt")
		return object{"outcome": "needs_person", "title": "Greet", "summary": "Which language?"}
	}
	w.expect(w.say("/execute"), "needs-person")
	says(t, w.status(), "Which language?", branch)
	equal(t, "pull requests", len(w.Pulls()), 0)
}

func TestAnotherRepositoryHoldsTheMerge(t *testing.T) {
	w := newWorld(t)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack > greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "other_repository": "acme/api"}
	}
	w.expect(w.say("/execute"), "done")
	equal(t, "labels", w.onlyPull().Labels, []string{"autoducks:cross-repo", readyLabel})
}

func TestNoChangeMakesNoBranch(t *testing.T) {
	w := newWorld(t)
	w.script["developer"] = edits("true")
	w.expect(w.say("/execute"), "no-change")
	equal(t, "branches", w.Branches(), []string{"main"})
}

func TestWorkThatIsCutShortIsPushedAndResumed(t *testing.T) {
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
			says(t, w.status(), name, branch, "`/fix` resumes it")
			equal(t, "reactions", w.Reactions(ran.comment), []string{"eyes", "confused"})
			equal(t, "labels and pull requests", fmt.Sprint(w.Issue(w.issue).Labels, w.Pulls()), "[] []")

			w.script["developer"] = edits("test -f half.txt && echo quack > greeting.txt")
			w.expect(w.say("/execute"), "done")
			equal(t, "branches", w.Branches(), []string{branch, "main"})
		})
	}
}

func TestTheTimeLimitStopsTheWorkerAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	w := configured(t, `{"limits": {"minutes_per_run": 0.15}}`)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo half > half.txt")
		<-l.ctx.Done()
		return context.Cause(l.ctx)
	}
	w.expect(w.say("/execute"), "stopped")
	says(t, w.status(), "minutes", branch)
	equal(t, "the work", w.file(branch, "half.txt"), "half\n")
}

func TestACancelledRunSaysSo(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.ctx = ctx
	w.script["developer"] = func(l *launch) any { l.sh("echo half > half.txt"); cancel(); return context.Canceled }
	w.expect(w.say("/execute"), "cancelled")
	says(t, w.status(), "cancelled", branch)
	equal(t, "labels", len(w.Issue(w.issue).Labels), 0)
}

func TestAFailedReviewLeavesNoReadyLabel(t *testing.T) {
	w := newWorld(t)
	w.script["reviewer"] = func(*launch) any { return "not the form asked for" }
	w.expect(w.say("/execute"), "failed")
	equal(t, "labels", len(w.onlyPull().Labels), 0)
}

func TestRepeatingFinishedWorkSpendsNothing(t *testing.T) {
	w := newWorld(t)
	first := w.expect(w.say("/execute"), "done")
	w.expect(w.deliver(w.CommentEvent(first.comment)), "done")
	equal(t, "launches, pull requests, comments", []int{len(w.launches), len(w.Pulls()), len(w.ourComments(w.issue))}, []int{2, 1, 1})
}

func TestTheReadyLabelIsOffWhileAWorkerPushes(t *testing.T) {
	w := newWorld(t)
	w.expect(w.say("/execute"), "done")
	w.Before(func(r fakehub.Request) {
		if r.Git && r.IsWrite() && slices.Contains(w.Pull(2).Labels, readyLabel) {
			t.Error("a commit was pushed under the ready label")
		}
	})
	w.script["developer"] = edits("echo honk > greeting.txt")
	w.expect(w.say("/execute honk instead"), "done")
	equal(t, "file", w.file(branch, "greeting.txt"), "honk\n")
}

func TestAPersonsBranchIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	theirs, err := w.Commit(branch, "My own work", fakehub.Put("mine.txt", "x"))
	must(t, err)
	equal(t, "branch", w.expect(w.say("/execute"), "done").outputs["branch"], branch+"-2")
	equal(t, "their branch", w.Head(branch), theirs)
}

func TestAClosedPullIsNotResumed(t *testing.T) {
	w := newWorld(t)
	w.expect(w.say("/execute"), "done")
	w.SetState(2, maintainer, "closed")
	equal(t, "branch", w.expect(w.say("/execute"), "done").outputs["branch"], branch+"-2")
}

func TestAPushByAPersonMeanwhileIsNotOverwritten(t *testing.T) {
	w := newWorld(t)
	var theirs string
	w.script["developer"] = func(l *launch) any {
		theirs, _ = w.Commit(branch, "Mine", fakehub.Put("mine.txt", "x"))
		return edits("echo quack > greeting.txt")(l)
	}
	w.expect(w.say("/execute"), "done")
	equal(t, "our work", w.file(branch+"-2", "greeting.txt"), "quack\n")
	equal(t, "their branch", w.Head(branch), theirs)
}

func TestWhereWorkflowsMayNotOpenPulls(t *testing.T) {
	w := newWorld(t)
	w.Configure(func(s *fakehub.Settings) { s.ActionsCannotCreatePulls = true })
	w.expect(w.say("/execute"), "failed")
	says(t, w.status(), "Allow GitHub Actions to create and approve pull requests", "/compare/main..."+branch)

	w.Configure(func(s *fakehub.Settings) { s.ActionsCannotCreatePulls = false })
	w.expect(w.say("/execute"), "done")
	equal(t, "branch", w.onlyPull().Head, branch)
}

func TestExecuteRefusesAPullAndAClosedIssue(t *testing.T) {
	w := newWorld(t)
	w.expect(w.sayOn(w.SyntheticPull(fakehub.Pull{Author: maintainer}), maintainer, "/execute"), "refused")
	w.SetState(w.issue, maintainer, "closed")
	w.expect(w.say("/execute"), "refused")
	equal(t, "launches", len(w.launches), 0)
}

func TestAnAppsTokenNeedsItsLogin(t *testing.T) {
	w := newWorld(t)
	w.env = []string{"INPUT_GITHUB-TOKEN=" + w.AddToken(fakehub.Token{Login: "ducks[bot]"})}
	says(t, w.expect(w.say("/execute"), "failed").summary, "set the bot-login input to ducks")
	equal(t, "launches", len(w.launches), 0)

	w.env = append(w.env, "INPUT_BOT-LOGIN=ducks")
	w.expect(w.say("/execute"), "done")
}
