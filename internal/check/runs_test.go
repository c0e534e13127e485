package check_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// hostingTheAction makes the fake's one repository the action's too, and hosted points a workflow at it.
func hostingTheAction(personal bool) fakehub.Options {
	return fakehub.Options{
		Name: "autoducks-action", Personal: personal,
		Files: map[string]string{"action.yml": "runs:", "authorize/action.yml": "runs:", "gate/action.yml": "runs:"},
	}
}

var hosted = strings.NewReplacer("org/autoducks-action", "acme/autoducks-action", "@v1", "@main").Replace

func TestEachReferenceIsLookedUp(t *testing.T) {
	for name, c := range map[string]struct{ old, replacement, without, want string }{
		"all exist":          {},
		"no such repository": {old: "acme/", replacement: "org/", want: "error reference ducks.yml:50"},
		"no such version":    {old: "@main", replacement: "@v9", want: "error reference ducks.yml:50"},
		"no root action":     {without: "action.yml", want: "error reference ducks.yml:68"},
		"no authorize":       {without: "authorize/action.yml", want: "error reference ducks.yml:50"},
		"no gate":            {without: "gate/action.yml", want: "error reference other.yml:66"},
	} {
		t.Run(name, func(t *testing.T) {
			options := hostingTheAction(false)
			delete(options.Files, c.without)
			fake := testkit.GitHub(t, options)
			repo := testkit.Client(t, fake, fake.AddPerson(fakehub.Person{Login: "ada", Role: fakehub.Admin}))
			edit := func(text string) string { return strings.ReplaceAll(hosted(text), c.old, c.replacement) }
			expect(t, check.Run(t.Context(), tree(files{ours: edit(usualWorkflow(t)), other: edit(usualSweep(t))}), repo), c.want)
		})
	}
}

func TestWithoutGitHubAReferenceIsDoubted(t *testing.T) {
	for reference, want := range map[string]string{
		"acme/fork@v2": "acme/fork@v2 may not exist", "acme/fork@3f9c2ab": "all 40 characters", "docker://ducks:1": "", "./ducks": "",
	} {
		found := check.Unresolved(tree(files{ours: strings.ReplaceAll(gated, "acme/fork@v2", reference)}))
		if want == "" {
			expect(t, found, "")
		} else if expect(t, found, "warning reference ducks.yml:7"); len(found) > 0 {
			testkit.Says(t, found[0].Message, want)
		}
	}
}

func TestRunners(t *testing.T) {
	on := func(runner string) files {
		return edited("    needs: gate\n", "    needs: gate\n    runs-on: "+runner+"\n")
	}
	const unfit = "error runner ducks.yml:11"
	expectEach(t, map[string]example{
		"Ubuntu":          {on("ubuntu-24.04-arm"), ""},
		"slim":            {on("ubuntu-slim"), unfit},
		"macOS":           {on("macos-latest"), unfit},
		"their own":       {on("[self-hosted, Windows]"), unfit},
		"a group's name":  {on("{group: windows-and-linux, labels: linux}"), ""},
		"a group's label": {on("{group: big, labels: [windows-2025]}"), unfit},
		"a matrix":        {on("${{ matrix.os }}\n    strategy: {matrix: {os: [ubuntu-latest, macos-15]}}"), unfit},
		"not known yet":   {on("${{ vars.MAC && 'macos-15' || 'ubuntu-latest' }}"), ""},
		"in a container":  {on("ubuntu-latest\n    container: node:24"), ""},
		"another job":     {files{other: "jobs: {a: {runs-on: macos-15, steps: [{run: make}]}}"}, ""},
	})
}
