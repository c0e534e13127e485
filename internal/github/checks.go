package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/markdown"
)

// CheckRun is one job of a workflow, or one check of another app.
type CheckRun struct {
	ID, SuiteID, AppID int64
	Name               string
	State              string // the conclusion once it has completed, and the status until then
	Summary            string // what the check says of itself; a workflow's jobs say nothing
	Took               time.Duration
}

// CommitStatus is what a service outside the checks API says of a commit.
type CommitStatus struct{ Name, State, Description string }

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
	said := check.GetOutput()
	return CheckRun{
		ID: check.GetID(), SuiteID: check.GetCheckSuite().GetID(), AppID: check.GetApp().GetID(),
		Name: check.GetName(), State: stateOf(check.GetStatus(), check.GetConclusion()),
		Summary: markdown.Paragraphs(said.GetTitle(), said.GetSummary(), said.GetText()),
		Took:    max(check.GetCompletedAt().Sub(check.GetStartedAt().Time), 0),
	}
}

// CheckRuns lists a commit's check runs, including those of superseded workflow runs.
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

// Annotation is a check's remark on a line, or GitHub's on how a job ended.
type Annotation struct {
	Path, Message string
	Line          int
}

// Annotations are the first 100 of a check run.
func (r *Repo) Annotations(ctx context.Context, check int64) (all []Annotation, _ error) {
	found, _, err := r.api.Checks.ListCheckRunAnnotations(ctx, r.owner, r.name, check, &rest.ListOptions{PerPage: pageSize})
	for _, one := range found {
		all = append(all, Annotation{Path: one.GetPath(), Message: one.GetMessage(), Line: one.GetStartLine()})
	}
	return all, explain(err, "checks: read", "list the annotations of check %d", check)
}

func commitStatusFrom(status *rest.RepoStatus) CommitStatus {
	return CommitStatus{Name: status.GetContext(), State: status.GetState(), Description: status.GetDescription()}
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

// logTimeouts is how many request timeouts the download of one log may take.
const logTimeouts = 6

// CopyJobLog streams a job's log, which is not redacted. What came before an error has been written.
func (r *Repo) CopyJobLog(ctx context.Context, job int64, to io.Writer) error {
	address, response, err := r.api.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, job, 1)
	if err != nil && response != nil { // go-github gives these no type.
		doing := fmt.Sprintf("read the log of job %d", job)
		return &Error{Doing: doing, Needs: "actions: read", Status: response.StatusCode, Message: http.StatusText(response.StatusCode)}
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, logTimeouts*r.transport.timeout)
		defer cancel()
		err = downloadWithoutToken(ctx, address.String(), to)
	}
	return explain(err, "", "read the log of job %d", job)
}

// downloadWithoutToken goes around our transport: the address is signed, and the server is not GitHub's API.
func downloadWithoutToken(ctx context.Context, address string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("its store answered " + response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
