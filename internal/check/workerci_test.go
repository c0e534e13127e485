package check_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
)

func TestTheWorkersCodeInCIIsAnErrorWhereCommandsWillBeRefused(t *testing.T) {
	const (
		builds = "jobs: {a: {steps: [{uses: actions/checkout@v6}]}}\n"
		steals = builds + "env: {T: '${{ secrets.NPM }}'}\n"
	)
	spares := func(login string) string {
		return strings.Replace(steals, "steps:", `if: "github.actor != '`+login+`'", steps:`, 1) + "on: push"
	}
	asApp := strings.Replace(gated, "mode: run-agent", "mode: run-agent, app-id: 1, app-private-key: '${{ secrets.APP }}'", 1)
	for _, test := range []struct {
		given files
		want  string
	}{
		{files{other: steals + "on: push"}, "warning other.yml secrets (`NPM`), so with an App's or a personal token every command"},
		{files{other: steals + "on: push", ours: asApp}, "error other.yml list `other.yml` in `worker.trusted_workflows`"},
		{files{other: steals + "on: {push: {branches: ['fix/*']}}", ours: asApp}, "error other.yml is refused"},
		{files{other: steals + "on: {pull_request: {branches: [master]}}", ours: asApp}, "error other.yml is refused"},
		{files{other: steals + "on: workflow_dispatch", config.Path: `{"merge": {"ci_workflows": ["other.yml"]}}`}, "error other.yml `NPM`"},
		{files{other: steals + "on: push", ours: asApp, config.Path: `{"worker": {"trusted_workflows": ["other.yml"]}}`}, ""},
		{files{other: spares("ducks[bot]"), ours: asApp}, "warning other.yml unless the action's App is `ducks[bot]`"},
		{files{other: strings.Replace(steals, "steps:", "environment: live, steps:", 1) + "on: push", ours: asApp},
			"warning other.yml unless its environment has required reviewers"},
		{files{other: spares("dependabot[bot]"), ours: asApp}, "error other.yml is refused"},
		{files{other: builds + "on: push", ours: asApp}, "warning other.yml add `permissions: {contents: read}`"},
		{files{other: builds + "on: push\npermissions: {issues: write}", ours: asApp}, "warning other.yml `issues: write`"},
	} {
		expectExposure(t, test.want, test.given)
		if forInit := check.WorkerCI(tree(test.given)); (len(forInit) == 1) != (test.want != "" && strings.Contains(test.given[other], "NPM")) {
			t.Errorf("%s\ninit is told %v", test.given[other], forInit)
		}
	}
}

// expectExposure wants no finding of the rule, or one with "level file words".
func expectExposure(t *testing.T, want string, given files) {
	t.Helper()
	var got []check.Finding
	for _, found := range check.Run(t.Context(), tree(given), nil) {
		if found.Rule == "worker-ci" {
			got = append(got, found)
		}
	}
	parts := strings.SplitN(want, " ", 3)
	fits := len(got) == 1 && want != "" && string(got[0].Level) == parts[0] && strings.HasSuffix(got[0].File, parts[1]) &&
		strings.Contains(got[0].Message, parts[2])
	if !fits && (want != "" || len(got) > 0) {
		t.Errorf("%s\nwant %q, got %v", given[other], want, got)
	}
}

func TestCIMustStartAfterAnUpdate(t *testing.T) {
	with := func(on, token, more string) files {
		return files{
			config.Path:                `{"merge": {"up_to_date": true` + more + `}}`,
			".github/workflows/ci.yml": "on: " + on,
			other: "on: workflow_dispatch\njobs: {sweep: {permissions: {actions: read, checks: read, statuses: read, contents: write, " +
				"issues: write, pull-requests: write}, steps: [{uses: acme/fork@v2, with: {mode: gated-merge, github-token: '" + token + "'}}]}}",
		}
	}
	expectEach(t, map[string]example{
		"the workflow's token": {with("pull_request", "", ""), "warning up-to-date autoducks.json:1"},
		"as a second choice":   {with("pull_request", "${{ secrets.PAT || github.token }}", ""), "note up-to-date autoducks.json:1"},
		"a personal token":     {with("pull_request", "${{ secrets.PAT }}", ""), ""},
		"CI that runs once":    {with("{pull_request: {types: [opened]}}", "${{ secrets.PAT }}", ""), "warning up-to-date autoducks.json:1"},
		"dispatched CI": {
			with("workflow_dispatch", "", `, "ci_workflows": ["ci.yml"]`), "error permissions ducks.yml:11, error permissions other.yml:2",
		},
	})
}
