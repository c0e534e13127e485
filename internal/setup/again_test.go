package setup_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
)

const (
	sweep = ".github/workflows/autoducks-merge.yml"
	fill  = ".github/workflows/autoducks-cache.yml"
	fork  = "--action=acme/ducks@v2"
)

func after(t *testing.T, commands ...string) *os.Root {
	t.Helper()
	root := withCI(t, newCheckout(t, ""))
	for _, flags := range commands {
		run(t, root, options(flags))
	}
	return root
}

func filesIn(t *testing.T, root *os.Root, pattern string) map[string]string {
	t.Helper()
	names, err := fs.Glob(root.FS(), pattern)
	testkit.Must(t, err)
	files := map[string]string{}
	for _, name := range names {
		files[name] = read(t, root, name)
	}
	return files
}

func workflowsOf(t *testing.T, root *os.Root) map[string]string {
	return filesIn(t, root, ".github/workflows/*")
}

func edit(t *testing.T, root *os.Root, path, pattern, replacement string) {
	t.Helper()
	before := read(t, root, path)
	edited := regexp.MustCompile(pattern).ReplaceAllString(before, replacement)
	if edited == before {
		t.Fatalf("%s has no %s", path, pattern)
	}
	write(t, root, path, edited)
}

func TestFlagsGivenOneAtATimeAddUp(t *testing.T) {
	if testing.Short() {
		t.Skip("tries every pair of flags")
	}
	flags := []string{fork, "--action=docker://ducks:1", "--app", "--cache", "--merge", "--codex", "--cloud=vertex", "--matrix", "--per-verb"}
	for _, first := range flags {
		for _, second := range flags {
			together := first + " " + second
			if together == "--matrix --per-verb" {
				together = second
			}
			got, want := after(t, first, second+" --force", "--force"), after(t, together)
			if diff := cmp.Diff(workflowsOf(t, want), workflowsOf(t, got)); diff != "" {
				t.Errorf("%s, then %s:\n%s", first, second, diff)
			}
		}
	}
}

func TestEachChoiceCanBeTurnedOff(t *testing.T) {
	const others = fork + " --app --cache --merge --cloud=bedrock --matrix "
	for _, off := range []string{"--app=false", "--cache=false", "--merge=false", "--cloud=none", "--matrix=false"} {
		got, want := after(t, others, off+" --force", "--force"), after(t, others+off)
		if diff := cmp.Diff(workflowsOf(t, want), workflowsOf(t, got)); diff != "" {
			t.Errorf("%s:\n%s", off, diff)
		}
	}
	root := after(t, "--codex --per-verb")
	write(t, root, config.Path, "{}")
	if run(t, root, options("--codex=false --per-verb=false --force")); read(t, root, workflow) != usualWorkflow(t) {
		t.Error(read(t, root, workflow))
	}
}

func TestPinsAndTheirCommentsOutlastForceAndReachANewWorkflow(t *testing.T) {
	root := after(t, fork+" --cache")
	for _, path := range []string{workflow, fill} {
		edit(t, root, path, `uses: (\S+)@v2`, `uses: "$1@abc123"  # v2.3.0`)
		edit(t, root, path, `@\w{40} # v.*`, "@def456 # v6.0.0")
		edit(t, root, path, "\n", "\r\n")
	}
	run(t, root, options("--merge"))
	run(t, root, options("--force"))
	for path, content := range filesIn(t, root, ".github/workflows/autoducks*") {
		pinned := regexp.MustCompile(`uses: (acme/ducks[/a-z]*@abc123 # v2\.3\.0|actions/cache/\w+@def456 # v6\.0\.0)\n`)
		if got := len(pinned.FindAllString(content, -1)); got == 0 || got != strings.Count(content, " uses:") {
			t.Errorf("%s:\n%s", path, content)
		}
	}
	if run(t, root, options("--action=acme/ducks@v3 --force")); strings.Contains(read(t, root, sweep), "v2.3.0") {
		t.Error("the comment outlasted its reference")
	}
}

func TestTheChoicesOfTheFirstReleaseAreKept(t *testing.T) {
	for name, want := range map[string]string{"autoducks.yml": "--per-verb", "autoducks-matrix.yml": "--matrix"} {
		released, err := os.ReadFile("../../testdata/workflows/v1/" + name)
		testkit.Must(t, err)
		root := newCheckout(t, "")
		write(t, root, workflow, strings.ReplaceAll(string(released), "org/autoducks-action@v1", "acme/ducks@v2"))
		if result, err := setup.Run(root, options("--force")); err != nil || strings.Join(result.Kept.Flags(), " ") != fork+" "+want {
			t.Errorf("%s: kept %v, %v", name, result.Kept, err)
		}
	}
}

func TestARenamedWorkflowGivesItsChoicesAndGetsNoTwin(t *testing.T) {
	root := after(t, fork+" --app")
	testkit.Must(t, root.Rename(workflow, ".github/workflows/ducks.yaml"))
	want := workflowsOf(t, root)
	want[sweep] = read(t, after(t, fork+" --app --merge"), sweep)
	run(t, root, options("--merge --per-verb --force"))
	if diff := cmp.Diff(want, workflowsOf(t, root)); diff != "" {
		t.Error(diff)
	}
	write(t, root, ".github/workflows/ducks.yaml", "jobs: [mode: run-agent")
	if _, err := setup.Run(root, options("")); err == nil || !strings.Contains(err.Error(), "ducks.yaml cannot be read back") {
		t.Errorf("once it is broken: %v", err)
	}
}

