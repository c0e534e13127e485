package agent

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/github"
)

// resolve merges a pull request's base into its branch.
func (v verb) resolve(ctx context.Context, pipeline deliver.Pipeline) (report.Outcome, error) {
	work, err := v.branches.Existing(ctx, v.issue.Issue, v.sources.Trusts)
	if err == nil && work.Pull == nil {
		err = report.Refuse("{fix} finishes the work and opens one.", "this issue has no pull request yet")
	}
	if err == nil && !v.issue.IsPull { // An issue's work builds on the branch that it started from, which may not be where it goes.
		work, err = v.branches.Existing(ctx, github.Issue{Number: work.Pull.Number, IsPull: true}, v.sources.Trusts)
	}
	if err == nil {
		err = v.branches.Bases.CanBePushedTo(work)
	}
	if err != nil {
		return report.Outcome{}, err
	}
	return pipeline.Deliver(ctx, deliver.Job{Work: *work, Merge: true})
}
