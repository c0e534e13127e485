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
	work, err := v.branches.About(ctx, v.sources.Issue.Issue)
	if err != nil {
		return outcome.Outcome{}, err
	}
	about, err := v.sources.CommandOn(ctx, work.Issue)
	if err != nil {
		return outcome.Outcome{}, err
	}
	brief := prompt.Brief{Role: "ask", Task: "Answer the question in STEERING. The other passages are its context.", Passages: about}
	if work.Begun() {
		forkPoint, err := v.branches.ForkPoint(ctx, work)
		if err != nil {
			return outcome.Outcome{}, err
		}
		brief = brief.With(fmt.Sprintf("`git diff %.12s HEAD` shows the change under discussion.", forkPoint))
	}
	said, err := crew.Consult(ctx, v.advisor, work, brief, askAnswer.check)
	headline := fmt.Sprintf("a model's answer, as of %.12s.", work.Tip)
	return outcome.Outcome{Kind: outcome.Done, Mention: true, Headline: headline, Detail: markdown.Inert(said.Answer)}, err
}

func (a askAnswer) check() error {
	if strings.TrimSpace(a.Answer) == "" {
		return errors.New("the answer is empty")
	}
	return nil
}
