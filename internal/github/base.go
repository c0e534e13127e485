package github

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"
)

const (
	lineQuery = `query($owner: String!, $name: String!, $ref: String!) {
	repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { target { ... on Commit { history(first: 100) {
		nodes { id oid parents(first: 1) { nodes { oid } } statusCheckRollup { state } } } } } } } }`

	// A push makes a commit's first suites. Every schedule and comment adds one to the default branch's tip, so REST would need many pages.
	pushesQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on Commit { url
		associatedPullRequests(first: 10) { nodes { number merged baseRefName } }
		status { contexts { context state createdAt } }
		checkSuites(first: 30) { nodes { databaseId status conclusion createdAt branch { name }
			workflowRun { databaseId event workflow { databaseId name resourcePath } }
			checkRuns(first: 100, filterBy: {checkType: ALL}) { nodes { databaseId name conclusion completedAt } } } } } } }`

	revertMutation = `mutation($id: ID!, $title: String!, $body: String!) {
		revertPullRequest(input: {pullRequestId: $id, title: $title, body: $body}) { revertPullRequest { number } } }`

	readCI = "contents: read`, `actions: read`, `checks: read` and `statuses: read"
)

type nodes[T any] struct{ Nodes []T }

// A LineCommit is one commit of a branch's own line, which follows first parents.
type LineCommit struct {
	NodeID, SHA     string
	Failed, MayFail bool // some check of it, CI or not, has failed; one has failed or is running
}

// Line lists a branch's own commits among its last 100, newest first.
func (r *Repo) Line(ctx context.Context, branch string) (line []LineCommit, err error) {
	var data struct {
		Repository struct {
			Ref struct {
				Target struct {
					History nodes[struct {
						ID, OID           string
						Parents           nodes[struct{ OID string }]
						StatusCheckRollup struct{ State string }
					}]
				}
			}
		}
	}
	err = r.graphQL(ctx, lineQuery, map[string]any{"owner": r.owner, "name": r.name, "ref": "refs/heads/" + branch}, &data)
	var next string
	for _, commit := range data.Repository.Ref.Target.History.Nodes {
		if line == nil || commit.OID == next {
			state := cmp.Or(commit.StatusCheckRollup.State, "SUCCESS")
			line = append(line, LineCommit{commit.ID, commit.OID, isFailure(state), state != "SUCCESS"})
			for _, parent := range commit.Parents.Nodes {
				next = parent.OID
			}
		}
	}
	return line, explain(requireField("commits", line != nil, err), readCI, "read the last commits of %s", branch)
}

// A Push is what ran because a commit reached a branch, and what outside services say of that commit.
type Push struct {
	URL      string
	Pull     int        // the merged pull request that brought it, or 0
	Checks   []CheckRun // a result stands while its job is run again, and if that is cancelled
	Statuses []CommitStatus
	Runs     []WorkflowRun
	FailedAt map[CheckKey]time.Time
}

// A CheckKey names a job, a whole run if it has no name, or an outside service's check if it has no run.
type CheckKey struct {
	RunID int64
	Name  string
}

type jobNode struct {
	DatabaseID       int64
	Name, Conclusion string
	CompletedAt      time.Time
}

type pushNode struct {
	URL                    string
	AssociatedPullRequests nodes[struct {
		Number      int
		Merged      bool
		BaseRefName string
	}]
	Status struct {
		Contexts []struct {
			Context, State string
			CreatedAt      time.Time
		}
	}
	CheckSuites nodes[struct {
		DatabaseID         int64
		Status, Conclusion string
		CreatedAt          time.Time
		Branch             struct{ Name string }
		WorkflowRun        *struct {
			DatabaseID int64
			Event      string
			Workflow   struct {
				DatabaseID         int64
				Name, ResourcePath string
			}
		}
		CheckRuns nodes[jobNode]
	}]
}

// Pushes has one entry for each commit, in the same order.
func (r *Repo) Pushes(ctx context.Context, branch string, commits []LineCommit) (pushes []Push, err error) {
	var ids []string
	for _, commit := range commits {
		ids = append(ids, commit.NodeID)
	}
	var data nodes[pushNode]
	err = r.graphQL(ctx, pushesQuery, map[string]any{"ids": ids}, &data)
	whole := len(data.Nodes) == len(ids)
	for _, node := range data.Nodes {
		pushes, whole = append(pushes, node.pushTo(branch)), whole && node.CheckSuites.Nodes != nil
	}
	return pushes, explain(requireField("checks", whole, err), readCI, "read the checks of %s", branch)
}

func (node pushNode) pushTo(branch string) Push {
	push := Push{URL: node.URL, FailedAt: map[CheckKey]time.Time{}}
	noted := func(check CheckKey, state string, at time.Time) string {
		if isFailure(state) {
			push.FailedAt[check] = at
		}
		return strings.ToLower(state) // as REST spells it
	}
	for _, pull := range node.AssociatedPullRequests.Nodes {
		if pull.Merged && pull.BaseRefName == branch {
			push.Pull = pull.Number
		}
	}
	for _, status := range node.Status.Contexts {
		state := noted(CheckKey{0, status.Context}, status.State, status.CreatedAt)
		push.Statuses = append(push.Statuses, CommitStatus{Name: status.Context, State: state})
	}
	for _, suite := range node.CheckSuites.Nodes {
		var runID int64
		if run := suite.WorkflowRun; run != nil && (run.Event != "push" || suite.Branch.Name != branch) {
			continue
		} else if run != nil {
			runID = run.DatabaseID
			push.Runs = append(push.Runs, WorkflowRun{
				ID: runID, SuiteID: suite.DatabaseID, WorkflowID: run.Workflow.DatabaseID, Name: run.Workflow.Name, Event: run.Event,
				Path:  ".github/workflows/" + path.Base(run.Workflow.ResourcePath),
				State: stateOf(strings.ToLower(suite.Status), noted(CheckKey{RunID: runID}, suite.Conclusion, suite.CreatedAt)),
			})
		}
		for _, job := range withoutKnockOnFailures(suite.CheckRuns.Nodes, isFailure(suite.Conclusion)) {
			state := noted(CheckKey{runID, job.Name}, job.Conclusion, job.CompletedAt)
			check := CheckRun{ID: job.DatabaseID, SuiteID: suite.DatabaseID, Name: job.Name, State: cmp.Or(state, "in_progress")}
			if state == "" || state == "cancelled" {
				check.ID = 0 // So it counts as the oldest, and replaces no result.
			}
			push.Checks = append(push.Checks, check)
		}
	}
	return push
}

// withoutKnockOnFailures drops a failure that follows another job's cancellation, as that of an `if: always()` summary does,
// unless the whole run failed. It goes by the order of their ends, since a re-run takes the run's conclusion away.
func withoutKnockOnFailures(jobs []jobNode, runFailed bool) (kept []jobNode) {
	slices.SortStableFunc(jobs, func(a, b jobNode) int { return a.CompletedAt.Compare(b.CompletedAt) })
	cancelled := map[string]bool{}
	for _, job := range jobs {
		if delete(cancelled, job.Name); job.Conclusion == "CANCELLED" {
			cancelled[job.Name] = true
		}
		if runFailed || len(cancelled) == 0 || !isFailure(job.Conclusion) {
			kept = append(kept, job)
		}
	}
	return kept
}

func isFailure(state string) bool {
	return slices.Contains([]string{"FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE", "ACTION_REQUIRED"}, state)
}

// Revert has GitHub make a branch that undoes a merged pull request, and open a pull request from it. After an error it may be there.
func (r *Repo) Revert(ctx context.Context, pull Pull, title, body string) (number int, err error) {
	var data struct {
		RevertPullRequest struct{ RevertPullRequest struct{ Number int } }
	}
	err = r.graphQLOnce(ctx, revertMutation, map[string]any{"id": pull.NodeID, "title": title, "body": body}, &data)
	number = data.RevertPullRequest.RevertPullRequest.Number
	return number, explain(requireField("pull request", number != 0, err), useQueue, "revert #%d", pull.Number)
}

// CommitMessages lists the messages of a branch's commits since a time, newest first, and at most 1,000.
func (r *Repo) CommitMessages(ctx context.Context, branch string, since time.Time) ([]string, error) {
	message := func(commit *rest.RepositoryCommit) string { return commit.GetCommit().GetMessage() }
	messages, err := list(message, func(page rest.ListOptions) ([]*rest.RepositoryCommit, *rest.Response, error) {
		options := rest.CommitsListOptions{SHA: branch, Since: since, ListOptions: page}
		found, response, err := r.api.Repositories.ListCommits(ctx, r.owner, r.name, &options)
		if err == nil && page.Page == maxClosedPages {
			response.NextPage = 0
		}
		return found, response, err
	})
	return messages, ignoreGone(explain(err, "contents: read", "list the commits of %s", branch))
}
