package agent

import (
	"context"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/github"
)

// resolveVerb merges a pull request's base into its branch.
type resolveVerb struct {
	issue    *issue.Snapshot
	sources  prompt.Sources
	branches branch.Reader
	pipeline deliver.Pipeline
}

func (v resolveVerb) run(ctx context.Context) (outcome.Outcome, error) {
	work, err := v.branches.Existing(ctx, v.issue.Issue, v.sources.Trusts)
	if err == nil && work.Pull == nil {
		err = outcome.Refuse("{fix} finishes the work and opens one.", "this issue has no pull request yet")
	}
	if err == nil && !v.issue.IsPull { // An issue's work builds on the branch that it started from, which may not be where it goes.
		work, err = v.branches.Existing(ctx, github.Issue{Number: work.Pull.Number, IsPull: true}, v.sources.Trusts)
	}
	if err == nil {
		err = v.branches.Bases.CanBePushedTo(work)
	}
	if err != nil {
		return outcome.Outcome{}, err
	}
	about := func(ctx context.Context) ([]prompt.Passage, error) { return v.sources.CommandOn(ctx, work.Issue) }
	return deliver.Resolver{Pipeline: v.pipeline, About: about}.Resolve(ctx, work)
}
