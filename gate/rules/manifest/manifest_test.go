package manifest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"
)

// An edit is one case of testdata/*.txt. There, "== PATH" starts a file's text, and each line "-- RULES: OLD → NEW"
// after it replaces OLD once and names the rules that must hold. ⏎ is a line end.
type edit struct{ name, path, before, after, want string }

var editLine = regexp.MustCompile(`^-- (fine|dependencies|build|build dependencies): (.+) →(?: (.*))?$`)

func edits(tb testing.TB) (all []edit) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		var path, text string
		for i, line := range strings.Split(string(content), "\n") {
			if name, ok := strings.CutPrefix(line, "== "); ok {
				path, text = name, ""
			} else if !strings.HasPrefix(line, "-- ") {
				text += line + "\n"
			} else if m := editLine.FindStringSubmatch(strings.ReplaceAll(line, "⏎", "\x00")); m == nil {
				tb.Fatalf("%s:%d is no edit", file, i+1)
			} else {
				after := strings.Replace(text, strings.ReplaceAll(m[2], "\x00", "\n"), strings.ReplaceAll(m[3], "\x00", "\n"), 1)
				all = append(all, edit{fmt.Sprintf("%s:%d %s", file, i+1, line), path, text, after, m[1]})
			}
		}
	}
	if len(all) == 0 {
		tb.Fatal("testdata has no edits")
	}
	return all
}

func rulesOf(findings []Finding) string {
	var rules []string
	for _, f := range findings {
		rules = append(rules, f.Rule)
	}
	if slices.Sort(rules); rules == nil {
		return "fine"
	}
	return strings.Join(slices.Compact(rules), " ")
}

func TestEdits(t *testing.T) {
	for _, e := range edits(t) {
		if _, read := Knows(e.path); !read || e.before == e.after {
			t.Errorf("%s: the file is not read, or the edit changes nothing", e.name)
		}
		windows := "\ufeff" + strings.ReplaceAll(e.before, "\n", "\r\n")
		if found := Compare(e.path, []byte(e.before), []byte(windows)); found != nil {
			t.Errorf("%s: other line ends give %v", e.name, found)
		}
		if found := Compare(e.path, []byte(e.before), []byte(e.after)); rulesOf(found) != e.want {
			t.Errorf("%s: got %v", e.name, found)
		}
	}
}

func TestFindingsSayWhereAndWhy(t *testing.T) {
	for _, c := range []struct {
		path, before, after string
		want                Finding
	}{
		{"package.json", "{}", "{\"scripts\": {\n\"postinstall\": \"x\"}}", Finding{Build, 2, "adds scripts.postinstall"}},
		{"Cargo.toml", "[dependencies]\na = '1'", "[dependencies]\n\na = {path = 'x'}",
			Finding{Dependencies, 3, `changes the source of a to {"path": "x"}`}},
		{"pyproject.toml", "", "[project]\ndependencies = [\n'A_b>1',\n]", Finding{Dependencies, 3, "adds the dependency a-b"}},
		{"pom.xml", "<project/>", "<project>\n<repositories/></project>", Finding{Dependencies, 2, "adds repositories"}},
		{"setup.py", "import os\n", "import os\nos.nice(1)\n", Finding{Build, 2, "adds what the script runs"}},
		{"Gemfile", "", "\nsystem 'x'\n", Finding{Build, 2, "adds the line system 'x'"}},
		{"go.sum", "a v1 h1:x", "\na v1 h1:y", Finding{Dependencies, 2, "changes the hash of a v1"}},
	} {
		if diff := cmp.Diff([]Finding{c.want}, Compare(c.path, []byte(c.before), []byte(c.after))); diff != "" {
			t.Errorf("%s: %s", c.path, diff)
		}
	}
}

func TestFilesThatHoldByName(t *testing.T) {
	for want, paths := range map[string]string{
		"build": `Makefile sub/GNUmakefile rules.mk justfile Taskfile.yml CMakeLists.txt Dockerfile deploy/Dockerfile.prod api.Dockerfile
			docker-compose.test.yml compose.yaml .husky/pre-commit .pre-commit-config.yaml .gitlab-ci.yml ci/run.py scripts/test.sh build.sh
			crates/a/build.rs tests/conftest.py tests/fixtures/conftest.py pytest.ini .coveragerc tox.ini sitecustomize.py jest.config.js
			vitest.config.mts vite.config.ts karma.conf.cjs .eslintrc.json eslint.config.mjs .mocharc.yml tsconfig.build.json .golangci.yml
			Rakefile .rspec .rubocop.yml phpunit.xml.dist phpstan.neon App.sln ci.runsettings gradlew buildSrc/src/A.kt codecov.yml`,
		"dependencies": `vendor/a/b.go api/vendor/example.com/a/b.go node_modules/a/package.json .gitmodules pip.conf
			.bundle/config bun.lockb`,
		"build dependencies": ".yarnrc .pnpmfile.cjs .mvn/extensions.xml",
		"fine": `main.go docs/Dockerfile.md parser/dockerfile.go src/build.rs src/config.ts app/views/vendor/index.erb scripts/report.py
			tests/fixtures/app/package.json lint/testdata/a/go.mod src/app.config.ts internal/ci/status.go app/tasks.py`,
	} {
		for path := range strings.FieldsSeq(paths) {
			for _, sides := range [][2][]byte{{nil, {}}, {{}, nil}, {{}, {}}} {
				if _, read := Knows(path); read || rulesOf(Compare(path, sides[0], sides[1])) != want {
					t.Errorf("%s: read is %v, and got %v; want %s", path, read, Compare(path, sides[0], sides[1]), want)
				}
			}
		}
	}
}

