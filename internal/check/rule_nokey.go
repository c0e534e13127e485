package check

import (
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

func modelJobsHaveAKey(r *repository, report reporter) {
	for _, s := range r.steps(workflow.RunAgent) {
		isSet := func(name string) bool { return hasVariable(s, name) }
		hasKey := s.Input("anthropic-api-key").Exists() || s.Input("claude-code-oauth-token").Exists() ||
			slices.ContainsFunc([]string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"}, isSet)
		chosen, _ := cloudOf(s)
		verbs, hasOpenAIKey := verbsOf(s, r.config.Grammar), s.Input("openai-api-key").Exists()
		policyMayChooseCodex := hasOpenAIKey && r.config.Extends != ""
		if !hasKey && chosen.Name == "" && r.config.Uses(command.Claude, verbs...) && !policyMayChooseCodex {
			fix := "set its anthropic-api-key or claude-code-oauth-token input from a secret"
			if hasOpenAIKey {
				fix = "its openai-api-key is for Codex, so set defaults.engine to codex in the config, or " + fix
			}
			report(Warning, s.Input("mode").Place, "this step calls a model and is given no key; %s", fix)
		}
		if !hasOpenAIKey && r.config.Uses(command.Codex, verbs...) {
			report(Warning, s.Input("mode").Place,
				"the config has this step run Codex, and it is given no key; set its openai-api-key input from a secret, as `init --force` does")
		}
	}
}

func callsModel(s workflow.Step, grammar command.Grammar) bool {
	return s.Mode() == workflow.RunAgent && slices.ContainsFunc(verbsOf(s, grammar), command.Verb.CallsModel)
}
