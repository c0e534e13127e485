package check_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestSettings(t *testing.T) {
	const team, inConfig = `{"security": {"allow": ["@acme/core"]}}`, " settings autoducks.json:1"
	configure := func(s fakehub.Settings) func(*fakehub.Hub) {
		return func(h *fakehub.Hub) { h.Configure(func(all *fakehub.Settings) { *all = s }) }
	}
	refuse := func(match string) func(*fakehub.Hub) {
		return func(h *fakehub.Hub) { h.Inject(fakehub.Fault{Match: match, Status: 403}) }
	}
	addTeam := func(h *fakehub.Hub) { h.AddTeam("core", "ada") }
	for name, c := range map[string]struct {
		config, want       string
		arrange            func(*fakehub.Hub)
		personal, nonAdmin bool
	}{
		"all is well":      {config: `{"defaults": {"base_branch": "main"}}`},
		"no pull requests": {config: "{}", arrange: configure(fakehub.Settings{ActionsCannotCreatePulls: true}), want: "error settings"},
		"no issues":        {config: "{}", arrange: configure(fakehub.Settings{NoIssues: true}), want: "error settings"},
		"a hidden setting": {config: "{}", nonAdmin: true, want: "note settings"},
		"no squashing":     {config: "{}", arrange: configure(fakehub.Settings{NoSquash: true}), want: "error" + inConfig},
		"rebasing instead": {config: `{"merge": {"method": "rebase"}}`, arrange: configure(fakehub.Settings{NoSquash: true})},
		"a merge queue": {
			config: "{}", arrange: func(h *fakehub.Hub) { h.SetRules("main", fakehub.Rules{MergeQueue: true}) },
			want: "warning settings other.yml:65",
		},
		"required checks, and CI by dispatch": {
			config:  `{"merge": {"ci_workflows": ["other.yml"]}}`,
			arrange: func(h *fakehub.Hub) { h.SetRules("main", fakehub.Rules{RequiredChecks: []string{"test"}}) },
			want:    "warning" + inConfig,
		},
		"no allowed base":   {config: `{"defaults": {"allowed_bases": ["main", "release"]}}`, want: "error" + inConfig},
		"a base pattern":    {config: `{"defaults": {"allowed_bases": ["release/*"]}}`},
		"hidden rules":      {config: "{}", arrange: refuse("/rules/"), want: "note settings other.yml:65"},
		"no base":           {config: `{"defaults": {"base_branch": "develop"}}`, want: "error" + inConfig},
		"a hidden base":     {config: `{"defaults": {"integration_branch": "main"}}`, arrange: refuse("/git/ref/"), want: "note" + inConfig},
		"a team":            {config: team, arrange: addTeam},
		"no team":           {config: team, want: "warning" + inConfig},
		"a hidden team":     {config: team, arrange: refuse("/teams/"), want: "note" + inConfig},
		"a hidden repo":     {config: "{}", arrange: refuse(""), want: "warning settings, warning reference ducks.yml:50"},
		"a bad config":      {config: "[]", want: "warning settings, error config autoducks.json:1"},
		"an org's OWNER":    {config: `{"security": {"trusted_associations": ["OWNER"]}}`, want: "warning locked-out autoducks.json:1"},
		"a person who OWNs": {config: `{"security": {"trusted_associations": ["OWNER"]}}`, personal: true},
	} {
		t.Run(name, func(t *testing.T) {
			fake := testkit.GitHub(t, hostingTheAction(c.personal))
			fake.AddPerson(fakehub.Person{Login: "ada", Role: fakehub.Admin})
			token := fake.AddToken(fakehub.Token{Login: "ada", ReadOrg: true})
			if c.nonAdmin {
				token = fakehub.WorkflowToken
			}
			if c.arrange != nil {
				c.arrange(fake)
			}
			repo := testkit.Client(t, fake, token)
			cfg, _, _ := config.Parse([]byte(c.config), nil) // One case is a bad config.
			workflow := usualWorkflow(t)
			if len(cfg.Merge.CIWorkflows) > 0 {
				var err error
				if workflow, err = (setup.Workflow{Action: setup.Action, Config: cfg}).Render(); err != nil {
					t.Fatal(err)
				}
			}
			given := files{config.Path: c.config, ours: hosted(workflow), other: hosted(usualSweep(t))}
			expect(t, check.Run(t.Context(), tree(given), repo), c.want)
			if len(fake.Writes())+len(fake.Unserved()) > 0 {
				t.Errorf("wrote %v; unserved %v", fake.Writes(), fake.Unserved())
			}
		})
	}
}
