package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/markdown"
)

// askVerb answers a question about the code, and changes nothing.
type askVerb struct {
	sources  prompt.Sources
	branches branch.Reader
	advisor  crew.Advisor
}

// askAnswer has the form of ask.json.
type askAnswer struct {
	Answer string `json:"answer"`
}

func (v askVerb) run(ctx context.Context) (outcome.Outcome, error) {
	if v.sources.Steering == "" {
		return outcome.Outcome{}, outcome.Refuse("Comment {ask} with your question after it.", "there is no question")
	}
	work, brief, err := briefAbout(ctx, v.sources, v.branches, func(about []prompt.Passage) prompt.Brief {
		return prompt.Brief{Role: "ask", Task: "Answer the question in STEERING. The other passages are its context.", Passages: about}
	})
	if err != nil {
		return outcome.Outcome{}, err
	}
	said, err := crew.Consult(ctx, v.advisor, work, brief, askAnswer.check)
	return said.outcome(work), err
}

// briefAbout finds the code that the command's issue or pull request is about, and says where its change is.
func briefAbout(
	ctx context.Context, sources prompt.Sources, branches branch.Reader, briefFor func(about []prompt.Passage) prompt.Brief,
) (*branch.Work, prompt.Brief, error) {
	work, err := branches.About(ctx, sources.Issue.Issue)
	if err != nil {
		return nil, prompt.Brief{}, err
	}
	about, err := sources.CommandOn(ctx, work.Issue)
	if err != nil || !work.Begun() {
		return work, briefFor(about), err
	}
	forkPoint, err := branches.ForkPoint(ctx, work)
	return work, briefFor(about).With(fmt.Sprintf("`git diff %.12s HEAD` shows the change under discussion.", forkPoint)), err
}

func (a askAnswer) outcome(work *branch.Work) outcome.Outcome {
	headline := fmt.Sprintf("a model's answer, as of %.12s.", work.Tip)
	return outcome.Outcome{Kind: outcome.Done, Mention: true, Headline: headline, Detail: markdown.Inert(a.Answer)}
}

func (a askAnswer) check() error {
	if strings.TrimSpace(a.Answer) == "" {
		return errors.New("the answer is empty")
	}
	return nil
}
