package setup

import (
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/templates"
)

// ModelSteps say how to give the workflow an account for each engine that it needs.
func ModelSteps(form templates.Workflow) (steps []string) {
	if form.Config.Uses(command.Claude, command.All()...) || form.Cloud.Name != "" {
		steps = claudeSteps(form.Cloud)
	}
	if form.Codex {
		steps = append(steps, "Add the repository secret OPENAI_API_KEY: gh secret set OPENAI_API_KEY")
	}
	if form.Codex && !usesCodex(form.Config) {
		steps = append(steps, "Nothing in the config chooses Codex. Put engine:codex on a command, or see the manual's docs/codex.md.")
	}
	return steps
}

// claudeSteps say how to give the workflow its account for Claude.
func claudeSteps(host cloud.Cloud) []string {
	if host.Name == "" {
		return []string{"Add the repository secret ANTHROPIC_API_KEY (or CLAUDE_CODE_OAUTH_TOKEN): gh secret set ANTHROPIC_API_KEY"}
	}
	store := "Store where it is, as variables:"
	for _, input := range append([]string{host.Place}, host.Login...) {
		store += "\n   gh variable set " + templates.Variable(input)
	}
	for _, input := range host.Optional {
		store += "\n   gh variable set " + templates.Variable(input) + "   # optional"
	}
	return []string{"Have " + host.Title + " trust this repository's OIDC token, as the manual's docs/clouds.md shows.", store}
}
