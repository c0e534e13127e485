package setup_test

import (
	"os"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
)

func TestTheWorkflowGetsAKeyForCodex(t *testing.T) {
	for name, c := range map[string]struct {
		config, flags        string
		hasKey               bool
		engine, secretsToAdd string
	}{
		"unasked":                {secretsToAdd: "ANTHROPIC"},
		"in a new repository":    {flags: "--codex", hasKey: true, engine: "codex", secretsToAdd: "OPENAI"},
		"beside a config":        {config: "{}", flags: "--codex", hasKey: true, secretsToAdd: "ANTHROPIC OPENAI"},
		"beside a chosen model":  {config: `{"defaults": {"model": "sonnet"}}`, flags: "--codex", hasKey: true, secretsToAdd: "ANTHROPIC OPENAI"},
		"beside a reviewer":      {config: `{"review": {"engine": "codex"}}`, flags: "--codex", hasKey: true, secretsToAdd: "ANTHROPIC OPENAI"},
		"for a config's reviews": {config: `{"review": {"engine": "codex"}}`, hasKey: true, secretsToAdd: "ANTHROPIC OPENAI"},
	} {
		t.Run(name, func(t *testing.T) {
			root, err := os.OpenRoot(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer root.Close()
			if c.config != "" && (root.Mkdir(".autoducks", 0o755) != nil || root.WriteFile(config.Path, []byte(c.config), 0o644) != nil) {
				t.Fatal("the config could not be written")
			}
			first, err := setup.Run(root, options(c.flags))
			var secrets []string
			for _, step := range first.Steps("", "") {
				if _, secret, found := strings.Cut(step.Text, "gh secret set "); found {
					secrets = append(secrets, strings.TrimSuffix(secret, "_API_KEY"))
				}
			}
			if err != nil || strings.Join(secrets, " ") != c.secretsToAdd {
				t.Errorf("the steps name %q (%v)", secrets, err)
			}
			again, err := setup.Run(root, options("--force")) // The flag need not be repeated.
			workflow, _ := root.ReadFile(".github/workflows/autoducks.yml")
			hasKey := strings.Contains(string(workflow), "openai-api-key: ${{ secrets.OPENAI_API_KEY }}")
			if err != nil || hasKey != c.hasKey || again.Form.Config.Defaults.Engine != c.engine {
				t.Errorf("engine %q (%v) and:\n%s", again.Form.Config.Defaults.Engine, err, workflow)
			}
		})
	}
}
