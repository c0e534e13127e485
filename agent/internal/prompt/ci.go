package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxFailingChecks = 20
	maxLogs          = 4
	maxLogBytes      = 40_000 // of all logs together
)

// Checks is what CI reads.
type Checks interface {
	ci.Files
	ci.Logs
	CheckRuns(ctx context.Context, commit string) ([]github.CheckRun, error)
	CommitStatuses(ctx context.Context, commit string) ([]github.CommitStatus, error)
	WorkflowRuns(ctx context.Context, commit string) ([]github.WorkflowRun, error)
}

// CI tells a developer of the failures for which the merge gate would hold a commit.
type CI struct {
	GitHub   Checks
	Policy   ci.Policy
	Log      *actions.Log
	Redactor *redact.Redactor
	Self     state.Self
	Trusts   func(context.Context, github.User) (bool, error)
}

// Failing is those failures, with what each says of itself and the part of its log that shows the failure.
func (c CI) Failing(ctx context.Context, commit string) (Passage, error) {
	checks, noChecks := c.GitHub.CheckRuns(ctx, commit)
	statuses, noStatuses := c.GitHub.CommitStatuses(ctx, commit)
	runs, noRuns := c.GitHub.WorkflowRuns(ctx, commit)
	c.Log.WarnOf(noRuns) // The job need not have `actions: read`.
	facts := ci.Facts{Checks: checks, Statuses: statuses, Runs: runs}.WithoutForks()
	facts, noWorkflow := ci.NewReader(c.GitHub).LearnFailures(ctx, facts, c.Policy)
	c.Log.WarnOf(noWorkflow)
	failing := facts.Failing(c.Policy)
	failing = failing[:min(len(failing), maxFailingChecks)]
	for i, check := range failing {
		if at := slices.IndexFunc(runs, func(run github.WorkflowRun) bool {
			return run.ID == check.RunID
		}); at >= 0 && !c.trustsRun(ctx, runs[at]) {
			failing[i].Summary, failing[i].JobID = "Its log is left out, since someone who is not trusted started the run.", 0
		}
	}
	logs := c.logsOf(ctx, failing)
	var listed []string
	for _, check := range failing {
		said := markdown.Paragraphs(fmt.Sprintf("%.4000s", check.Summary), logs[check.JobID])
		listed = append(listed, fmt.Sprintf("%s: %s\n%s", check, check.State, said))
	}
	return Code("FAILING_CI", markdown.Paragraphs(listed...)), errors.Join(noChecks, noStatuses)
}

// trustsRun exists because a log echoes its event, such as a review's text or a pull request's title.
func (c CI) trustsRun(ctx context.Context, run github.WorkflowRun) bool {
	if ci.ByInsider(run) || run.Actor.Is(string(c.Self)) {
		return true
	}
	trusted, err := c.Trusts(ctx, run.Actor)
	c.Log.WarnOf(err)
	return trusted
}

// logsOf reads only the jobs of known runs, since any other may be a fork's. A job that was cancelled shows no failure.
func (c CI) logsOf(ctx context.Context, failing []ci.Check) map[int64]string {
	jobs := slices.DeleteFunc(slices.Clone(failing), func(check ci.Check) bool {
		return check.JobID == 0 || check.RunID == 0 || check.State == "cancelled"
	})
	jobs = jobs[:min(len(jobs), maxLogs)]
	logs := map[int64]string{}
	for _, job := range jobs {
		text, err := ci.FailureIn(ctx, c.GitHub, job.JobID, c.Redactor, maxLogBytes/len(jobs))
		logs[job.JobID] = text
		c.Log.WarnOf(err)
	}
	return logs
}
