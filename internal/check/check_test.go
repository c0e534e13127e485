package check_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
)

const (
	ours  = ".github/workflows/ducks.yml"
	other = ".github/workflows/other.yml"
	key   = "${{ secrets.ANTHROPIC_API_KEY }}"

	// gated is clean. Its action has another name, as a fork may.
	gated = `on: issue_comment
jobs:
  gate:
    if: contains(github.event.comment.body, '/execute')
    permissions: {contents: read, issues: write, pull-requests: write}
    steps:
      - uses: acme/fork@v2
        with: {mode: authorize}
  work:
    needs: gate
    permissions: {contents: write, issues: write, pull-requests: write}
    steps:
      - uses: acme/fork@v2
        with: {mode: run-agent, agent: execute, anthropic-api-key: "${{ secrets.LLM }}"}
`
)

type files map[string]string

// tree has the gated workflow, unless the files replace it.
func tree(given files) fstest.MapFS {
	all := fstest.MapFS{ours: {Data: []byte(gated)}}
	for name, content := range given {
		all[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return all
}

func withConfig(settings string) files { return files{config.Path: settings} }

func edited(old, replacement string) files {
	return files{ours: strings.Replace(gated, old, replacement, 1)}
}

// withJob adds a job, on line 15, that reads the key.
func withJob(keys string) files {
	return files{ours: gated + "  extra: {" + keys + ", steps: [{run: x, env: {K: '" + key + "'}}]}\n"}
}

// expect compares "level rule file:line" of each finding, with the file's last name only.
func expect(t *testing.T, findings []check.Finding, want string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		name := f.File[strings.LastIndex(f.File, "/")+1:]
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %s %s:%d", f.Level, f.Rule, name, f.Line), " :0"))
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s\n%+v", strings.Join(got, ", "), want, findings)
	}
}

type example struct {
	files files
	want  string
}

func expectEach(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) { expect(t, check.Run(t.Context(), tree(e.files), nil), e.want) })
	}
}

func TestPolicy(t *testing.T) {
	const trustsOwners = `{"security": {"codeowners": true}}`
	trusting := func(list string) files { return withConfig(`{"security": {"trusted_associations": ` + list + `}}`) }
	expectEach(t, map[string]example{
		"no config":   {nil, ""},
		"a typo":      {withConfig("{\n\"security\": {\"denny\": []}}"), "error config autoducks.json:2"},
		"ignored key": {withConfig(`{"deny": []}`), "warning config autoducks.json:1"},
		"NONE":        {trusting("[\"MEMBER\",\n\"none\"]"), "error strangers-trusted autoducks.json:2"},
		"first-timers": {
			trusting("[\"MEMBER\", \"FIRST_TIMER\",\r\n\"FIRST_TIME_CONTRIBUTOR\"]"),
			"error strangers-trusted autoducks.json:1, error strangers-trusted autoducks.json:2",
		},
		"CONTRIBUTOR for one verb": {
			withConfig("\ufeff{\"security\": {\"per_agent\":\n{\"fix\": {\"trusted_associations\":\n[\"CONTRIBUTOR\"]}}}}"),
			"warning strangers-trusted autoducks.json:3",
		},
		"nobody":              {trusting(`[]`), "error locked-out autoducks.json:1"},
		"only the denied":     {trusting(`[], "allow": ["sam"], "deny": ["@Sam"]`), "error locked-out autoducks.json:1"},
		"only the named":      {trusting(`[], "allow": ["sam"]`), ""},
		"OWNER alone":         {trusting(`["OWNER"]`), "warning locked-out autoducks.json:1"},
		"no revert, no close": {trusting(`["COLLABORATOR"]`), "warning locked-out autoducks.json:1, warning locked-out autoducks.json:1"},
		"an allowed team": {
			withConfig(`{"security": {"allow": ["@acme/core"]}}`),
			"warning org-token ducks.yml:8, warning org-token ducks.yml:14",
		},
		"a denied team": {
			withConfig(`{"security": {"allow": ["acme/a"], "deny": ["acme/b"]}}`),
			"error org-token ducks.yml:8, error org-token ducks.yml:14",
		},
		"a team and a token": {files{config.Path: `{"security": {"deny": ["acme/b"]}}`, ours: gated + "env: {AUTODUCKS_ORG_TOKEN: x}"}, ""},
		"an owning team": {
			files{config.Path: trustsOwners, "CODEOWNERS": "* @acme/core"},
			"warning org-token ducks.yml:8, warning org-token ducks.yml:14",
		},
		"misplaced owners": {files{config.Path: trustsOwners, ".github/codeowners": "* @sam"}, "warning codeowners autoducks.json:1"},
		"two choices": {
			files{config.Path: trustsOwners, "CODEOWNERS": "* @sam", "docs/CODEOWNERS": "* @eve"},
			"error codeowners CODEOWNERS:0",
		},
		"shadowed owners": {files{".github/CODEOWNERS": "* @sam", "CODEOWNERS": "* @eve"}, "warning codeowners CODEOWNERS:0"},
		"too many owners": {files{config.Path: trustsOwners, "CODEOWNERS": strings.Repeat("#", 3<<20)}, "error codeowners CODEOWNERS:0"},
		"a bad owner":     {files{"CODEOWNERS": "* @sam\n*.go sam"}, "warning codeowners CODEOWNERS:2"},
		"egress": {
			withConfig("{\"worker\": {\"allowed_hosts\": [\"*.example.com\",\n\"*\",\n\"*.com\"]}}"),
			"warning open-egress autoducks.json:2, warning open-egress autoducks.json:3",
		},
	})
}

