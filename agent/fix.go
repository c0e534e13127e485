package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

const fixTask = "This branch has work on the issue below. Finish it and mend it: see to each of STEERING, LAST_RUN, FAILING_CI, " +
	"REVIEWS and the open findings of EARLIER_REVIEW that is given. " +
	"Your summary is posted as your answer. Reproduce a failure before you fix it, and say so if a remark is mistaken or was dealt with. " +
	"If CI failed only because of a flaky test that this branch did not touch, change nothing, say so, and answer `done`."

const answerThreadsTask = "For each numbered thread in REVIEWS, give a reply in `replies`; it is posted there."

const mendTitleTask = "If STEERING, FAILING_CI or REVIEWS finds fault with the pull request's title, which is PULL_TITLE, " +
	"give a new one as `pull_title`. That needs no change of a file. If you change no file and the title is to stay, repeat it as `title`."

// fix continues existing work from its last failure, its failing CI and what trusted reviewers have said.
func (v verb) fix(ctx context.Context, pipeline deliver.Pipeline, ci prompt.CI) (report.Outcome, error) {
	if state.ParentOf(v.self, v.issue.Issue) != 0 { // Its work is on its parent's branch.
		return report.Outcome{Instead: command.Execute}, nil
	}
	work, err := v.branches.Existing(ctx, v.issue.Issue, v.sources.Trusts)
	if err == nil {
		err = v.branches.Bases.CanBePushedTo(work)
	}
	if err != nil {
		return report.Outcome{}, err
	}
	switch pending, err := pipeline.HasTasksLeft(ctx, work, v.issue.Issue); {
	case err != nil:
		return report.Outcome{}, err
	case pending && v.issue.IsPull:
		next := report.Hint(fmt.Sprintf("Comment {fix} on #%d.", work.Issue))
		return report.Outcome{}, report.Refuse(next, "the plan behind this pull request has tasks left")
	case pending:
		return report.Outcome{Instead: command.Execute}, nil
	}

	about, err := v.sources.CommandOn(ctx, work.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	feedback, awaited, err := v.feedbackOn(ctx, ci, work)
	if err != nil {
		return report.Outcome{}, err
	}
	if !v.issue.IsPull {
		defer v.labels.Show(ctx, state.Coding)()
	}
	brief := prompt.Brief{Passages: about, AlsoAs: "fix"}.With(fixTask, feedback...)
	if len(awaited.Threads) > 0 {
		brief = brief.With(answerThreadsTask)
	}
	if awaited.Title != nil {
		brief = brief.With(mendTitleTask, prompt.Code("PULL_TITLE", work.Pull.Title))
	}
	return pipeline.Deliver(ctx, deliver.Job{Work: *work, Brief: brief, About: about, Awaited: awaited})
}

func (v verb) feedbackOn(ctx context.Context, ci prompt.CI, work *branch.Work) ([]prompt.Passage, prompt.Awaited, error) {
	if work.Pull == nil {
		return nil, prompt.Awaited{}, nil
	}
	failing, noCI := ci.Failing(ctx, work.Tip)
	reviews, awaited, noReviews := v.sources.Reviews(ctx, work.Pull.Number)
	awaited.CI = !failing.IsEmpty()
	if _, ours := state.PullOf(v.self, *work.Pull); ours || v.issue.IsPull { // No other title has been judged fit for a model.
		awaited.Title = prompt.TitleFaultIn(v.sources.Steering, failing)
	}
	return []prompt.Passage{failing, reviews}, awaited, errors.Join(noCI, noReviews)
}
