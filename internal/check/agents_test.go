package check_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
)

func TestABrokenAgentIsReported(t *testing.T) {
	const good = "---\ndescription: Sorts\noutput: comment\n---\nSort it.\n"
	for want, given := range map[string]files{
		"":                        {config.AgentPath("sort"): good, config.Path: `{"security": {"per_agent": {"sort": {"allow": ["tri"]}}}}`},
		"error agents agent.md:0": {config.AgentPath("sort"): "Sort it."},
		"error strangers-trusted autoducks.json:2": {
			config.AgentPath("sort"): good, config.Path: `{"security": {"per_agent": {"sort":` + "\n" + `{"trusted_associations": ["NONE"]}}}}`,
		},
	} {
		expect(t, check.Run(t.Context(), tree(given), nil), want)
	}
}
