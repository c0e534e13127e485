package check_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
)

func TestOneMistakeInTheTriggersIsOneFinding(t *testing.T) {
	const sweep = "autoducks-merge.yml"
	const develop = "'' }}\n    steps:\n      - id: agent\n        uses: org/autoducks-action@v1\n        with:\n" +
		"          mode: run-agent\n          "
	for name, c := range map[string]struct{ file, old, replacement, config, want string }{
		"a misspelt workflow": {old: `["CI"]`, replacement: `["CI", "Lnit"]`, want: `"Lnit" names no workflow`},
		"a bare plus":         {old: `["CI"]`, replacement: `["CI", "C++"]`, want: `"C++" names no workflow`},
		"CI is left out":      {old: `["CI"]`, replacement: `["C*", "!CI"]`, want: `"CI" starts nothing`},
		"a pattern":           {old: `["CI"]`, replacement: `["[A-Z]I*"]`},
		"no workflow_run":     {old: "  workflow_run:", replacement: "  #", want: "waits for the schedule"},
		"a red schedule":      {old: "          fail-on-ignored: false\n", want: "add `fail-on-ignored: false`"},
		"a queue by issue":    {old: "outputs.queue }}\n", replacement: "outputs.issue }}\n", want: "`queue` output"},
		"no pull request":     {old: develop + "pull-request: ${{", replacement: develop + "# ", want: "as `pull-request`"},
		"pull_request_target": {old: "  push:", replacement: "  pull_request_target:\n  push:", want: "pull_request_target"},
		"a filtered schedule": {old: `"schedule", `, want: "stops the schedule"},
		"a filtered review":   {old: "'changes_requested'", replacement: "'approved'", want: "stops a request for changes"},
		"the wrong type":      {old: "[labeled]", replacement: "[opened]", want: "add `labeled`"},
		"another label":       {config: `{"start_label": "quack"}`, want: "stops the start label"},
		"reviews, unheard":    {config: `{"review": {"auto": true}}`, want: "add `pull_request:"},
		"a blind gate":        {old: ", actions: read}", replacement: "}", want: "\"authorize\" needs `actions: read`"},
		"a blind fix":         {old: "statuses: read, actions: read", replacement: "statuses: read", want: "\"develop\" needs `actions: read`"},
		"a filtered approval": {file: sweep, old: "(github.event.issue.pull_request &&", replacement: "(false &&", want: "stops an approval"},
		"a filtered label": {file: sweep, old: "github.event.pull_request.head.repo.full_name == github.repository &&",
			replacement: "github.event_name != 'pull_request' &&", want: "stops the ready label"},
		"the sweep misses CI":  {file: sweep, old: `["CI"]`, replacement: "[]", want: `"CI" starts nothing`},
		"a key for idle gates": {old: "  last:", replacement: keyJob("") + "  last:", want: "gives a model key"},
		"a key behind outputs": {old: "  last:", replacement: keyJob("needs.authorize.outputs.job == 'advise'") + "  last:"},
	} {
		t.Run(name, func(t *testing.T) {
			given := files{".github/workflows/ci.yml": "name: CI\non: pull_request"}
			if c.file == "" {
				c.file = "autoducks.yml"
			}
			if given[ours] = strings.Replace(readFile(t, "../setup/templates/"+c.file), c.old, c.replacement, 1); c.config != "" {
				given[config.Path] = c.config
			}
			found := check.Run(t.Context(), tree(given), nil)
			if len(found) != min(len(c.want), 1) || c.want != "" && !strings.Contains(found[0].Message, c.want) {
				t.Errorf("want %q, got %v", c.want, found)
			}
		})
	}
}

func keyJob(condition string) string {
	return `  extra: {needs: authorize, if: "` + condition + `", steps: [{run: x, env: {K: '` + key + "'}}]}\n"
}

func TestAStepAfterAGateThatMayPassIdleIsNotBehindIt(t *testing.T) {
	after := func(condition string) files {
		return edited("{mode: authorize}\n", "{mode: authorize, fail-on-ignored: false}\n        id: gate\n"+
			`      - {if: "`+condition+`", run: x, env: {K: '`+key+"'}}\n")
	}
	expectEach(t, map[string]example{
		"untested": {after(""), "error ungated-key ducks.yml:10"},
		"tested":   {after("steps.gate.outputs.authorized == 'true'"), ""},
	})
}

func TestAScheduleForAnotherJobAsksNothingOfTheGate(t *testing.T) {
	given := edited("on: issue_comment", "on: [issue_comment, schedule]")
	given[ours] += "  sweep:\n    permissions: {contents: write, issues: write, pull-requests: write, actions: read, checks: read, " +
		"statuses: read}\n    steps: [{uses: acme/fork@v2, with: {mode: gated-merge}}]\n"
	expect(t, check.Run(t.Context(), tree(given), nil), "")
}
