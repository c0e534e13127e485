package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const fixTask = "This branch has work on the issue below. Finish it and mend it: see to each of STEERING, LAST_RUN, FAILING_CI, " +
	"REVIEWS and the open findings of EARLIER_REVIEW that is given. " +
	"Your summary is posted as your answer. Reproduce a failure before you fix it, and say so if a remark is mistaken or was dealt with."

// fixVerb continues existing work from its last failure, its failing CI and what trusted reviewers have said.
type fixVerb struct {
	issue    *issue.Snapshot
	issues   deliver.Issues
	sources  prompt.Sources
	ci       prompt.CI
	branches branch.Reader
	labels   issue.Labels
	tasks    issue.Tasks
	pipeline deliver.Pipeline
}

func (v fixVerb) run(ctx context.Context) (outcome.Outcome, error) {
	if v.tasks.ParentOf(v.issue.Issue) != 0 { // Its work is on its parent's branch.
		return outcome.Outcome{Instead: command.Execute}, nil
	}
	work, err := v.branches.Existing(ctx, v.issue.Issue, v.sources.Trusts)
	if err == nil {
		err = v.branches.Bases.CanBePushedTo(work)
	}
	if err != nil {
		return outcome.Outcome{}, err
	}
	switch pending, err := deliver.IsUnfinishedPlan(ctx, v.issues, v.branches, work, v.issue.Issue); {
	case err != nil:
		return outcome.Outcome{}, err
	case pending && v.issue.IsPull:
		next := outcome.Hint(fmt.Sprintf("Comment {fix} on #%d.", work.Issue))
		return outcome.Outcome{}, outcome.Refuse(next, "the plan behind this pull request has tasks left")
	case pending:
		return outcome.Outcome{Instead: command.Execute}, nil
	}

	about, err := v.sources.CommandOn(ctx, work.Issue)
	if err != nil {
		return outcome.Outcome{}, err
	}
	feedback, awaited, err := v.feedbackOn(ctx, work)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if !v.issue.IsPull {
		defer v.labels.Show(ctx, state.Coding)()
	}
	brief := prompt.Brief{Passages: about, AlsoAs: "fix"}.With(fixTask, feedback...)
	if len(awaited.Threads) > 0 {
		brief = brief.With(answerThreadsTask)
	}
	v.pipeline.Finished = func(said crew.Account, pushed bool) { v.answerThreads(ctx, work, awaited, said, pushed) }
	result, err := v.pipeline.Deliver(ctx, work, brief, about)
	if err != nil {
		return result, err
	}
	reviewers, err := v.pipeline.Requester.AskAgain(ctx, work, awaited.Requests)
	v.pipeline.Log.WarnOf(err)
	if result.Next == deliver.MergeIt && len(reviewers) > 0 {
		result.Next = outcome.Hint("It waits for another review by " + markdown.Code(strings.Join(reviewers, ", ")) + ".")
	}
	return result, nil
}

func (v fixVerb) feedbackOn(ctx context.Context, work *branch.Work) ([]prompt.Passage, prompt.Awaited, error) {
	if work.Pull == nil {
		return nil, prompt.Awaited{}, nil
	}
	failing, noCI := v.ci.Failing(ctx, work.Tip)
	reviews, awaited, noReviews := v.sources.Reviews(ctx, work.Pull.Number)
	return []prompt.Passage{failing, reviews}, awaited, errors.Join(noCI, noReviews)
}
