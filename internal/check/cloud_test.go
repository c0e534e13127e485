package check_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
)

func TestACloudInPlaceOfAKey(t *testing.T) {
	const granted, role = "{contents: write, issues: write, pull-requests: write}", "bedrock-region: us-east-1, bedrock-role: a"
	given := func(inputs string, more ...string) files {
		return files{ours: strings.NewReplacer(append(more, `anthropic-api-key: "${{ secrets.LLM }}"`, inputs)...).Replace(gated)}
	}
	withIDToken := []string{granted, strings.Replace(granted, "}", ", id-token: write}", 1)}
	const foundryKey = `foundry-resource: lake, foundry-api-key: "${{ secrets.LLM }}"`
	expectEach(t, map[string]example{
		"a role":          {given(role, withIDToken...), ""},
		"no id-token":     {given(role), "error permissions ducks.yml:11"},
		"none with a PAT": {given(role + `, github-token: "${{ secrets.PAT }}"`), "error permissions ducks.yml:11"},
		"no permissions at all": {
			given(role, "permissions: "+granted, "name: a"), "warning permissions ducks.yml:9, error permissions ducks.yml:9",
		},
		"a key":               {given(foundryKey), ""},
		"a needless id-token": {given(foundryKey, withIDToken...), "warning permissions ducks.yml:11"},
		"a key in the file":   {given("foundry-resource: lake, foundry-api-key: abc"), "error cloud ducks.yml:14"},
		"half a login":        {given("foundry-resource: lake, foundry-client-id: a", withIDToken...), "error cloud ducks.yml:14"},
		"two clouds":          {given(foundryKey + ", bedrock-region: us-east-1"), "error cloud ducks.yml:14"},
		"no login":            {given("bedrock-region: us-east-1"), "warning cloud ducks.yml:14"},
		"another step's login": {
			given("bedrock-region: us-east-1}\n      - {uses: aws-actions/configure-aws-credentials@v5", withIDToken...), "",
		},
		"an ungated key": {
			files{ours: given(foundryKey)[ours] + "  extra: {steps: [{run: x, env: {K: '${{ secrets.LLM }}'}}]}\n"},
			"error ungated-key ducks.yml:15",
		},
	})
}

// A job with an id-token that it does not need, or without one that it does, would be a finding.
func TestEachFormOfTheWorkflowIsCleanOnEachCloud(t *testing.T) {
	for _, host := range cloud.All() {
		for _, form := range []setup.Workflow{{}, {App: true}, {PerVerb: true}, {Matrix: true}} {
			form.Action, form.Config, form.Cloud = setup.Action, config.Default(), host
			text, err := form.Render()
			if err != nil || strings.Contains(text, "ANTHROPIC") || !strings.Contains(text, host.Login[0]+": ${{ vars.AUTODUCKS_") {
				t.Fatalf("%v:\n%s", err, text)
			}
			expect(t, check.Run(t.Context(), tree(files{ours: text}), nil), "")
		}
	}
}
