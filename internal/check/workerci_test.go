package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
)

func TestWhatAWorkersBranchCanStart(t *testing.T) {
	const (
		checkout = "{uses: actions/checkout@v6}"
		secret   = "{run: make, env: {T: '${{ secrets.NPM }}'}}"
		steals   = "steps: [" + checkout + ", " + secret + "]"
		ofHead   = "steps: [{uses: actions/checkout@v6, with: {ref: '${{ github.event.%s }}'}}, " + secret + "]"
		named    = "warning other.yml secrets (NPM)"
	)
	for _, test := range []struct{ on, job, want string }{
		{"push", steals, named},
		{"[pull_request]", steals, named},
		{"merge_group", steals, named},
		{"create", steals, named},
		{"create", "if: github.ref_type == 'tag', " + steals, ""},
		{"pull_request_review", steals, named},
		{"pull_request_review_comment", steals, named},
		{"{push: {branches: ['**']}}", steals, named},
		{"{push: {branches: ['fix/*']}}", steals, named},
		{"{push: {branches-ignore: [main], tags: [v1]}}", steals, named},
		{"{push: {branches: [main, 'release/**']}}", steals, ""},
		{"{push: {branches-ignore: ['feature**', 'fix**']}}", steals, ""},
		{"{push: {tags: ['*']}}", steals, ""},
		{"{pull_request: {branches: [main]}}", steals, named},
		{"{pull_request: {branches: [gh-pages]}}", steals, ""},
		{"{pull_request: {types: [closed]}}", steals, ""},
		{"workflow_dispatch", steals, ""},
		{"pull_request_target", steals, ""},
		{"pull_request_target", fmt.Sprintf(ofHead, "pull_request.head.sha"), named},
		{"pull_request_target", fmt.Sprintf(ofHead, "pull_request.base.sha"), ""},
		{"pull_request_target", "steps: [{run: gh pr checkout 1}, " + secret + "]", named},
		{"{workflow_run: {workflows: [Tests]}}", steals, ""},
		{"{workflow_run: {workflows: [Tests]}}", fmt.Sprintf(ofHead, "workflow_run.head_sha"), named},
		{"{workflow_run: {workflows: [Tests], branches: [main]}}", fmt.Sprintf(ofHead, "workflow_run.head_sha"), ""},
		{"push", "steps: [" + secret + "]", ""},
		{"push", "if: github.ref == 'refs/heads/main', " + steals, ""},
		{"push", "steps: [" + checkout + ", {if: github.ref_type == 'tag', run: '${{ secrets.NPM }}'}]", ""},
		{"push", "steps: [" + checkout + ", {run: '${{ secrets.GITHUB_TOKEN }}'}]", ""},
		{"push", "environment: live, " + steals, "note other.yml required reviewers"},
		{"push", "permissions: {id-token: write}, steps: [" + checkout + "]", "warning other.yml `id-token: write`"},
		{"push", "permissions: write-all, steps: [" + checkout + "]", "warning other.yml `write-all`"},
		{"push", "uses: acme/ci/.github/workflows/go.yml@v1, secrets: inherit", "warning other.yml all of them"},
		{"push", "uses: ./.github/workflows/called.yml, secrets: inherit", "warning other.yml secrets (NPM)"},
		{"push", "uses: ./.github/workflows/called.yml", ""},
		{"push", "uses: ./.github/workflows/called.yml, permissions: {contents: write}", "warning other.yml `contents: write`"},
		{"push", "uses: ./.github/workflows/other.yml", ""},
	} {
		expectExposure(t, test.want, files{
			other:                          "on: " + test.on + "\npermissions: {contents: read}\njobs: {a: {" + test.job + "}}",
			".github/workflows/called.yml": "on: workflow_call\njobs: {a: {" + steals + "}}",
			".github/workflows/tests.yml":  "name: Tests\non: pull_request",
		})
	}
	expectExposure(t, "warning other.yml add `permissions: {contents: read}`",
		files{other: "on: push\njobs: {a: {steps: [" + checkout + "]}}"})
	expectExposure(t, named, files{
		other: "on: workflow_dispatch\njobs: {a: {" + steals + "}}", config.Path: `{"merge": {"ci_workflows": ["other.yml"]}}`,
	})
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
