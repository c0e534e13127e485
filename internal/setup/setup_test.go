package setup_test

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
)

const (
	workflow = ".github/workflows/autoducks.yml"
	aliases  = `{"triggers": {"execute": ["ship", "Größer"], "review": ["look-over"]}}`
	spaced   = `{"command": "quack", "triggers": {"execute": ["ship"]}}`
	longRuns = `{"merge": {"ci_workflows": ["ci.yml"]}, "limits": {"minutes_per_run": 90.5}}`
	unasked  = `{"review": {"auto": true}, "start_label": "duck's #1: go", "defaults": {"base_branch": "release/1+"}}`
)

func TestMain(m *testing.M) { os.Exit(testkit.Isolated(m)) }

// newCheckout has the config, unless that is empty.
func newCheckout(t *testing.T, settings string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	testkit.Must(t, err)
	t.Cleanup(func() { root.Close() })
	if settings != "" {
		write(t, root, config.Path, settings)
	}
	return root
}

func withCI(t *testing.T, root *os.Root) *os.Root {
	t.Helper()
	write(t, root, ".github/workflows/ci.yml", "name: CI\non: [pull_request, workflow_dispatch]")
	return root
}

func write(t *testing.T, root *os.Root, path, content string) {
	t.Helper()
	testkit.Must(t, root.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(t, root.WriteFile(path, []byte(content), 0o644))
}

func read(t *testing.T, root *os.Root, path string) string {
	t.Helper()
	content, err := root.ReadFile(path)
	testkit.Must(t, err)
	return string(content)
}

// options reads flags such as "--app --cloud=vertex --force".
func options(flags string) setup.Options {
	all := setup.Options{Given: setup.Choices{}}
	for flag := range strings.FieldsSeq(flags) {
		if name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "="); name == "force" {
			all.Force = true
		} else {
			all.Given[name] = cmp.Or(value, "true")
		}
	}
	return all
}

func run(t *testing.T, root *os.Root, options setup.Options) (outcomes string) {
	t.Helper()
	result, err := setup.Run(root, options)
	testkit.Must(t, err)
	for _, file := range result.Files {
		outcomes += " " + string(file.Outcome)
	}
	return strings.TrimSpace(outcomes)
}

func usualWorkflow(t *testing.T) string {
	t.Helper()
	content, err := os.ReadFile("templates/autoducks.yml")
	testkit.Must(t, err)
	return string(content)
}

func everyVariant(t *testing.T, action string) (checkouts []*os.Root) {
	t.Helper()
	for _, settings := range []string{"", aliases, spaced, longRuns, unasked} {
		if testing.Short() && settings != longRuns {
			continue
		}
		for _, form := range []string{
			"", "--per-verb", "--matrix", "--app", "--app --matrix", "--cache", "--cache --app --matrix",
		} {
			root := withCI(t, newCheckout(t, settings))
			run(t, root, options(form+" --merge --action="+action))
			checkouts = append(checkouts, root)
		}
	}
	return checkouts
}

func TestEveryVariantChecksClean(t *testing.T) {
	for _, root := range everyVariant(t, "docker://example.com/ducks:1") {
		aboutASecret := func(found check.Finding) bool { return found.Rule == "up-to-date" && found.Level == check.Note }
		if findings := slices.DeleteFunc(check.Run(t.Context(), root.FS(), nil), aboutASecret); len(findings) > 0 {
			t.Errorf("%s\n%v", read(t, root, config.Path), findings)
		}
	}
}

