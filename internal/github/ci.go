package github

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// CheckRun is one job of a workflow, or one check of another app.
type CheckRun struct {
	ID, SuiteID, AppID int64
	Name               string
	State              string // the conclusion once it has completed, and the status until then
	Summary            string // what the check says of itself; a workflow's jobs say nothing
}

// CommitStatus is what a service outside the checks API says of a commit.
type CommitStatus struct{ Name, State string }

// WorkflowRun is one run of a workflow. Its jobs are the check runs of its suite.
type WorkflowRun struct {
	ID, SuiteID, WorkflowID int64
	Name, Path, Event       string
	Titled                  bool   // Name is also the run's title, as it is where the workflow sets run-name
	State                   string // as in CheckRun
	CreatedAt               time.Time
	Actor                   User // who caused it
	Fork                    bool // it ran for a branch of another repository, or of one that is gone
}

func stateOf(status, conclusion string) string {
	if status == "completed" {
		return conclusion
	}
	return status
}

func checkRunFrom(check *rest.CheckRun) CheckRun {
	return CheckRun{
		ID: check.GetID(), SuiteID: check.GetCheckSuite().GetID(), AppID: check.GetApp().GetID(),
		Name: check.GetName(), State: stateOf(check.GetStatus(), check.GetConclusion()), Summary: check.GetOutput().GetSummary(),
	}
}

// CheckRuns lists a commit's check runs. Those of superseded workflow runs are among them.
func (r *Repo) CheckRuns(ctx context.Context, commit string) ([]CheckRun, error) {
	checks, err := list(checkRunFrom, func(page rest.ListOptions) ([]*rest.CheckRun, *rest.Response, error) {
		found, response, err := r.api.Checks.ListCheckRunsForRef(ctx, r.owner, r.name, commit, &rest.ListCheckRunsOptions{ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return found.CheckRuns, response, nil
	})
	return checks, explain(err, "checks: read", "list the checks of %.12s", commit)
}

func commitStatusFrom(status *rest.RepoStatus) CommitStatus {
	return CommitStatus{Name: status.GetContext(), State: status.GetState()}
}

// CommitStatuses lists a commit's newest status of each name.
func (r *Repo) CommitStatuses(ctx context.Context, commit string) ([]CommitStatus, error) {
	statuses, err := list(commitStatusFrom, func(page rest.ListOptions) ([]*rest.RepoStatus, *rest.Response, error) {
		found, response, err := r.api.Repositories.GetCombinedStatus(ctx, r.owner, r.name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return found.Statuses, response, nil
	})
	return statuses, explain(err, "statuses: read", "list the statuses of %.12s", commit)
}

func workflowRunFrom(run runWithPath) WorkflowRun {
	return WorkflowRun{
		ID: run.GetID(), SuiteID: run.GetCheckSuiteID(), WorkflowID: run.GetWorkflowID(), Name: run.GetName(), Path: run.file(),
		Event: run.GetEvent(), State: stateOf(run.GetStatus(), run.GetConclusion()), CreatedAt: run.GetCreatedAt().Time,
		Actor: UserFrom(run.GetActor(), ""), Titled: run.GetName() == run.GetDisplayTitle(),
		Fork: run.GetHeadRepository().GetFullName() != run.GetRepository().GetFullName(),
	}
}

// WorkflowRuns lists a commit's workflow runs, with those that have no job yet.
func (r *Repo) WorkflowRuns(ctx context.Context, commit string) ([]WorkflowRun, error) {
	runs, err := listRuns(ctx, r, url.Values{"head_sha": {commit}}, workflowRunFrom)
	return runs, explain(err, "actions: read", "list the workflow runs of %.12s", commit)
}

// getPage reads one page of a list for which go-github's types will not do.
func (r *Repo) getPage(ctx context.Context, route string, query url.Values, page rest.ListOptions, into any) (*rest.Response, error) {
	query.Set("per_page", strconv.Itoa(page.PerPage))
	query.Set("page", strconv.Itoa(max(page.Page, 1)))
	request, err := r.api.NewRequest(http.MethodGet, "repos/"+r.FullName()+"/"+route+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	return r.api.Do(ctx, request, into)
}
