package github

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	rest "github.com/google/go-github/v62/github"
)

// Workflow is a workflow that GitHub knows of. Its file may be on another branch than the default, and a built-in one has none.
type Workflow struct {
	Path    string
	Enabled bool
}

// Workflows takes a state that it does not know for enabled.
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
