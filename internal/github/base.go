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
		associatedPullRequests(first: 10) { nodes { number } }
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
	NodeID, SHA string
	MayFail     bool // some check of it has failed or is running, whether or not that check is CI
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
			line = append(line, LineCommit{commit.ID, commit.OID, cmp.Or(commit.StatusCheckRollup.State, "SUCCESS") != "SUCCESS"})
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
	Pulls    []int      // one of them may have brought it
	Checks   []CheckRun // those that have ended, so a failure stands while its job is run again
	Statuses []CommitStatus
	Runs     []WorkflowRun
	FailedAt time.Time // of the last failure
}

type pushNode struct {
	URL                    string
	AssociatedPullRequests nodes[struct{ Number int }]
	Status                 struct {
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
		CheckRuns nodes[struct {
			DatabaseID       int64
			Name, Conclusion string
			CompletedAt      time.Time
		}]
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
	push := Push{URL: node.URL}
	noted := func(state string, at time.Time) string {
		if slices.Contains([]string{"FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE", "ACTION_REQUIRED"}, state) && at.After(push.FailedAt) {
			push.FailedAt = at
		}
		return strings.ToLower(state) // as REST spells it
	}
	for _, pull := range node.AssociatedPullRequests.Nodes {
		push.Pulls = append(push.Pulls, pull.Number)
	}
	for _, status := range node.Status.Contexts {
		push.Statuses = append(push.Statuses, CommitStatus{status.Context, noted(status.State, status.CreatedAt)})
	}
	for _, suite := range node.CheckSuites.Nodes {
		if run := suite.WorkflowRun; run != nil && (run.Event != "push" || suite.Branch.Name != branch) {
			continue
		} else if run != nil {
			push.Runs = append(push.Runs, WorkflowRun{
				ID: run.DatabaseID, SuiteID: suite.DatabaseID, WorkflowID: run.Workflow.DatabaseID, Name: run.Workflow.Name, Event: run.Event,
				Path:  ".github/workflows/" + path.Base(run.Workflow.ResourcePath),
				State: stateOf(strings.ToLower(suite.Status), noted(suite.Conclusion, suite.CreatedAt)),
			})
		}
		for _, job := range suite.CheckRuns.Nodes {
			if state := noted(job.Conclusion, job.CompletedAt); state != "" {
				push.Checks = append(push.Checks, CheckRun{ID: job.DatabaseID, SuiteID: suite.DatabaseID, Name: job.Name, State: state})
			}
		}
	}
	return push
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
