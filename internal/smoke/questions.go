package smoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/clock"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/sandbox"
	"github.com/org/autoducks-action/internal/workflow"
)

const (
	// ledgerJobs each write once, which stays far below GitHub's secondary limits of 100 requests at once and 80 writes a minute.
	ledgerJobs = 20
	// looksForCI take about a minute at the default pause. The commit was pushed before the run ended, so CI has had longer than that.
	looksForCI = 12

	scratchBody = "The smoke test tries the ledger on this issue. The sums in its titles are made up, and count toward no limit."
	runAgain    = "Run the test again."
	tellUs      = "send this report to the action's maintainers."
)

func (t *test) couldNotTell(err error) (Result, string) {
	return Unknown, "A request failed: " + t.quote(err.Error()) + ". " + runAgain
}

func (t *test) tryLedger(ctx context.Context) (Result, string) {
	var err error
	if t.scratch, err = t.GitHub.CreateIssue(context.WithoutCancel(ctx), t.title("ledger"), scratchBody); err != nil {
		return t.couldNotTell(err)
	}
	t.sayf(OK, "opened #%d, to write %d entries there at once", t.scratch.Number, ledgerJobs)
	began := time.Now()
	switch err := ledger.Race(ctx, t.GitHub, t.scratch.Number, ledgerJobs); {
	case github.IsTemporary(err) || ctx.Err() != nil && err != nil:
		return t.couldNotTell(err)
	case err != nil:
		return Fail, "Jobs that start together may overspend or fail: " + t.quote(err.Error()) +
			". Set a limit with your model's provider, and " + tellUs
	}
	return OK, fmt.Sprintf("GitHub kept %d parallel entries in one order, in %.1f s, and the job after them was refused.",
		ledgerJobs, time.Since(began).Seconds())
}

// readRun answers the questions that the maintainer's command settles, however its run has ended.
func (t *test) readRun(ctx context.Context, seen evidence) {
	t.heading = "What the run shows"
	log := t.logOf(ctx, seen.gateRuns())
	t.noteFacts(seen, log)
	t.answer(sandboxQuestion)(t.judgeSandbox(log))
	t.answer(signingQuestion)(t.judgeSigning(ctx, seen.pulls, log))
	t.answer(ciQuestion)(t.judgeCI(ctx, seen.pulls))
}

// runLog is what the jobs have logged, and why some of it is missing. GitHub's API does not give a step's summary.
type runLog struct {
	text   string
	unread error
}

func (t *test) logOf(ctx context.Context, runs []run) (log runLog) {
	var text strings.Builder
	for _, r := range runs {
		for _, job := range r.jobs {
			if job.RanAStep {
				log.unread = cmp.Or(log.unread, t.GitHub.CopyJobLog(ctx, job.ID, &text))
			}
		}
	}
	log.text = text.String()
	return log
}

// anError starts the pattern for a line that only the runner can write, since the action disarms "##[" in all that it logs.
const anError = `##\[error\].*?`

// find returns the group of the first line that matches the pattern after its timestamp, or "".
func (l runLog) find(pattern string) string {
	if found := regexp.MustCompile(`(?m)^\S+Z ` + pattern).FindStringSubmatch(l.text); found != nil {
		return strings.TrimSpace(found[1])
	}
	return ""
}

func (t *test) judgeSandbox(log runLog) (Result, string) {
	if refusal := log.find(anError + `(the sandbox (?:refused|needs) .*)`); refusal != "" {
		return Fail, "The run says " + t.quote(refusal) + ". Use a runner with Docker and Linux 5.14 or later. If it is one, " + tellUs
	} else if protections := log.find(sandbox.Probed + `(.*)`); protections != "" {
		return OK, "It passed on " + t.quote(protections) + "."
	} else if log.unread != nil {
		return t.couldNotTell(log.unread)
	}
	return Unknown, "The run's log names no sandbox. If the run failed, mend that, and otherwise update the action. " + runAgain
}

const noPull = "The command opened no pull request. Mend that first."

