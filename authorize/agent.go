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
func (r *Request) readAgent(ctx context.Context) error {
	if r.Command.Verb != command.Agent {
		return nil
	}
	agent, err := r.Trust.agentNamed(ctx, r.Command.Agent)
	if err != nil {
		return err
	}
	r.Command.OnlyComments = !agent.Pushes
	if command.CheckPair(r.Command.Engine, agent.Model) == nil {
		r.Command.Model = cmp.Or(r.Command.Model, agent.Model)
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
