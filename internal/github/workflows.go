package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/lazy"
)

// Workflow is a workflow that GitHub knows of. Its file may be on another branch than the default, and a built-in one has none.
type Workflow struct {
	Path    string
	Enabled bool
}

// Workflows lists the repository's workflows. One in an unknown state counts as enabled.
func (r *Repo) Workflows(ctx context.Context) ([]Workflow, error) {
	convert := func(w *rest.Workflow) Workflow {
		return Workflow{Path: w.GetPath(), Enabled: !strings.HasPrefix(w.GetState(), "disabled")}
	}
	workflows, err := list(convert, func(page rest.ListOptions) ([]*rest.Workflow, *rest.Response, error) {
		found, response, err := r.api.Actions.ListWorkflows(ctx, r.owner, r.name, &page)
		if err != nil {
			return nil, nil, err
		}
		return found.Workflows, response, nil
	})
	return workflows, explain(err, "actions: read", "list the workflows")
}

// HasReviewers reports whether the jobs of an environment wait for a person's approval.
func (r *Repo) HasReviewers(ctx context.Context, environment string) (bool, error) {
	found, _, err := r.api.Repositories.GetEnvironment(ctx, r.owner, r.name, url.PathEscape(environment))
	if err != nil || found == nil {
		return false, explain(err, "actions: read", "read the environment %s", environment)
	}
	return slices.ContainsFunc(found.ProtectionRules, func(rule *rest.ProtectionRule) bool { return len(rule.Reviewers) > 0 }), nil
}

// StartWorkflow starts a workflow, by its file's name, on a branch.
func (r *Repo) StartWorkflow(ctx context.Context, file, branch string) error {
	create := func() (WorkflowRun, error) {
		event := rest.CreateWorkflowDispatchEventRequest{Ref: branch}
		_, err := r.api.Actions.CreateWorkflowDispatchEventByFileName(ctx, r.owner, r.name, file, event)
		return WorkflowRun{}, explain(err, "actions: write", "start the workflow %s, which needs a workflow_dispatch trigger", file)
	}
	existing := func() ([]WorkflowRun, error) {
		tip, err := r.BranchTip(ctx, branch)
		if err != nil || tip == "" {
			return nil, err
		}
		return r.WorkflowRuns(ctx, tip)
	}
	isOurs := func(run WorkflowRun) bool { return run.Event == "workflow_dispatch" && path.Base(run.Path) == file }
	_, err := createOnce(ctx, r, create, existing, isOurs)
	return err
}

// runWithPath adds the workflow's path, which go-github's type leaves out.
type runWithPath struct {
	rest.WorkflowRun
	Path string `json:"path"`
}

var refAfterPath = lazy.Regexp(`(\.ya?ml)@.*`)

// file is the path without the "@ref" that GitHub sometimes puts after it. A file's own name may hold an @ too.
func (run runWithPath) file() string { return refAfterPath().ReplaceAllString(run.Path, "$1") }

func listRuns[T any](ctx context.Context, r *Repo, query url.Values, convert func(runWithPath) T) ([]T, error) {
	return list(convert, func(page rest.ListOptions) ([]runWithPath, *rest.Response, error) {
		var found struct {
			Runs []runWithPath `json:"workflow_runs"`
		}
		response, err := r.getPage(ctx, "actions/runs", query, page, &found)
		return found.Runs, response, err
	})
}

// CommentRun is a workflow run that a comment started. GitHub does not say which comment.
type CommentRun struct {
	ID       int64
	Title    string // the issue's, unless the workflow sets run-name
	Path     string // the workflow's file
	URL      string
	State    string // as in CheckRun
	Finished bool
}

// CommentRuns lists the workflow runs that a person's comments have started since then.
func (r *Repo) CommentRuns(ctx context.Context, login string, since time.Time) ([]CommentRun, error) {
	convert := func(run runWithPath) CommentRun {
		return CommentRun{
			ID: run.GetID(), Title: run.GetDisplayTitle(), Path: run.file(), URL: run.GetHTMLURL(),
			State: stateOf(run.GetStatus(), run.GetConclusion()), Finished: run.GetStatus() == "completed",
		}
	}
	query := url.Values{"event": {"issue_comment"}, "actor": {login}, "created": {">=" + since.UTC().Format(time.RFC3339)}}
	runs, err := listRuns(ctx, r, query, convert)
	return runs, explain(err, "actions: read", "list the workflow runs that %s started", login)
}