func TestSteps(t *testing.T) {
	expectEach(t, map[string]example{
		"two versions":   {edited("acme/fork@v2", "acme/fork@v1"), "warning versions ducks.yml:13"},
		"a misspelt key": {edited("anthropic-api-key", "anthropic_api_key"), "warning no-key ducks.yml:14"},
	})
}

func TestModelKeys(t *testing.T) {
	const leak = "error ungated-key ducks.yml:15"
	step := func(keys string) files {
		return edited("  work:", "      - {"+keys+"run: x, env: {K: \"${{ secrets['llm'] }}\"}}\n  work:")
	}
	expectEach(t, map[string]example{
		"no needs":                {withJob("name: x"), leak},
		"behind the gate":         {withJob("needs: gate"), ""},
		"further behind":          {withJob("needs: [work]"), ""},
		"needs itself":            {withJob("needs: extra"), leak},
		"always":                  {withJob("needs: gate, if: always()"), leak},
		"not failed":              {withJob(`needs: gate, if: "${{ !failure() }}"`), leak},
		"success or more":         {withJob(`needs: gate, if: "success() || github.actor == 'sam'"`), leak},
		"runs if gate is skipped": {withJob(`needs: gate, if: "always() && needs.gate.result != 'failure'"`), leak},
		"asks only for the verb":  {withJob(`needs: gate, if: "always() && needs.gate.outputs.agent == 'fix'"`), leak},
		"asks for the verdict":    {withJob(`needs: gate, if: "always() && (needs.gate.outputs.authorized == 'true')"`), ""},
		"asks for the job":        {withJob(`needs: gate, if: "always() && needs.gate.outputs.job == 'develop'"`), ""},
		"asks for the result":     {withJob(`needs: work, if: "Always() && needs.work.result == 'success'"`), ""},
		"workflow env":            {files{ours: gated + "env: {K: '" + key + "'}"}, leak},
		"all secrets":             {files{ours: gated + "env: {K: '${{ toJSON(secrets) }}'}"}, leak},
		"inherited":               {files{ours: gated + "  call: {uses: a/b/c.yml@v1, secrets: inherit}"}, leak},
		"inherited by a gate":     {files{other: "on: issues\njobs: {call: {uses: ./" + ours + ", secrets: inherit}}"}, ""},
		"another secret":          {files{ours: gated + "env: {K: '${{ secrets.NPM }}'}"}, ""},
		"given to the gate":       {edited("mode: authorize", "mode: authorize, anthropic-api-key: '"+key+"'"), "error ungated-key ducks.yml:8"},
		"run-agent on its own":    {edited("    needs: gate\n", ""), ""},
		"a step after the gate":   {step(""), ""},
		"a step that always runs": {step("if: always(), "), "error ungated-key ducks.yml:9"},
		"another tool":            {files{other: "on: [issues]\njobs: {a: {env: {K: '" + key + "'}}}"}, "warning ungated-key other.yml:2"},
		"in CI": {
			files{other: "on: {pull_request: }\njobs: {a: {env: {K: '" + key + "'}}}"},
			"warning ungated-key other.yml:2",
		},
		"on a schedule": {files{other: "on: schedule\njobs: {a: {env: {K: '" + key + "'}}}"}, ""},
	})
}

