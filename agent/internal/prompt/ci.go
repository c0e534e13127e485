package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	maxSaidBytes     = 4000   // of what one check says of itself, and again of its annotations
	maxCancelledJobs = 10     // that are asked whether they ran out of time
)

// Checks is what CI reads.
type Checks interface {
	ci.Files
	ci.Logs
	CheckRuns(ctx context.Context, commit string) ([]github.CheckRun, error)
	Annotations(ctx context.Context, check int64) ([]github.Annotation, error)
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
	all := c.withTimeouts(ctx, ci.Rank(facts.Failing(c.Policy)))
	failing := all[:min(len(all), maxFailingChecks)]
	for i, check := range failing {
		at := slices.IndexFunc(runs, func(run github.WorkflowRun) bool { return run.ID == check.RunID })
		switch {
		case at >= 0 && !c.trustsRun(ctx, runs[at]):
			failing[i].Summary, failing[i].JobID = "Its log is left out, since someone who is not trusted started the run.", 0
		case check.Summary == "":
		case noRuns != nil || c.strangerSharesCommit(ctx, runs):
			failing[i].Summary = "What it says is left out, since it may quote someone who is not trusted."
		default:
			failing[i].Summary = c.saidBy(ctx, check)
		}
	}
	logs := c.logsOf(ctx, failing)
	var listed []string
	for _, check := range failing {
		listed = append(listed, fmt.Sprintf("%.300s: %s\n%s", check, check.State, markdown.Paragraphs(check.Summary, logs[check.JobID])))
	}
	if more := len(all) - len(failing); more > 0 {
		listed = append(listed, fmt.Sprintf("(And %d more.)", more))
	}
	return Code("FAILING_CI", markdown.Paragraphs(listed...)), errors.Join(noChecks, noStatuses)
}

// withTimeouts ranks a job that ran out of time among the failures. GitHub calls it cancelled.
func (c CI) withTimeouts(ctx context.Context, ranked []ci.Check) []ci.Check {
	asked := 0
	for i, check := range ranked {
		if check.IsCancelled() && check.JobID != 0 && asked < maxCancelledJobs {
			asked++
			annotations, err := c.GitHub.Annotations(ctx, check.JobID)
			if c.Log.WarnOf(err); ci.RanOutOfTime(annotations) {
				ranked[i].State = "timed_out"
			}
		}
	}
	return ci.Rank(ranked)
}

// saidBy is a check's own report, which is all that another app gives. It is redacted first, since a cut can split a secret.
func (c CI) saidBy(ctx context.Context, check ci.Check) string {
	var remarks string
	if check.JobID != 0 {
		annotations, err := c.GitHub.Annotations(ctx, check.JobID)
		c.Log.WarnOf(err)
		remarks = markdown.Bullets(annotations, func(a github.Annotation) string { return fmt.Sprintf("%s:%d: %s", a.Path, a.Line, a.Message) })
	}
	fit := func(text string) string { return markdown.Cut(markdown.Reveal(c.Redactor.String(text)), maxSaidBytes) }
	return markdown.Paragraphs(fit(check.Summary), fit(remarks))
}

// strangerSharesCommit exists because a report does not say whose event it answers. It may quote a stranger's pull request
// for the same commit, or their review, and only the runs that those start give them away. Our own workflow reports nothing.
func (c CI) strangerSharesCommit(ctx context.Context, runs []github.WorkflowRun) bool {
	return slices.ContainsFunc(runs, func(run github.WorkflowRun) bool {
		onlyWokeUs := c.Policy.IsOwnWorkflow(run.Path) && strings.HasPrefix(run.Event, "pull_request_review")
		return run.Fork || !onlyWokeUs && !c.trustsRun(ctx, run)
	})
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

// logsOf reads only the jobs of known runs, since any other may be a fork's.
func (c CI) logsOf(ctx context.Context, failing []ci.Check) map[int64]string {
	jobs := slices.DeleteFunc(slices.Clone(failing), func(check ci.Check) bool {
		return check.JobID == 0 || check.RunID == 0 || check.FailedFast(failing)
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