func TestWhatCannotBeKeptIsRefused(t *testing.T) {
	for _, c := range []struct{ path, pattern, replacement, flags, says, wayOut string }{
		{sweep, "@v2", "@v3", "", `autoducks-merge.yml:\d+ has "--action=acme/ducks@v3"`, fork},
		{workflow, "authorize@v2", "authorize@v3", "", "disagree", fork},
		{sweep, "app-id:", "# app-id:", "", `has "--app=false"`, "--app"},
		{workflow, "(?s)(.*)openai-api-key:", "$1#", "", `has "--codex=false"`, "--codex"},
		{workflow, "(?s)(.*)anthropic-api-key:", "${1}bedrock-region:", "", `has "--cloud=bedrock"`, "--cloud=none"},
		{workflow, "jobs:", "jobs: [", "", `cannot be read back \(not valid YAML`, ""},
		{workflow, "(?s).+", "", "", "no step in it uses the action", ""},
		{config.Path, "}\n$", "", "--merge", "not valid JSON", ""},
		{config.Path, "(?s).+", "{}" + strings.Repeat(" ", config.MaxBytes-2), "--merge", "over the limit", ""},
		{config.Path, "50", "60", "--codex=false", "first remove Codex", ""},
	} {
		root := after(t, fork+" --app --merge --codex")
		edit(t, root, c.path, c.pattern, c.replacement)
		workflows, settings := workflowsOf(t, root), read(t, root, config.Path)
		_, err := setup.Run(root, options(c.flags+" --cache --force"))
		untouched := cmp.Equal(workflows, workflowsOf(t, root)) && settings == read(t, root, config.Path)
		if err == nil || !regexp.MustCompile(c.says).MatchString(err.Error()) || !untouched {
			t.Errorf("%s in %s: %v", c.pattern, c.path, err)
		}
		if c.wayOut != "" {
			run(t, root, options(c.wayOut+" --force"))
			run(t, root, options(""))
		}
	}
	root := after(t, "")
	edit(t, root, workflow, `uses: org/(\S+)@v1`, "uses: ./$1")
	edit(t, root, workflow, "/authorize\n", "\n")
	if _, err := setup.Run(root, options("--force")); err == nil || !strings.Contains(err.Error(), "which init cannot write") {
		t.Errorf("a local action: %v", err)
	}
}

func TestOnlyAPersonsEditsAreReported(t *testing.T) {
	for _, flags := range []string{"", "--force", "--force --app --matrix --cache --codex --merge " + fork, "--force --merge=false"} {
		root := after(t, "--merge")
		edit(t, root, workflow, `secrets\.ANTHROPIC_API_KEY`, "secrets.OURS")
		edit(t, root, sweep, "  issue_comment:.*\n", "")
		result, err := setup.Run(root, options(flags))
		testkit.Must(t, err)
		var edits string
		for _, file := range result.Files {
			edits += file.Edits
		}
		const theirs, ours = "- anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }} ", "+ anthropic-api-key: ${{ secrets.OURS }} "
		got := strings.Fields(strings.Join(regexp.MustCompile(`(?m)^[-+] .*`).FindAllString(edits, -1), " "))
		if strings.Join(got, " ") != theirs+ours+theirs+ours+"- issue_comment: {types: [created]}" {
			t.Errorf("%s:\n%s", flags, edits)
		}
	}
}

func TestMergeAddsItsSettingsAndLeavesAPersonsValues(t *testing.T) {
	for before, want := range map[string]string{
		"{\n\t// ours\n}":                     "{\n\t// ours\n\t\"review\": {\"withhold_at\": \"high\"},\n\t\"merge\": {\"up_to_date\": true}\n}",
		`{"review": {"withhold_at": "none"}}`: `{"review": {"withhold_at": "none"}, "merge": {"up_to_date": true}}`,
		`{"merge": {"up_to_date": false}}`:    `{"merge": {"up_to_date": false}, "review": {"withhold_at": "high"}}`,
	} {
		root := withCI(t, newCheckout(t, before))
		if run(t, root, options("--merge")); read(t, root, config.Path) != want {
			t.Errorf("got %s", read(t, root, config.Path))
		}
		write(t, root, config.Path, "{}")
		if run(t, root, options("--force")); read(t, root, config.Path) != "{}" {
			t.Error("a kept --merge brought back deleted settings")
		}
	}
}

func TestTheSweepIsFittedToTheSettingsThatItAdds(t *testing.T) {
	root := withCI(t, newCheckout(t, longRuns))
	if run(t, root, options("--merge")); !strings.Contains(read(t, root, sweep), "actions: write") {
		t.Error(read(t, root, sweep))
	}
}

func TestALinkedConfigIsNotWrittenThrough(t *testing.T) {
	root := newCheckout(t, "")
	write(t, root, ".autoducks/other.json", "{}")
	testkit.Must(t, root.Symlink("other.json", config.Path))
	_, err := setup.Run(root, options("--merge"))
	if err == nil || !strings.Contains(err.Error(), "is a link") || read(t, root, config.Path) != "{}" {
		t.Error(err)
	}
}