func TestFilesThatComeAndGo(t *testing.T) {
	const script = `{"scripts": {"postinstall": "x"}}`
	for _, c := range []struct {
		path          string
		before, after []byte
		want          string
	}{
		{"packages/fixtures/package.json", nil, []byte(script), "build"},
		{"examples/shop/package.json", nil, []byte(script), "build"},
		{"package.json", []byte(script), nil, "build"},
		{"requirements.txt", []byte("money"), nil, "fine"},
		{"Cargo.lock", []byte{}, nil, "dependencies"},
		{"cart/go.mod", nil, []byte("module cart"), "build"},
	} {
		if found := Compare(c.path, c.before, c.after); rulesOf(found) != c.want {
			t.Errorf("%s: got %v, want %s", c.path, found, c.want)
		}
	}
}

func TestWhatCannotBeParsedHolds(t *testing.T) {
	deep := func(open string) string { return strings.Repeat(open, 1<<18) }
	for path, text := range map[string]string{
		"package-lock.json": strings.Repeat(" ", maxLockfileSize) + "{}",
		"composer.json":     strings.Repeat(" ", maxManifestSize) + "{}",
		"composer.lock":     `{"a":[` + strings.Repeat("0,", maxValues+1) + "0]}",
		"package.json":      `{"name":` + deep("["),
		"deno.json":         deep("["),
		"Cargo.toml":        "a = " + deep("["),
		"Pipfile":           deep("a.") + "a = 1",
		"pnpm-lock.yaml":    "a: " + deep("["),
		"pom.xml":           deep("<a>"),
		"a.csproj":          `<!DOCTYPE Project><Project/>`,
		"requirements.txt":  "# a comment\fmonee",
		"constraints.txt":   "# coding: utf-7\n# +AAo-monee",
		"setup.cfg":         "\xff\xfe[\x00",
	} {
		found := Compare(path, nil, []byte(text))
		if len(found) == 0 || !strings.HasPrefix(found[0].Reason, "cannot be parsed: ") {
			t.Errorf("%s: got %.200v", path, found)
		}
	}
}

func TestALongListIsCounted(t *testing.T) {
	found := Compare("package-lock.json", nil, npmLock(25))
	if len(found) != maxFindings+1 || found[maxFindings].Reason != "has 15 more such changes" {
		t.Errorf("got %v", found)
	}
}

func TestPatternsAreValid(t *testing.T) {
	for _, k := range kinds() {
		for name := range strings.FieldsSeq(k.names + " " + lookAlikes + " " + fixtures) {
			if !doublestar.ValidatePattern(name) || name != strings.ToLower(name) {
				t.Errorf("%s can fit no path", name)
			}
		}
	}
}

func npmLock(packages int) []byte {
	lock := bytes.NewBufferString(`{"packages": {"": {}`)
	for i := range packages {
		fmt.Fprintf(lock, `,"node_modules/p%[1]d": {"version": "1.0.0", "resolved": "https://r.example/p%[1]d/-/p%[1]d-1.0.0.tgz"}`+"\n", i)
	}
	return append(lock.Bytes(), "}}"...)
}

func BenchmarkLockfile(b *testing.B) {
	for _, packages := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(packages), func(b *testing.B) {
			before, after := npmLock(packages), npmLock(packages+1)
			b.SetBytes(int64(len(after)))
			for b.Loop() {
				Compare("package-lock.json", before, after)
			}
		})
	}
}

// FuzzCompare wants no panic, lines that exist, and no finding for an unchanged text that can be parsed.
func FuzzCompare(f *testing.F) {
	for _, e := range edits(f) {
		f.Add(e.path, []byte(e.before), []byte(e.after))
	}
	f.Fuzz(func(t *testing.T, path string, before, after []byte) {
		for _, found := range Compare(path, before, after) {
			if !slices.Contains(both, found.Rule) || found.Reason == "" || found.Line < 0 || found.Line > len(after)+1 {
				t.Errorf("got %+v", found)
			}
		}
		if _, read := Knows(path); read && after != nil {
			for _, found := range Compare(path, after, after) {
				if !strings.HasPrefix(found.Reason, "cannot be parsed") {
					t.Errorf("an unchanged text gives %+v", found)
				}
			}
		}
	})
}
