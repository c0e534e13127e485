package authorize

import (
	"context"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// Trust answers questions about people under one config. It asks GitHub for each fact
// at most once, so make one for each run. It is safe for concurrent use.
type Trust struct {
	*lookups
	security config.Security
	settings config.Config
}

// NewTrust makes no request.
func NewTrust(facts Facts, settings config.Config, log *actions.Log) *Trust {
	return &Trust{&lookups{facts: facts, log: log}, settings.Security, settings}
}

// policyMustAgree judges again, by the policy alone, whoever the repository admits. So no key of the repository's can widen trust.
func (t *Trust) policyMustAgree(judge func(*Trust) Trace) Trace {
	own := judge(t)
	if !own.Allowed || t.security.Policy == nil {
		return own
	}
	policy := judge(&Trust{t.lookups, *t.security.Policy, t.settings})
	if policy.Allowed {
		return own
	}
	for i, step := range policy.Steps {
		policy.Steps[i].Detail = "by the policy in extends: " + step.Detail
	}
	policy.Steps = append(own.Steps, policy.Steps...)
	return policy
}

// Counts reports whether the person's command bears on a merge, or for approve whether they are an approver.
// An agent that only comments changes nothing, so nobody's command for one counts.
func (t *Trust) Counts(ctx context.Context, person github.User, verb command.Verb) (bool, error) {
	if verb == command.Approve {
		return t.IsApprover(ctx, person)
	}
	if trace := t.MayRun(ctx, person, verb); !trace.Allowed || verb.Plain() != command.Agent {
		return trace.Allowed, trace.Err
	}
	agent, err := t.agentNamed(ctx, verb.AgentName())
	return agent.Pushes, err
}

// IsApprover reports whether the person has write access now and is trusted for approve.
func (t *Trust) IsApprover(ctx context.Context, person github.User) (bool, error) {
	if isDeleted(person) {
		return false, nil
	}
	if permission, err := t.permissionOf(ctx, person); err != nil || !permission.CanWrite() {
		return false, err
	}
	return t.MayRun(ctx, person, command.Approve).Result()
}
