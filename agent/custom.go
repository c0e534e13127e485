package agent

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// customAgent is what both kinds of the repository's own agents are handed.
type customAgent struct {
	file     prompt.CustomAgent
	sources  prompt.Sources
	branches branch.Reader
	labels   issue.Labels
	record   *outcome.Record
}

// load refuses a file whose output is no longer the one that the job was chosen for.
func (a customAgent) load(ctx context.Context, pushes bool) (config.Agent, error) {
	agent, err := a.file.Load(ctx)
	if err == nil && agent.Pushes != pushes {
		err = outcome.Refuse("Comment {retry} again.", "the agent's file has just changed")
	}
	return agent, err
}

func (a customAgent) label(ctx context.Context, agent config.Agent, chosen []string) {
	put, err := a.labels.AddListed(ctx, agent, chosen)
	if err != nil {
		a.record.Note("The labels " + crew.ListPaths(put) + " could not be put: " + markdown.Line(err.Error()))
	} else if len(put) > 0 {
		a.record.Note("Labels: " + crew.ListPaths(put) + ".")
	}
}

// commentingAgentVerb runs an agent whose output is a comment.
type commentingAgentVerb struct {
	customAgent
	advisor crew.Advisor
}

// agentAnswer has the form of agent.json.
type agentAnswer struct {
	askAnswer
	Labels []string `json:"labels"`
}

func (v commentingAgentVerb) run(ctx context.Context) (outcome.Outcome, error) {
	agent, err := v.load(ctx, false)
	if err != nil {
		return outcome.Outcome{}, err
	}
	work, brief, err := briefAbout(ctx, v.sources, v.branches, func(about []prompt.Passage) prompt.Brief { return v.file.Brief(agent, about) })
	if err != nil {
		return outcome.Outcome{}, err
	}
	brief.Role = "agent"
	said, err := crew.Consult(ctx, v.advisor, work, brief, agentAnswer.check)
	if err != nil {
		return outcome.Outcome{}, err
	}
	v.label(ctx, agent, said.Labels)
	return said.outcome(work), nil
}

// pushingAgentVerb runs an agent whose output is a pull request, or a commit on the one that there is.
type pushingAgentVerb struct {
	customAgent
	issues   deliver.Issues
	tasks    issue.Tasks
	pipeline deliver.Pipeline
}

func (v pushingAgentVerb) run(ctx context.Context) (outcome.Outcome, error) {
	agent, err := v.load(ctx, true)
	if err != nil {
		return outcome.Outcome{}, err
	}
	work, err := v.findWork(ctx)
	if err != nil {
		return outcome.Outcome{}, err
	}
	about, err := v.sources.CommandOn(ctx, work.Issue)
	if err != nil {
		return outcome.Outcome{}, err
	}
	if !v.sources.Issue.IsPull {
		defer v.labels.Show(ctx, state.Coding)()
	}
	pipeline := v.pipeline
	pipeline.Steering = v.file.Name + "\n" + pipeline.Steering // It must not take another command's finished work for its own.
	pipeline.Finished = func(account crew.Account, _ bool) { v.label(ctx, agent, account.Labels) }
	forReviewer := append([]prompt.Passage{prompt.Code("WHAT_THE_DEVELOPER_WAS_TOLD", agent.Instructions)}, about...)
	return pipeline.Deliver(ctx, work, v.file.Brief(agent, about), forReviewer)
}

// findWork refuses a plan that has tasks left, since the agent's pull request would close it.
func (v pushingAgentVerb) findWork(ctx context.Context) (work *branch.Work, err error) {
	on := v.sources.Issue.Issue
	if parent := v.tasks.ParentOf(on); parent != 0 {
		return nil, outcome.Refuse(outcome.Hint(fmt.Sprintf("Comment {retry} on #%d.", parent)), "this is one task of a plan")
	}
	if on.IsPull {
		work, err = v.branches.Existing(ctx, on, v.sources.Trusts)
	} else {
		work, err = v.branches.OnIssue(ctx, on)
	}
	if err != nil {
		return nil, err
	}
	switch pending, err := deliver.IsUnfinishedPlan(ctx, v.issues, v.branches, work, on); {
	case err != nil:
		return nil, err
	case pending:
		return nil, outcome.Refuse("{execute} on the issue finishes them. Or run the agent on an issue of its own.", "the plan has tasks left")
	}
	return work, v.branches.Bases.CanBePushedTo(work)
}
