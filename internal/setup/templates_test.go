package setup_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestTheConfigSpellsOutTheDefaultsAndLimitsADay(t *testing.T) {
	got, warnings, err := config.Parse([]byte(setup.StarterConfig), nil)
	want := config.Default()
	want.Limits.USDPerDay = 50
	want.Security.Global.Allow, want.Security.Global.Deny = []string{}, []string{}
	if err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, %v", got, warnings, err)
	}
}

func TestTheSchemaIsWhereTheConfigPoints(t *testing.T) {
	_, address, _ := strings.Cut(setup.StarterConfig, strings.Replace(setup.Action, "@", "/", 1)+"/")
	path, _, _ := strings.Cut(address, `"`)
	if _, err := os.ReadFile(filepath.Join("../..", path)); err != nil {
		t.Error(err)
	}
}

func TestDocsShowWhatIsRendered(t *testing.T) {
	sweep, err := setup.Workflow{Action: setup.Action, Config: config.Default(), CI: []string{"CI"}}.RenderSweep()
	if err != nil {
		t.Fatal(err)
	}
	cache, err := setup.Workflow{Action: setup.Action, Config: config.Default(), Cache: true}.RenderCache()
	if err != nil {
		t.Fatal(err)
	}
	eval, err := setup.Workflow{Action: setup.Action, Config: config.Default()}.RenderEval()
	testkit.Must(t, err)
	for name, want := range map[string]string{
		"autoducks-eval.yml": eval,
		"autoducks.yml":      render(t, setup.Workflow{}), "autoducks-per-verb.yml": render(t, setup.Workflow{PerVerb: true}),
		"autoducks-matrix.yml": render(t, setup.Workflow{Matrix: true}), "autoducks-merge.yml": sweep, "autoducks-cache.yml": cache,
	} {
		if os.Getenv("UPDATE_DOCS") != "" {
			if err := os.WriteFile("templates/"+name, []byte(want), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile("templates/" + name); string(got) != want {
			t.Errorf("%s is out of date; run UPDATE_DOCS=1 go test ./internal/setup (%v)", name, err)
		}
	}
}

func render(t *testing.T, form setup.Workflow) string {
	t.Helper()
	form.Action, form.Config, form.CI = setup.Action, config.Default(), []string{"CI"}
	text, err := form.Render()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTheUsualWorkflowIsShortAndHasNoAnchor(t *testing.T) {
	for _, form := range []setup.Workflow{{}, {App: true}} {
		text := render(t, form)
		if lines := strings.Count(text, "\n"); lines+1 > 146 || regexp.MustCompile(`: [&*]\w`).MatchString(text) {
			t.Errorf("want at most 146 lines, with one for review.auto, and no anchor; got %d:\n%s", lines, text)
		}
	}
}

func TestAWorkflowsHeadAsksOnlyForSecretsThatItReads(t *testing.T) {
	for _, form := range []setup.Workflow{{}, {App: true, Codex: true}, {PerVerb: true}, {PerVerb: true, App: true, Codex: true}} {
		head, rest, _ := strings.Cut(render(t, form), "\nname: ")
		names := regexp.MustCompile(`\w+_(KEY|TOKEN)`).FindAllString(head, -1)
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(rest, "secrets."+name) }) {
			t.Errorf("the steps do not read all of %q", names)
		}
	}
}

func TestThePerVerbAndMatrixWorkflowsHaveTheSameGate(t *testing.T) {
	gate := func(form setup.Workflow) string {
		_, jobs, _ := strings.Cut(render(t, form), "\njobs:\n")
		first, _, _ := strings.Cut(jobs, "\n\n")
		return first
	}
	plain := gate(setup.Workflow{PerVerb: true})
	if !strings.Contains(plain, "/authorize@v1") || plain != gate(setup.Workflow{Matrix: true}) {
		t.Errorf("the matrix workflow's gate differs from:\n%s", plain)
	}
}

func TestOnlyStepsThatRunAnAgentUseTheLargeImage(t *testing.T) {
	for _, form := range []setup.Workflow{{}, {App: true}, {PerVerb: true}, {Matrix: true}} {
		text := render(t, form)
		if strings.Count(text, "/authorize@v1") != 2 || strings.Count(text, setup.Action) != strings.Count(text, "mode: run-agent") {
			t.Errorf("want the slim action in the first and the last job:\n%s", text)
		}
	}
}

// The sweep must tell the action's own jobs from CI, whatever the action is called.
func TestStepsNameTheirModeWhereTheReferenceDoesNot(t *testing.T) {
	for action, want := range map[string]string{
		"mia/autoducks-action@main": "uses: mia/autoducks-action/gate@main\n        with:\n          github-token:",
		"acme/ducks@v2":             "uses: acme/ducks/gate@v2\n        with:\n          mode: gated-merge\n",
		"docker://ducks:1":          "uses: docker://ducks:1\n        with:\n          mode: gated-merge\n",
	} {
		if text, err := (setup.Workflow{Action: action}).RenderSweep(); err != nil || !strings.Contains(text, want) {
			t.Errorf("%s: %v\n%s", action, err, text)
		}
	}
}

// Without it, a job misses a stop that came while its dispatched command waited. A task's job waits too.
func TestEveryJobMayReadWhenItsRunBegan(t *testing.T) {
	for _, form := range []setup.Workflow{{}, {Matrix: true}} {
		var workflow struct {
			Jobs map[string]struct{ Permissions map[string]string }
		}
		if err := yaml.Unmarshal([]byte(render(t, form)), &workflow); err != nil || len(workflow.Jobs) == 0 {
			t.Fatalf("no jobs: %v", err)
		}
		for name, job := range workflow.Jobs {
			if job.Permissions["actions"] != map[bool]string{false: "read", true: "write"}[name == "last"] {
				t.Errorf("%s has only %v", name, job.Permissions)
			}
		}
	}
}

func TestABaseThatIsAPatternWakesBothWorkflows(t *testing.T) {
	form := setup.Workflow{Action: setup.Action, Config: config.Default()}
	form.Config.Defaults.AllowedBases = []string{"release/*"}
	commands, err := form.Render()
	testkit.Must(t, err)
	sweep, err := form.RenderSweep()
	testkit.Must(t, err)
	testkit.Says(t, commands, `push: {branches: ["main", "release/*"]}`)
	testkit.Says(t, sweep, "contains(github.event.workflow_run.head_branch, 'release/')")
}