func TestWorkflows(t *testing.T) {
	const ci, ciFile = `{"merge": {"ci_workflows": ["other.yml"]}}`, "on:\n  workflow_dispatch:\n"
	withActions := strings.Replace(gated, "{contents: write", "{actions: write, contents: write", 1)
	aliased := func(filter string) files {
		given := edited("contains(github.event.comment.body, '/execute')", filter)
		given[config.Path] = `{"triggers": {"execute": ["ship"]}}`
		return given
	}
	expectEach(t, map[string]example{
		"none":             {files{ours: "on: push"}, "error no-workflow"},
		"empty":            {files{other: "# on: push"}, "warning unreadable other.yml:0"},
		"deaf":             {edited("issue_comment", "workflow_dispatch"), "warning no-workflow ducks.yml:1"},
		"edits only":       {edited("issue_comment", "{issue_comment: {types: [edited]}}"), "warning no-workflow ducks.yml:1"},
		"twice":            {files{other: gated}, "warning runs-twice other.yml:1"},
		"tabs":             {edited("  gate:", "\tgate:"), "error unreadable ducks.yml:3"},
		"a repeated key":   {edited("  work:", "  gate:"), "error unreadable ducks.yml:9"},
		"a looping anchor": {files{other: "a: &a [*a]"}, "error unreadable other.yml:0"},
		"too long":         {files{other: strings.Repeat("#", 513<<10)}, "error unreadable other.yml:0"},
		"as Windows saves": {files{ours: "\ufeff" + strings.ReplaceAll(gated, "\n", "\r\n")}, ""},
		"a bad mode": {
			files{other: "jobs: {a: {steps: [{uses: org/autoducks-action@v1, with: {mode: run}}]}}"},
			"error inputs other.yml:1",
		},
		"a bad verb":               {edited("mode: authorize", "mode: authorize, agent: exec"), "error inputs ducks.yml:8"},
		"an excused step":          {edited("  work:", "        continue-on-error: true\n  work:"), "error gate-ignored ducks.yml:9"},
		"an excused job":           {edited("  work:", "    continue-on-error: ${{ x }}\n  work:"), "error gate-ignored ducks.yml:9"},
		"no excuse":                {edited("  work:", "    continue-on-error: false\n  work:"), ""},
		"a skipped gate":           {edited("  work:", "        if: github.actor != 'sam'\n  work:"), "error gate-ignored ducks.yml:9"},
		"a workflow's group":       {files{ours: gated + "concurrency: ducks"}, "error concurrency ducks.yml:15"},
		"the gate's group":         {edited("  work:", "    concurrency: {group: ducks}\n  work:"), "error concurrency ducks.yml:9"},
		"a group behind":           {files{ours: gated + "    concurrency: ducks"}, ""},
		"a group for each comment": {files{ours: gated + "concurrency: ${{ github.event.comment.id }}"}, ""},
		"a group of one":           {files{ours: gated + "concurrency: ${{ github.run_id }}"}, ""},

		"cannot push":        {edited("contents: write", "contents: read"), "error permissions ducks.yml:11"},
		"a gate that pushes": {edited("contents: read", "contents: write"), "warning permissions ducks.yml:5"},
		"an unused scope":    {files{ours: withActions}, "warning permissions ducks.yml:11"},
		"fix reads CI":       {edited("agent: execute", "agent: fix"), "error permissions ducks.yml:11, error permissions ducks.yml:11"},
		"revert needs less":  {edited("agent: execute", "agent: revert"), "warning permissions ducks.yml:11"},
		"write-all":          {edited("{contents: read, issues: write, pull-requests: write}", "write-all"), "warning permissions ducks.yml:5"},
		"no permissions":     {edited("permissions", "env"), "warning permissions ducks.yml:3"},
		"a personal token": {
			files{ours: strings.NewReplacer("contents: write, ", "", "agent: execute", "github-token: '${{ secrets.PAT }}'").Replace(gated)},
			"",
		},
		"a blind sweep": {
			files{other: strings.Replace(usualSweep(t), "checks: read", "checks: none", 1)},
			"error permissions other.yml:56, warning versions other.yml:66",
		},

		"a missed alias":     {aliased("contains(github.event.comment.body, '/execute')"), "error filter ducks.yml:4"},
		"a listed alias":     {aliased(`${{ contains(fromJSON('["/execute", "/SHIP"]'), github.event.comment.body) }}`), ""},
		"a wide filter":      {aliased("startsWith(github.event.comment.body, '/') && github.event.sender.type != 'Bot'"), ""},
		"an unclear filter":  {aliased("contains(github.event.comment.body, format('/{0}', vars.WORD))"), ""},
		"a missed namespace": {withConfig(`{"command": "quack"}`), "error filter ducks.yml:4"},

		"a short timeout":   {files{ours: gated + "    timeout-minutes: 45"}, "warning timeout ducks.yml:15"},
		"a short step":      {files{ours: gated + "        timeout-minutes: 5"}, "warning timeout ducks.yml:15"},
		"a long run":        {withConfig(`{"limits": {"minutes_per_run": 400}}`), "warning timeout ducks.yml:9"},
		"CI starts":         {files{config.Path: ci, ours: withActions, other: ciFile}, ""},
		"CI may not start":  {files{config.Path: ci, other: ciFile}, "error permissions ducks.yml:11"},
		"CI is missing":     {files{config.Path: ci, ours: withActions}, "error ci-workflows autoducks.json:1"},
		"CI has no trigger": {files{config.Path: ci, ours: withActions, other: "on: push"}, "error ci-workflows other.yml:1"},
		"CI wants an input": {
			files{config.Path: ci, ours: withActions, other: ciFile + "    inputs: {a: {required: true}}"},
			"error ci-workflows other.yml:3",
		},
	})
}

func TestAFilterThatCannotBeReadMayPassAnything(t *testing.T) {
	const filter = `!(contains(fromJSON('["a", 1]'), github.event['comment'].body) || 'it''s' <= 2) && true`
	for end := range len(filter) {
		given := edited("contains(github.event.comment.body, '/execute')", ">-\n      "+filter[:end])
		expect(t, check.Run(t.Context(), tree(given), nil), "")
	}
}

func TestTheManualListsEveryRule(t *testing.T) {
	names := func(file, pattern string) (found string) {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(content, -1) {
			found += string(match[1]) + " "
		}
		return found
	}
	code, manual := names("check.go", `\t\{"([a-z-]+)", `), names("../../docs/check.md", "(?m)^\\| `([a-z][a-z-]+)` \\|")
	if code == "" || code != manual {
		t.Errorf("rules:  %s\nmanual: %s", code, manual)
	}
}
