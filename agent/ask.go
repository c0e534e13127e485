package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/markdown"
)

// askAnswer has the form of ask.json.
type askAnswer struct {
	Answer string `json:"answer"`
}

// ask answers a question about the code, and changes nothing.
func (v verb) ask(ctx context.Context) (report.Outcome, error) {
	if v.sources.Steering == "" {
		return report.Outcome{}, report.Refuse("Comment {ask} with your question after it.", "there is no question")
	}
	work, brief, err := v.briefAbout(ctx,
		prompt.Brief{Role: "ask", Task: "Answer the question in STEERING. The other passages are its context."})
	if err != nil {
		return report.Outcome{}, err
	}
	said, err := role.Ask(ctx, v.advisor, work, brief, askAnswer.check)
	return said.outcome(work), err
}

// briefAbout finds the code that the command's issue or pull request is about, and adds its text and its change to the brief.
func (v verb) briefAbout(ctx context.Context, brief prompt.Brief) (*branch.Work, prompt.Brief, error) {
	work, err := v.branches.About(ctx, v.issue.Issue)
	if err != nil {
		return nil, brief, err
	}
	about, err := v.sources.CommandOn(ctx, work.Issue)
	if brief.Passages = slices.Concat(about, brief.Passages); err != nil || !work.Begun() {
		return work, brief, err
	}
	forkPoint, err := v.branches.ForkPoint(ctx, work)
	return work, brief.With(fmt.Sprintf("`git diff %.12s HEAD` shows the change under discussion.", forkPoint)), err
}

func (a askAnswer) outcome(work *branch.Work) report.Outcome {
	headline := fmt.Sprintf("a model's answer, as of %.12s.", work.Tip)
	return report.Outcome{Kind: report.Done, Mention: true, Headline: headline, Detail: markdown.Inert(a.Answer)}
}

func (a askAnswer) check() error {
	if strings.TrimSpace(a.Answer) == "" {
		return errors.New("the answer is empty")
	}
	return nil
}