func (t *test) judgeSigning(ctx context.Context, pulls []github.Pull, log runLog) (Result, string) {
	if refusal := log.find(anError + `(GitHub (?:did not sign|signs no commit|signed) .*)`); refusal != "" {
		return Fail, "The run says " + t.quote(refusal) + ". Use an App on a server that signs, or do without signed commits."
	} else if len(pulls) == 0 {
		return Unknown, noPull
	}
	head, err := t.GitHub.Origin(ctx, pulls[0].Head.SHA)
	wanted := t.config.Commits.Sign
	if err == nil && !wanted {
		wanted, err = t.GitHub.RequiresSignatures(ctx, pulls[0].Base.Branch)
	}
	switch {
	case head.ByGitHub:
		return OK, "GitHub signed the pull request's commit, and shows it as verified."
	case err != nil:
		return t.couldNotTell(err)
	case wanted:
		return Fail, "Commits must be signed here, but GitHub does not show its signature on the pull request's commit. " +
			"Set `commits.sign` if it is off. If it is on, " + tellUs
	}
	return Off, "Neither the config nor the base asks for signed commits. To try them, set `commits.sign`."
}

func (t *test) judgeCI(ctx context.Context, pulls []github.Pull) (Result, string) {
	if len(pulls) == 0 {
		return Unknown, noPull
	}
	pull := pulls[0]
	needsApproval := pull.Author.Is(github.WorkflowLogin) && len(t.config.Merge.CIWorkflows) == 0
	due, filtered, err := t.ciFor(ctx, pull)
	switch {
	case err != nil:
		return t.couldNotTell(err)
	case len(due) == 0 && !filtered:
		return Off, "No enabled workflow tests a pull request. The test does not look at CI outside GitHub Actions."
	case len(due) == 0 && !needsApproval:
		return Unknown, "Your CI's path filters leave out the test's file in `.autoducks/`. Watch the checks of the next real pull request."
	}
	for look := 1; ; look++ {
		runs, err := t.GitHub.WorkflowRuns(ctx, pull.Head.SHA)
		// A run that another account caused proves nothing, and the label that this test puts can cause one.
		runs = slices.DeleteFunc(runs, func(r github.WorkflowRun) bool {
			return !slices.Contains(due, r.Path) || !r.Actor.Is(pull.Author.Login)
		})
		started := slices.IndexFunc(runs, func(r github.WorkflowRun) bool {
			return !slices.Contains([]string{"action_required", "startup_failure", "skipped"}, r.State)
		})
		switch {
		case err != nil:
			return t.couldNotTell(err)
		case needsApproval:
			return Off, "The action uses the workflow's token, for which GitHub starts no CI unattended. " + t.describe(runs) +
				" Give the action an App, or list your CI in `merge.ci_workflows`."
		case started >= 0:
			return OK, t.describe(runs[started : started+1])
		case look == looksForCI:
			return Fail, t.quote(path.Base(due[0])) + " should have started. " + t.describe(runs) +
				" Check that workflow's triggers, `merge.ci_workflows`, and whether the repository's Actions settings ask for approval."
		case look == 1:
			t.sayf(Wait, "for CI to start on #%d", pull.Number)
		}
		clock.Sleep(ctx, t.Poll) // After an interrupt the next request fails.
	}
}

// ciFor lists the paths of the workflows that should test the pull request, and says whether a filter on paths leaves any out.
func (t *test) ciFor(ctx context.Context, pull github.Pull) (due []string, filtered bool, _ error) {
	change := workflow.Change{
		Branch: pull.Head.Branch, Base: pull.Base.Branch, Actor: pull.Author.Login, Author: pull.Author.Login,
		Dispatched: t.config.Merge.CIWorkflows,
	}
	reader := ci.NewReader(t.GitHub)
	all, err := t.GitHub.Workflows(ctx)
	for _, listed := range all {
		files, unread := reader.Read(ctx, []string{listed.Path})
		if err = errors.Join(err, unread); !listed.Enabled || len(files) == 0 {
			continue
		}
		if jobs, leftOut := change.Testers(files[0], files, []string{t.file()}); len(jobs) > 0 && leftOut {
			filtered = true
		} else if len(jobs) > 0 || files[0].Err != nil { // A file that cannot be parsed may be CI.
			due = append(due, listed.Path)
		}
	}
	return due, filtered, err
}

func (t *test) describe(runs []github.WorkflowRun) string {
	if len(runs) == 0 {
		return "GitHub lists no run of CI."
	}
	return fmt.Sprintf("GitHub made a run of %s on %s, whose state is %s.",
		t.quote(path.Base(runs[0].Path)), t.quote(runs[0].Event), t.quote(runs[0].State))
}

// quote keeps another's words as text. It redacts first, since a cut or an escape could hide a secret from the redactor.
func (t *test) quote(text string) string {
	return markdown.Code(fmt.Sprintf("%.400s", t.Redactor.String(text)))
}
