package check_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
)

func TestEachEngineInUseHasItsKey(t *testing.T) {
	const (
		everywhere, reviews = `{"defaults": {"engine": "codex"}}`, `{"review": {"engine": "codex"}}`
		missing             = "warning no-key ducks.yml:14"
	)
	onlyOpenAI := strings.Replace(gated, "anthropic-api-key", "openai-api-key", 1)
	both := strings.Replace(gated, "anthropic-api-key", `openai-api-key: "${{ secrets.GPT }}", anthropic-api-key`, 1)
	reading := func(secret string) string {
		return both + "  extra: {steps: [{run: x, env: {OPENAI_API_KEY: '${{ secrets." + secret + " }}'}}]}\n"
	}
	expectEach(t, map[string]example{
		"Codex with its key":           {files{ours: onlyOpenAI, config.Path: everywhere}, ""},
		"Codex without":                {withConfig(everywhere), missing},
		"a key that no config chooses": {files{ours: onlyOpenAI}, missing},
		"a reviewer with its key":      {files{ours: both, config.Path: reviews}, ""},
		"a reviewer without":           {withConfig(reviews), missing},
		"a developer without":          {files{ours: onlyOpenAI, config.Path: reviews}, missing},
		"another verb's model":         {withConfig(`{"defaults": {"per_agent": {"ask": {"model": "gpt-6-luna"}}}}`), ""},
		"the key outside the gate":     {files{ours: reading("GPT")}, "error ungated-key ducks.yml:15"},
		"the project's own key":        {files{ours: reading("OPENAI_API_KEY")}, ""},
	})
}

func TestEachFormOfTheWorkflowIsCleanWithCodex(t *testing.T) {
	for _, form := range []setup.Workflow{{}, {PerVerb: true}, {Matrix: true}} {
		form.Action, form.Config, form.Codex = setup.Action, config.Default(), true
		text, err := form.Render()
		if err != nil {
			t.Fatal(err)
		}
		expect(t, check.Run(t.Context(), tree(files{ours: text, config.Path: `{"defaults": {"engine": "codex"}}`}), nil), "")
	}
}