// RunCreatedAt is when a workflow run was asked for. Neither a wait in a queue nor a re-run changes that.
func (r *Repo) RunCreatedAt(ctx context.Context, run int64) (time.Time, error) {
	found, _, err := r.api.Actions.GetWorkflowRunByID(ctx, r.owner, r.name, run)
	at := found.GetCreatedAt().Time
	return at, explain(requireField("time", !at.IsZero(), err), "actions: read", "read when run %d was started", run)
}

// A CancelledRun is a workflow run that a person ended, or whose place in a queue another run took.
type CancelledRun struct {
	Path string // the workflow's file
	At   time.Time
}

// CancelledRuns lists the newest hundred.
func (r *Repo) CancelledRuns(ctx context.Context) (runs []CancelledRun, err error) {
	var found struct {
		Runs []runWithPath `json:"workflow_runs"`
	}
	query := url.Values{"status": {"cancelled"}, "exclude_pull_requests": {"true"}}
	_, err = r.getPage(ctx, "actions/runs", query, rest.ListOptions{PerPage: pageSize}, &found)
	for _, run := range found.Runs {
		runs = append(runs, CancelledRun{run.file(), run.GetUpdatedAt().Time})
	}
	return runs, explain(requireField("list", found.Runs != nil, err), "actions: read", "list the cancelled workflow runs")
}

// Job is one job of a workflow run.
type Job struct {
	ID       int64 // also its check run's
	Name     string
	State    string // as in CheckRun
	RanAStep bool   // of the workflow's. A job fails without one if the minutes are spent, or no runner takes it.
}

// isAStepThatRan leaves out the two that the runner adds to every job.
func isAStepThatRan(step *rest.TaskStep) bool {
	return !slices.Contains([]string{"queued", "pending", "skipped"}, stateOf(step.GetStatus(), step.GetConclusion())) &&
		step.GetName() != "Set up job" && step.GetName() != "Complete job"
}

// Jobs lists the jobs of a run's newest attempt, the skipped ones too.
func (r *Repo) Jobs(ctx context.Context, run int64) ([]Job, error) {
	convert := func(job *rest.WorkflowJob) Job {
		return Job{
			ID: job.GetID(), Name: job.GetName(), State: stateOf(job.GetStatus(), job.GetConclusion()),
			RanAStep: slices.ContainsFunc(job.Steps, isAStepThatRan),
		}
	}
	jobs, err := list(convert, func(page rest.ListOptions) ([]*rest.WorkflowJob, *rest.Response, error) {
		found, response, err := r.api.Actions.ListWorkflowJobs(ctx, r.owner, r.name, run, &rest.ListWorkflowJobsOptions{ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return found.Jobs, response, nil
	})
	return jobs, explain(err, "actions: read", "list the jobs of run %d", run)
}

// RerunFailedJobs starts a run's failed jobs again, with those that depend on them.
func (r *Repo) RerunFailedJobs(ctx context.Context, run int64) error {
	create := func() (string, error) {
		_, err := r.api.Actions.RerunFailedJobsByID(ctx, r.owner, r.name, run)
		return "", explain(err, "actions: write", "re-run the failed jobs of run %d", run)
	}
	statusNow := func() ([]string, error) {
		found, _, err := r.api.Actions.GetWorkflowRunByID(ctx, r.owner, r.name, run)
		return []string{found.GetStatus()}, err
	}
	_, err := createOnce(ctx, r, create, statusNow, func(status string) bool { return status != "completed" })
	return err
}

// CancelRun asks a run to stop, if it has not finished. Stopping takes a while.
func (r *Repo) CancelRun(ctx context.Context, run int64) error {
	_, err := r.api.Actions.CancelWorkflowRunByID(ctx, r.owner, r.name, run)
	if _, accepted := errors.AsType[*rest.AcceptedError](err); accepted {
		return nil
	}
	if err = explain(err, "actions: write", "cancel run %d", run); Status(err) == http.StatusConflict {
		return nil
	}
	return err
}