func TestEveryVariantPassesTheLinters(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the linters")
	}
	var files []string
	for _, root := range everyVariant(t, setup.Action) {
		found, err := filepath.Glob(filepath.Join(root.Name(), ".github/workflows/autoducks*"))
		testkit.Must(t, err)
		files = append(files, found...)
	}
	for _, line := range [][]string{
		{"actionlint"},
		{"zizmor", "--offline", "--strict-collection", "--config", filepath.Join(testkit.Checkout(t), ".github/zizmor.yml")},
		{"zizmor", "--offline", "--no-config", "--no-exit-codes"}, // A user's has findings to show, and must not crash on them.
	} {
		name, flags := line[0], line[1:]
		t.Run(name, func(t *testing.T) {
			_, err := exec.LookPath(name)
			testkit.Need(t, err == nil, "needs "+name+" on PATH: .ci/run installs it")
			linter := exec.Command(name, append(flags, files...)...)
			linter.Env = []string{"HOME=" + t.TempDir()}
			if out, err := linter.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestTheWorkflowsInTheManualAreWhatInitWrites(t *testing.T) {
	plain, perVerb, matrix := withCI(t, newCheckout(t, "")), withCI(t, newCheckout(t, "")), withCI(t, newCheckout(t, ""))
	run(t, perVerb, options("--per-verb"))
	run(t, plain, options("--merge"))
	run(t, matrix, options("--matrix"))
	run(t, matrix, options("--eval"))
	cached := withCI(t, newCheckout(t, ""))
	run(t, cached, options("--cache"))
	written := map[string]string{
		"autoducks-cache.yml": read(t, cached, ".github/workflows/autoducks-cache.yml"),
		"autoducks.yml":       read(t, plain, workflow), "autoducks-matrix.yml": read(t, matrix, workflow),
		"autoducks-per-verb.yml": read(t, perVerb, workflow),
		"autoducks-eval.yml":     read(t, matrix, ".github/workflows/autoducks-eval.yml"),
		"autoducks-merge.yml":    read(t, plain, ".github/workflows/autoducks-merge.yml"),
	}
	project := os.DirFS(testkit.Checkout(t))
	pages, err := fs.Glob(project, "docs/*.md")
	testkit.Must(t, err)
	linked, all := map[string]bool{}, strings.Join(slices.Collect(maps.Values(written)), "")
	for _, page := range append(pages, "README.md") {
		text, err := fs.ReadFile(project, page)
		testkit.Must(t, err)
		for _, link := range regexp.MustCompile(`\]\(([\w./]*/(autoducks[\w-]*\.yml))\)`).FindAllStringSubmatch(string(text), -1) {
			content, err := fs.ReadFile(project, filepath.Join(filepath.Dir(page), link[1]))
			if linked[link[2]] = true; err != nil || string(content) != written[link[2]] {
				t.Errorf("%s links to %s, which is not what init writes (%v)", page, link[1], err)
			}
		}
		for _, block := range regexp.MustCompile("(?s)```ya?ml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			shown := block[1]
			if strings.Contains(shown, "name: Autoducks") && !strings.Contains(all, shown) {
				t.Errorf("%s shows a workflow that init does not write:\n%s", page, shown)
			}
		}
	}
	if !linked["autoducks.yml"] || !linked["autoducks-matrix.yml"] || !linked["autoducks-merge.yml"] {
		t.Errorf("the manual links only to %v", linked)
	}
}

func TestEveryJobThatCallsAModelUsesTheCacheThatIsFilled(t *testing.T) {
	root := withCI(t, newCheckout(t, `{"extends": "acme/policy"}`))
	run(t, root, setup.Options{Given: setup.Choices{"cache": "true", "app": "true"}, DefaultBranch: "it's: #1"})
	const folder, guard = ": ${{ runner.temp }}/autoducks\n", "github.ref == 'refs/heads/it''s: #1'"
	commands, fill := read(t, root, workflow), read(t, root, ".github/workflows/autoducks-cache.yml")
	models := strings.Count(commands, "anthropic-api-key")
	if strings.Count(commands, folder) != 2*models || strings.Count(commands, guard) != models {
		t.Errorf("the workflow:\n%s", commands)
	}
	if strings.Count(fill, folder) != 3 || !strings.Contains(fill, guard) || !strings.Contains(fill, "app-id") {
		t.Errorf("the filling workflow, which needs the App to read the policy:\n%s", fill)
	}
}

func TestOnlyForceReplacesAndOnlyWorkflows(t *testing.T) {
	root := withCI(t, newCheckout(t, ""))
	expect := func(options setup.Options, want string) {
		t.Helper()
		if got := run(t, root, options); got != want {
			t.Fatalf("%+v: got %q, want %q", options, got, want)
		}
	}
	expect(options(""), "created created created")
	expect(options("--merge"), "updated unchanged unchanged created")
	write(t, root, config.Path, aliases)
	write(t, root, ".autoducks/security-guidelines.md", "Ours.")
	expect(options("--per-verb"), "kept kept kept unchanged")
	if read(t, root, workflow) != usualWorkflow(t) {
		t.Error("the workflow changed without Force")
	}
	expect(options("--per-verb --force"), "kept kept replaced unchanged")
	if read(t, root, config.Path) != aliases || !strings.Contains(read(t, root, workflow), "outputs.agent") {
		t.Error("want the config as it was, and a job for each verb")
	}
}

func TestTheActionNamesTheStepsAndTheSchema(t *testing.T) {
	root := newCheckout(t, "")
	run(t, root, options("--action=acme/tools/ducks@v2.1.0 --merge"))
	all := read(t, root, config.Path) + read(t, root, workflow) + read(t, root, ".github/workflows/autoducks-merge.yml")
	if !strings.Contains(all, "/acme/tools/v2.1.0/ducks/docs/autoducks.schema.json") ||
		!strings.Contains(all, "uses: acme/tools/ducks@v2.1.0\n") || strings.Contains(all, "org/autoducks") {
		t.Error(all)
	}
}

func TestBadInputWritesNothing(t *testing.T) {
	for _, action := range []string{
		"", "acme/ducks", "ducks@v1", "./", "acme/../x@v1", "acme/ducks@v1\n  run: x", "acme/ducks@${{ x }}", "https://github.com/acme/ducks@v1",
	} {
		root := newCheckout(t, "")
		_, err := setup.Run(root, setup.Options{Given: setup.Choices{"action": action}})
		if entries, _ := fs.ReadDir(root.FS(), "."); err == nil || !strings.Contains(err.Error(), "owner/repository@ref") || len(entries) > 0 {
			t.Errorf("%q: %v, %v", action, err, entries)
		}
	}
	root := newCheckout(t, `{"security": {"denny": []}}`)
	_, err := setup.Run(root, options("--force"))
	if _, missing := root.Stat(".github"); err == nil || !strings.Contains(err.Error(), `did you mean "deny"`) || missing == nil {
		t.Errorf("a bad config: %v", err)
	}
}

func TestLinksAreNotWrittenThrough(t *testing.T) {
	root, outside := newCheckout(t, ""), t.TempDir()
	testkit.Must(t, root.Symlink(outside, ".github"))
	_, err := setup.Run(root, options(""))
	if entries, _ := os.ReadDir(outside); err == nil || len(entries) > 0 {
		t.Errorf("a linked folder: %v, %v", err, entries)
	}

	root = withCI(t, newCheckout(t, ""))
	theirs := "# theirs\n" + usualWorkflow(t)
	write(t, root, ".github/workflows/other.yml", theirs)
	testkit.Must(t, root.Symlink("other.yml", workflow))
	run(t, root, options("--force"))
	if read(t, root, ".github/workflows/other.yml") != theirs || read(t, root, workflow) != usualWorkflow(t) {
		t.Error("want the link replaced, and its target left alone")
	}
}

func TestUnattendedMergingAsksForFreshCIWhereThereIsCI(t *testing.T) {
	for on, want := range map[string]bool{"pull_request": true, "{push: {branches: [main]}}": false} {
		root, err := os.OpenRoot(t.TempDir())
		if err == nil {
			defer root.Close()
			err = errors.Join(root.MkdirAll(".github/workflows", 0o755), root.WriteFile(".github/workflows/ci.yml", []byte("on: "+on), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			result, err := setup.Run(root, options("--merge"))
			got, _, _ := config.Parse([]byte(read(t, root, config.Path)), nil)
			if err != nil || got.Merge.UpToDate != want || result.Files[0].Outcome == setup.Kept {
				t.Errorf("on %s: got %t, %v, %v", on, got.Merge.UpToDate, result.Files[0].Outcome, err)
			}
		}
	}
}
