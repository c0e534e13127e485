package hub

import (
	"context"
	"path"

	"github.com/google/go-github/v62/github"
)

// StartWorkflow starts a workflow, by its file's name, on a branch.
func (r *Repo) StartWorkflow(ctx context.Context, file, branch string) error {
	create := func() (WorkflowRun, error) {
		event := github.CreateWorkflowDispatchEventRequest{Ref: branch}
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
