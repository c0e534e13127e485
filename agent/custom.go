package agent

import (
	"context"
	"fmt"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/state"
)

// loadAgent refuses a file whose output is no longer the one that the job was chosen for.
func loadAgent(ctx context.Context, file prompt.CustomAgent, pushes bool) (config.Agent, error) {
	agent, err := file.Load(ctx)
	if err == nil && agent.Pushes != pushes {
		err = report.Refuse("Comment {retry} again.", "the agent's file has just changed")
	}
	return agent, err
}

// agentAnswer has the form of agent.json.
type agentAnswer struct {
	askAnswer
	Labels []string `json:"labels"`
}

// commentingAgent runs one of the repository's own agents whose output is a comment.
func (v verb) commentingAgent(ctx context.Context, file prompt.CustomAgent) (report.Outcome, error) {
	agent, err := loadAgent(ctx, file, false)
	if err != nil {
		return report.Outcome{}, err
	}
	work, brief, err := v.briefAbout(ctx, file.Brief(agent, nil))
	if err != nil {
		return report.Outcome{}, err
	}
	brief.Role = "agent"
	said, err := role.Ask(ctx, v.advisor, work, brief, agentAnswer.check)
	if err != nil {
		return report.Outcome{}, err
	}
	v.record.Note(v.labels.AddListed(ctx, agent, said.Labels))
	return said.outcome(work), nil
}

// pushingAgent runs one whose output is a pull request, or a commit on the one that there is.
func (v verb) pushingAgent(ctx context.Context, file prompt.CustomAgent, pipeline deliver.Pipeline) (report.Outcome, error) {
	agent, err := loadAgent(ctx, file, true)
	if err != nil {
		return report.Outcome{}, err
	}
	work, err := v.workForAgent(ctx, pipeline)
	if err != nil {
		return report.Outcome{}, err
	}
	about, err := v.sources.CommandOn(ctx, work.Issue)
	if err != nil {
		return report.Outcome{}, err
	}
	if !v.issue.IsPull {
		defer v.labels.Show(ctx, state.Coding)()
	}
	forReviewer := append([]prompt.Passage{prompt.Code("WHAT_THE_DEVELOPER_WAS_TOLD", agent.Instructions)}, about...)
	return pipeline.Deliver(ctx, deliver.Job{Work: *work, Brief: file.Brief(agent, about), About: forReviewer, Agent: agent,
		AgentName: file.Name})
}

// workForAgent refuses a plan that has tasks left, since the agent's pull request would close it.
func (v verb) workForAgent(ctx context.Context, pipeline deliver.Pipeline) (work *branch.Work, err error) {
	on := v.issue.Issue
	if parent := state.ParentOf(v.self, on); parent != 0 {
		return nil, report.Refuse(report.Hint(fmt.Sprintf("Comment {retry} on #%d.", parent)), "this is one task of a plan")
	}
	if on.IsPull {
		work, err = v.branches.Existing(ctx, on, v.sources.Trusts)
	} else {
		work, err = v.branches.OnIssue(ctx, on)
	}
	if err != nil {
		return nil, err
	}
	switch pending, err := pipeline.HasTasksLeft(ctx, work, on); {
	case err != nil:
		return nil, err
	case pending:
		return nil, report.Refuse("{execute} on the issue finishes them. Or run the agent on an issue of its own.", "the plan has tasks left")
	}
	return work, v.branches.Bases.CanBePushedTo(work)
}
