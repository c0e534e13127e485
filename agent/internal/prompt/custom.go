package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/project"
)

const maxAgentsListed = 50

// CustomAgent is the one of the repository's own agents that a command names.
type CustomAgent struct {
	Name   string // empty if the command has none that could be a folder's
	Config config.Config
	GitHub config.Files
	Tree   project.Tree // the default branch
}

// Load reads its file from the default branch, and refuses the command if that is missing or broken.
func (c CustomAgent) Load(ctx context.Context) (config.Agent, error) {
	if c.Name == "" {
		return config.Agent{}, c.unknown(ctx, "the command names no agent")
	}
	path := config.AgentPath(c.Name)
	content, err := c.GitHub.File(ctx, path)
	if github.IsNotFound(err) {
		return config.Agent{}, c.unknown(ctx, "the default branch has no "+path)
	} else if err != nil {
		return config.Agent{}, err
	}
	agent, err := c.Config.ParseAgent(c.Name, content)
	if err != nil {
		return agent, report.Refuse("Correct that on the default branch, and comment {retry} again.", "%s: %w", path, err)
	}
	return agent, nil
}

func (c CustomAgent) unknown(ctx context.Context, why string) error {
	paths, err := c.Tree.Paths(ctx)
	if err != nil {
		return fmt.Errorf("%s, and the others could not be listed: %w", why, err)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return config.AgentAt(path) == "" })
	if len(paths) == 0 {
		return report.WithDetail(report.Refuse("Add `.autoducks/custom/agents/NAME/agent.md` to the default branch.", "%s", why),
			"This repository has no agents of its own.")
	}
	list := markdown.Bullets(paths[:min(len(paths), maxAgentsListed)], func(path string) string {
		name := config.AgentAt(path)
		content, _ := c.Tree.Read(ctx, path, config.MaxAgentBytes+1) // What cannot be read shows as broken.
		agent, err := c.Config.ParseAgent(name, content)
		if err != nil {
			agent.Description = "Cannot run: " + err.Error()
		}
		return markdown.Code(name) + ": " + markdown.Line(fmt.Sprintf("%.200s", agent.Description))
	})
	return report.WithDetail(report.Refuse("Put one of these names after {agent}.", "%s", why), list)
}

// Brief makes the agent's instructions the task, outside the fence, as they are the maintainers'.
func (c CustomAgent) Brief(agent config.Agent, about []Passage) Brief {
	brief := Brief{
		Task: markdown.Paragraphs("Follow these instructions, which the maintainers wrote for their agent "+c.Name+".",
			agent.Instructions, "Those were the instructions. The passages are what you were called for."),
		Passages: about,
	}
	if len(agent.Labels) == 0 {
		return brief
	}
	return brief.With("In `labels`, choose those of LABELS that apply, if any.", Code("LABELS", strings.Join(agent.Labels, "\n")))
}
