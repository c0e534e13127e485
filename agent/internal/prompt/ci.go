package prompt

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/hub"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxFailingChecks = 20

// Checks is what CI reads.
type Checks interface {
	CheckRuns(ctx context.Context, commit string) ([]hub.CheckRun, error)
	CommitStatuses(ctx context.Context, commit string) ([]hub.CommitStatus, error)
	WorkflowRuns(ctx context.Context, commit string) ([]hub.WorkflowRun, error)
}

// CI tells a developer of the failures for which the merge gate would hold a commit.
type CI struct {
	GitHub Checks
	Policy ci.Policy
	Log    *actions.Log
}

// Failing is those failures, with what each says of itself.
func (c CI) Failing(ctx context.Context, commit string) (Passage, error) {
	checks, noChecks := c.GitHub.CheckRuns(ctx, commit)
	statuses, noStatuses := c.GitHub.CommitStatuses(ctx, commit)
	runs, noRuns := c.GitHub.WorkflowRuns(ctx, commit)
	c.Log.WarnOf(noRuns) // The job need not have `actions: read`.
	failing := ci.Facts{Checks: checks, Statuses: statuses, Runs: runs}.Failing(c.Policy)
	var listed []string
	for _, check := range failing[:min(len(failing), maxFailingChecks)] {
		listed = append(listed, fmt.Sprintf("%s: %s\n%.4000s", check, check.State, check.Summary))
	}
	return Code("FAILING_CI", markdown.Paragraphs(listed...)), errors.Join(noChecks, noStatuses)
}
