package authorize

import (
	"cmp"
	"context"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// readAgent lets an agent's file choose its job and its model. One that is missing or broken
// goes to the job that cannot push, where the verb says what is wrong.
func (c *inquiry) readAgent(ctx context.Context) error {
	if c.Command.Verb != command.Agent {
		return nil
	}
	agent, err := c.Trust.agentNamed(ctx, c.Command.Agent)
	if err != nil {
		return err
	}
	c.Command.OnlyComments = !agent.Pushes
	if command.CheckPair(c.Command.Engine, agent.Model) == nil {
		c.Command.Model = cmp.Or(c.Command.Model, agent.Model)
	}
	return nil
}

// agentNamed is zero for an agent whose file is missing or broken.
func (t *Trust) agentNamed(ctx context.Context, name string) (config.Agent, error) {
	return remember(t.lookups, "agent "+name, func() (agent config.Agent, _ error) {
		if name == "" {
			return agent, nil
		}
		content, err := t.facts.File(ctx, config.AgentPath(name))
		if err != nil && !github.IsNotFound(err) {
			return agent, err
		}
		agent, _ = t.settings.ParseAgent(name, content)
		return agent, nil
	})
}
