package hub

import (
	"context"

	"github.com/google/go-github/v62/github"
)

// StartWorkflow starts a workflow, by its file's name, on a branch.
func (r *Repo) StartWorkflow(ctx context.Context, file, branch string) error {
	event := github.CreateWorkflowDispatchEventRequest{Ref: branch}
	_, err := r.api.Actions.CreateWorkflowDispatchEventByFileName(ctx, r.owner, r.name, file, event)
	return explain(err, "actions: write", "start the workflow %s, which needs a workflow_dispatch trigger", file)
}
