package workflow_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/workflow"
)

func TestSlimAndBack(t *testing.T) {
	for root, want := range map[string]string{
		"org/autoducks-action@v1":       "org/autoducks-action/gate@v1",
		"acme/tools/ducks@release/next": "acme/tools/ducks/gate@release/next",
		"acme/gate@v2":                  "acme/gate/gate@v2",
		"docker://acme/gate@sha256:ab":  "docker://acme/gate@sha256:ab",
		"docker://ducks@sha256:ab":      "docker://ducks@sha256:ab",
	} {
		got := workflow.SlimReference(root, "gated-merge")
		if got != want || workflow.RootReference(got, "gated-merge") != root || workflow.RootReference(root, "gated-merge") != root {
			t.Errorf("%s: got %s, and back %s", root, got, workflow.RootReference(got, "gated-merge"))
		}
	}
}

func TestMode(t *testing.T) {
	for _, c := range []struct{ reference, input, want string }{
		{"org/autoducks-action/authorize@v1", "", "authorize"},
		{"Mia/Autoducks-Action/gate/@main", "", "gated-merge"},
		{"./autoducks-action/gate", "", "gated-merge"},
		{"org/autoducks-action/authorize@v1", "Run-Agent", "run-agent"},
		{"acme/fork/gate@v2", "gated-merge", "gated-merge"},
		{"org/autoducks-action@v1", "", ""},
		{"acme/quality/gate@v2", "", ""},
		{"acme/not-autoducks-action/authorize@v2", "", ""},
		{"acme/other@autoducks-action/authorize", "", ""},
	} {
		if got := workflow.ModeOf(c.reference, c.input); string(got) != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
