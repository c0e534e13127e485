package agent

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// deferFindings moves a pull request's open findings into one issue. It calls no model, and cannot put the ready label.
func (v verb) deferFindings(ctx context.Context, commenter deliver.Commenter, findings deliver.Findings) (report.Outcome, error) {
	work, err := v.branches.About(ctx, v.issue.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	if work.Pull == nil {
		return report.Outcome{}, report.Refuse("Comment {defer} on the pull request.", "this issue has no open pull request of the action's")
	}
	open, err := commenter.OpenFindings(ctx, work)
	if err != nil {
		return report.Outcome{}, err
	}
	moved, err := findings.Defer(ctx, work.Pull.Number, open)
	result := report.Outcome{Kind: report.NoChange, Headline: fmt.Sprintf("#%d has no open finding to move.", work.Pull.Number)}
	switch {
	case moved.Count > 0:
		result.Kind, result.Headline = report.Done, fmt.Sprintf("moved %s to #%d.", markdown.Count(moved.Count, "finding"), moved.Issue)
	case moved.Issue != 0:
		result.Headline = fmt.Sprintf("the findings are in #%d already.", moved.Issue)
	}
	if moved.Kept > 0 {
		result.Detail = "Left on the pull request, so as not to spread: " + markdown.Count(moved.Kept, "grave security finding") + "."
	}
	if record, _ := state.PullOf(v.self, *work.Pull); work.Pull.Open && record.WithheldHead == work.Pull.Head.SHA {
		result.Next = "This does not put the ready label, which was withheld. If the change may be merged as it is, put the label on yourself."
	}
	return result, err
}
