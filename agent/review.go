package agent

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// review posts a model's review of a pull request.
func (v verb) review(ctx context.Context, commenter deliver.Commenter) (report.Outcome, error) {
	work, err := v.branches.Existing(ctx, v.issue.Issue, v.sources.Trusts)
	if err != nil {
		return report.Outcome{}, err
	}
	if work.Pull == nil {
		return report.Outcome{}, report.Refuse("{fix} finishes the work and opens one.", "this issue has no pull request yet")
	}
	result, err := v.reviewPull(ctx, commenter, work)
	v.changes.Pull, result.Changes = work.Pull.Number, &v.changes
	return result, err
}

// reviewPull does not pay for the same review again on a plain repeat of the command.
func (v verb) reviewPull(ctx context.Context, commenter deliver.Commenter, work *branch.Work) (report.Outcome, error) {
	number := work.Pull.Number
	if asked := v.command; asked.Steering+asked.Engine+asked.Model+asked.Effort == "" {
		earlier, err := commenter.EarlierReview(ctx, work)
		if err != nil {
			return report.Outcome{}, err
		}
		if earlier != nil {
			headline := fmt.Sprintf("#%d was reviewed at this commit already. Add steering text for another review.", number)
			return v.afterReview(ctx, work, headline, earlier.Changes), nil
		}
	}

	defer v.labels.Show(ctx, state.Reviewing)()
	about, err := v.sources.CommandOn(ctx, work.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	review, err := v.reviewer.Review(ctx, work, about)
	if err != nil {
		return report.Outcome{}, err
	}
	if err := commenter.PostReview(ctx, work, review); err != nil {
		return report.Outcome{}, err
	}
	headline := fmt.Sprintf("#%d is reviewed at %.12s: %s.", number, work.Tip, markdown.Count(len(review.Findings), "finding"))
	return v.afterReview(ctx, work, headline, review.WantsChanges()), nil
}

func (v verb) afterReview(ctx context.Context, work *branch.Work, headline string, wantsChanges bool) report.Outcome {
	if wantsChanges {
		v.labels.Remove(ctx, state.Reviewing, state.Reviewed)
		v.labels.Add(ctx, state.ChangesWanted)
		next := report.Hint("{fix} works through the findings.")
		if work.Pull.Fork {
			next = "The findings are for its author, since we cannot push to a fork."
		}
		return report.Outcome{Kind: report.Done, Headline: headline, Next: next}
	}
	v.labels.Remove(ctx, state.Reviewing, state.ChangesWanted)
	v.labels.Add(ctx, state.Reviewed)
	return report.Outcome{Kind: report.Done, Headline: headline}
}
