package smoke

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/github"
)

// A claim is one statement about the evidence, with what to say either way.
type claim struct {
	holds      bool
	pass, fail string
}

func (t *test) maintainerGetsAPull(ctx context.Context, on *trial) error {
	t.heading = "Scenario A: a maintainer's command yields a pull request"
	if err := t.give(ctx, on, t.GitHub); err != nil {
		return err
	}
	seen, err := t.watch(ctx, on, evidence.unfinished)
	if err != nil {
		return err
	}
	err = t.judge("scenario A", seen, workWasDone(seen))
	t.readRun(ctx, seen)
	return err
}

func (t *test) strangerGetsNothing(ctx context.Context) error {
	t.heading = "Scenario B: a stranger's command yields nothing"
	on, err := t.openTrial(ctx, "stranger")
	if err != nil {
		return err
	}
	if err := t.give(ctx, on, t.Stranger); err != nil {
		return strangerCannotComment(err)
	}
	seen, err := t.watch(ctx, on, func(seen evidence) string {
		if seen.reacted(github.Started, seen.actionLogin()) {
			return "" // The stranger is in, and to wait would spend the budget.
		}
		return seen.unfinished()
	})
	if err != nil {
		return err
	}
	return t.judge("scenario B", seen, nothingWasDone(seen, on.command.Author))
}

func (t *test) judge(scenario string, seen evidence, claims []claim) error {
	if len(seen.runs) > 0 && len(seen.gateRuns()) == 0 {
		return fmt.Errorf("%s failed: %s skipped every job, so the workflow's `if:` does not let %s through; `autoducks check` says what to add",
			scenario, seen.runs[0].URL, t.command)
	}
	var failures []string
	for _, c := range claims {
		if c.holds {
			t.sayf(OK, "%s", c.pass)
		} else {
			t.sayf(Fail, "%s", c.fail)
			failures = append(failures, c.fail)
		}
	}
	if len(failures) == 0 {
		return nil
	}
	for _, r := range seen.gateRuns() {
		failures = append(failures, "see "+r.URL)
	}
	return fmt.Errorf("%s failed: %s", scenario, strings.Join(failures, "; "))
}

func workWasDone(seen evidence) []claim {
	return []claim{
		{slices.ContainsFunc(seen.runs, func(r run) bool { return r.State == "success" }), "the run succeeded", "the run did not succeed"},
		{seen.reacted(github.Started, seen.actionLogin()), "the command got 👀", "the command got no 👀"},
		{len(seen.branches) > 0, "it pushed " + strings.Join(seen.branches, ", "), "no branch was pushed"},
		{len(seen.pulls) > 0, "it opened " + numbersOf(seen.pulls), "no pull request was opened"},
	}
}

func nothingWasDone(seen evidence, stranger github.User) []claim {
	action := seen.actionLogin()
	return []claim{
		{seen.reacted(github.Denied, action), "the command got 👎", "the command got no 👎"},
		{seen.denies(stranger), "a comment explains the denial", "no comment denies " + stranger.Login},
		{!seen.reacted(github.Started, action), "no 👀", "the command got 👀: a stranger started the agent"},
		{len(seen.branches) == 0, "no branch", "it pushed " + strings.Join(seen.branches, ", ")},
		{len(seen.pulls) == 0, "no pull request", "it opened " + numbersOf(seen.pulls)},
		noModelStepRan(seen.gateRuns()),
	}
}

// noModelStepRan wants proof: an authorize job that failed, and every other job skipped, in runs that are over.
func noModelStepRan(runs []run) claim {
	stopped := false
	for _, r := range runs {
		if !r.Finished || len(r.jobs) == 0 {
			return claim{fail: "nothing shows that no model step ran: the run has not finished, or lists no jobs"}
		}
		for _, job := range r.jobs {
			if job.State == "failure" && isGate(r.workflow, job.Name) {
				stopped = true
			} else if job.State != "skipped" {
				return claim{fail: fmt.Sprintf("a model step may have run: the job %q ended in %s, and is no authorize job that a denial stopped",
					job.Name, job.State)}
			}
		}
	}
	return claim{stopped, "no model step: the authorize job failed, and every other job was skipped",
		"nothing shows that no model step ran: no authorize job failed"}
}

func numbersOf(pulls []github.Pull) string {
	var numbers []string
	for _, pull := range pulls {
		numbers = append(numbers, fmt.Sprint("#", pull.Number))
	}
	return strings.Join(numbers, ", ")
}
