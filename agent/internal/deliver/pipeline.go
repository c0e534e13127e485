// Package deliver takes a brief, or a plan, to a reviewed pull request with the ready label. It stops there.
package deliver

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/pull"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/markdown"
)

// Pipeline is develop, push, open, review and release, for one developer.
type Pipeline struct {
	Publisher
	Reviewer  crew.Reviewer
	Commenter pull.Commenter
	Findings  pull.Findings
	Requester pull.Requester
	Labels    issue.Labels
	Log       *actions.Log
}

// Deliver takes a brief to a pull request, and on through the review if the checks pass. about is what the reviewer is told.
func (p Pipeline) Deliver(ctx context.Context, w *branch.Work, brief prompt.Brief, about []prompt.Passage) (outcome.Outcome, error) {
	result, err := p.deliver(ctx, w, brief, about)
	return result, resumable(w, err)
}

func (p Pipeline) deliver(ctx context.Context, w *branch.Work, brief prompt.Brief, about []prompt.Passage) (outcome.Outcome, error) {
	if w.Begun() {
		forkPoint, err := p.Branches.ForkPoint(ctx, w)
		if err != nil {
			return outcome.Outcome{}, err
		}
		brief = brief.With(fmt.Sprintf("`git diff %.12s HEAD` shows the branch's change so far.", forkPoint))
	}
	session := p.Developer.At(w)
	defer session.Close()
	made, err := p.developAndPush(ctx, w, session, brief)
	switch {
	case err != nil:
		return outcome.Outcome{}, err
	case made.WantsPerson():
		return outcome.Outcome{}, p.whyUnfinished(ctx, w, made)
	case !w.Begun():
		return changedNothing(made), nil
	}
	if err := p.Pull.Open(ctx, w, made.TitleOr(p.Title), markdown.Inert(made.Summary), !made.Finished()); err != nil {
		return outcome.Outcome{}, err
	}
	if err := p.whyUnfinished(ctx, w, made); err != nil {
		return outcome.Outcome{}, err
	}
	if p.Pull.IsOurs(w) {
		return p.reviewAndRelease(ctx, w, session, about)
	}
	// A person's pull request is theirs to call ready.
	if w.Tip == session.Start.Tip {
		return changedNothing(made), nil
	}
	detail := markdown.Paragraphs(markdown.Quote(made.Summary), p.Requester.StartCI(ctx, w))
	return outcome.Outcome{Kind: outcome.Done, Headline: fmt.Sprintf("pushed %.12s.", w.Tip), Detail: detail}, nil
}

func changedNothing(made crew.Attempt) outcome.Outcome {
	return outcome.Outcome{Kind: outcome.NoChange, Headline: "the worker changed nothing.", Detail: markdown.Quote(made.Summary)}
}

// Delivered is the outcome for work that is ready already and has not moved since.
func (p Pipeline) Delivered(ctx context.Context, w *branch.Work) (outcome.Outcome, bool) {
	if !p.Pull.IsReady(w) {
		return outcome.Outcome{}, false
	}
	p.Pull.Record.OnBranch(w.Branch)
	p.Pull.Record.InPull(w.Pull.Number)
	p.Labels.Add(ctx, issue.Worked)
	return ready(w, ""), true
}
