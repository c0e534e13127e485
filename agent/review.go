package agent

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// reviewVerb posts a model's review of a pull request.
type reviewVerb struct {
	issue     *issue.Snapshot
	sources   prompt.Sources
	branches  branch.Reader
	reviewer  crew.Reviewer
	commenter pull.Commenter
	labels    issue.Labels
	record    *outcome.Record
	anew      bool // A plain repeat does not pay for the same review again.
}

func (v reviewVerb) run(ctx context.Context) (outcome.Outcome, error) {
	work, err := v.branches.Existing(ctx, v.issue.Issue, v.sources.Trusts)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if work.Pull == nil {
		return outcome.Outcome{}, outcome.Refuse("{fix} finishes the work and opens one.", "this issue has no pull request yet")
	}
	number := work.Pull.Number
	v.record.InPull(number)
	if !v.anew {
		earlier, err := v.commenter.EarlierReview(ctx, work)
		if err != nil {
			return outcome.Outcome{}, err
		}
		if earlier != nil {
			headline := fmt.Sprintf("#%d was reviewed at this commit already. Add steering text for another review.", number)
			return v.conclude(ctx, work, headline, earlier.Changes), nil
		}
	}

	defer v.labels.Show(ctx, state.Reviewing)()
	about, err := v.sources.CommandOn(ctx, work.Issue)
	if err != nil {
		return outcome.Outcome{}, err
	}
	review, err := v.reviewer.Review(ctx, work, about)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if err := v.commenter.PostReview(ctx, work, review); err != nil {
		return outcome.Outcome{}, err
	}
	headline := fmt.Sprintf("#%d is reviewed at %.12s: %s.", number, work.Tip, markdown.Count(len(review.Findings), "finding"))
	return v.conclude(ctx, work, headline, review.WantsChanges()), nil
}

func (v reviewVerb) conclude(ctx context.Context, work *branch.Work, headline string, wantsChanges bool) outcome.Outcome {
	if wantsChanges {
		v.labels.Remove(ctx, state.Reviewing, state.Reviewed)
		v.labels.Add(ctx, state.ChangesWanted)
		next := outcome.Hint("{fix} works through the findings.")
		if work.Pull.Fork {
			next = "The findings are for its author, since we cannot push to a fork."
		}
		return outcome.Outcome{Kind: outcome.Done, Headline: headline, Next: next}
	}
	v.labels.Remove(ctx, state.Reviewing, state.ChangesWanted)
	v.labels.Add(ctx, state.Reviewed)
	return outcome.Outcome{Kind: outcome.Done, Headline: headline}
}
