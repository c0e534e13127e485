package content

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/workflow"
)

// tree is a Source. A text that begins with "link:" is a link's target.
type tree struct {
	files  [2]map[string]string
	calls  int
	fault  error
	run    string  // the one step of its one workflow
	scopes []Scope // of the workflows that were asked for
}

func (s *tree) Read(_ context.Context, side Side, name string) ([]byte, error) {
	s.calls++
	text, ok := s.files[side][name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(strings.TrimPrefix(text, "link:")), s.fault
}

func (s *tree) IsLink(_ context.Context, name string) (bool, error) {
	s.calls++
	return strings.HasPrefix(s.files[After][name], "link:"), s.fault
}

func (s *tree) Workflows(_ context.Context, scope Scope) ([]*workflow.File, error) {
	s.scopes = append(s.scopes, scope)
	return []*workflow.File{workflow.Parse("ci.yml", fmt.Appendf(nil, "jobs: {test: {steps: [{run: %q}]}}", s.run))}, nil
}

// unset is an empty merge.test_paths.
func unset(_ string, byDefault bool) bool { return byDefault }

// edits gives each path its text on both sides, where "" is no file. "old => new" is a rename.
type edits map[string][2]string

// marks reads a file in which a line that begins with "-" is only before, and one with "+" only after.
func marks(text string) (both [2]string) {
	for line := range strings.Lines(text + "\n") {
		if !strings.HasPrefix(line, "+") {
			both[Before] += strings.TrimPrefix(line, "-")
		}
		if !strings.HasPrefix(line, "-") {
			both[After] += strings.TrimPrefix(line, "+")
		}
	}
	return both
}

// change has git write the patches.
func (e edits) change(t *testing.T, patches bool) (Change, *tree) {
	t.Helper()
	source := &tree{files: [2]map[string]string{{}, {}}}
	change := Change{Source: source}
	for _, name := range slices.Sorted(maps.Keys(e)) {
		texts := e[name]
		f, old := File{Path: name, Added: texts[Before] == "", Removed: texts[After] == ""}, name
		if from, to, renamed := strings.Cut(name, " => "); renamed {
			f.OldPath, f.Path, old = from, to, from
		}
		folder := t.TempDir()
		for side, path := range []string{old, f.Path} {
			if texts[side] != "" {
				source.files[side][path] = texts[side]
			}
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(side)), []byte(strings.TrimPrefix(texts[side], "link:")), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		diff := exec.Command("git", "diff", "--no-index", "--no-color", "--no-ext-diff", "-U3", "0", "1")
		diff.Dir = folder
		out, _ := diff.Output()
		if diff.ProcessState == nil || diff.ProcessState.ExitCode() > 1 {
			t.Fatal("git diff failed")
		}
		if _, hunks, ok := strings.Cut(string(out), "\n@@"); ok {
			f.Lines = strings.Count(hunks, "\n+") + strings.Count(hunks, "\n-")
			if patches {
				f.Patch = "@@" + strings.TrimSuffix(hunks, "\n")
			}
		}
		change.Files = append(change.Files, f)
	}
	return change, source
}

// saved is the same edits, with each file written in another form.
func (e edits) saved(form func(string) string) edits {
	other := edits{}
	for name, texts := range e {
		for side, text := range texts {
			if text != "" {
				texts[side] = form(text)
			}
		}
		other[name] = texts
	}
	return other
}

func asOnWindows(text string) string {
	return "\ufeff" + strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
}

// only keeps a test to one rule.
func only(rule Rule) Options {
	return Options{TestPaths: unset, Off: slices.DeleteFunc([]Rule{Tests, Dependencies, Build, Opaque, Data}, func(r Rule) bool {
		return r == rule
	})}
}

// expect wants a finding whose reason has the words, or none if they are "", both with patches and without.
func expect(t *testing.T, name string, rule Rule, words string, e edits) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		for _, patches := range []bool{true, false} {
			change, _ := e.change(t, patches)
			found, err := Judge(t.Context(), change, only(rule))
			says := slices.ContainsFunc(found, func(f Finding) bool { return f.Rule == rule && strings.Contains(f.Reason, words) })
			if err != nil || says != (words != "") {
				t.Errorf("with patches %t: want %q, got %v, %v", patches, words, found, err)
			}
			if rule == Opaque { // It is about the very bytes.
				continue
			}
			change, _ = e.saved(asOnWindows).change(t, patches)
			if again, err := Judge(t.Context(), change, only(rule)); err != nil || !slices.Equal(again, found) {
				t.Errorf("with patches %t, a byte order mark and CRLF: want %v, got %v, %v", patches, found, again, err)
			}
		}
	})
}

func TestAFindingNamesTheFileTheLineAndTheReason(t *testing.T) {
	filler := strings.Repeat("// filler\n", 20)
	change, _ := edits{
		"a_test.go":        marks(filler + "func TestA(t *testing.T) {\n+\tt.Skip(\"flaky\")\n}"),
		"b.go":             marks(filler + "+// \u202e"),
		"migrations/1.sql": {"", "SELECT 1;\n\ndrop\n  table orders;\n"},
	}.change(t, true)
	found, err := Judge(t.Context(), change, Options{TestPaths: unset})
	want := []Finding{
		{Tests, "a_test.go", 22, `skips a test: t.Skip("flaky")`},
		{Opaque, "b.go", 21, "has a hidden character: U+202E, which changes the direction of text"},
		{Data, "migrations/1.sql", 3, "drops stored data: drop table orders"},
	}
	if err != nil || !slices.Equal(found, want) {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestAnOrdinaryChangeReadsNothing(t *testing.T) {
	docstring := "def test_a():\n    \"\"\"Adds.\n\n    One.\n    Two.\n    \"\"\"\n"
	change, source := edits{
		"cart.go":          marks("package cart\n+\n+func Total() {}"),
		"src/lib.rs":       marks("fn a() {}\n+fn b() {}"),
		"tests/test_a.py":  marks(docstring + "    assert a() == 1\n+    assert a(2) == 2"),
		"README.md":        marks("# Shop\n+Call `t.Skip()`."),
		"migrations/1.sql": {"", "CREATE TABLE a (id int);\n"},
		"old.bin":          {"\x00\x01", ""},
	}.change(t, true)
	if found, err := Judge(t.Context(), change, Options{TestPaths: unset}); found != nil || err != nil || source.calls > 0 {
		t.Errorf("got %v, %v after %d calls", found, err, source.calls)
	}
}

func TestWhatCannotBeReadHoldsAndAFaultIsNoVerdict(t *testing.T) {
	outage := errors.New("502")
	for rule, name := range map[Rule]string{Tests: "a_test.go", Opaque: "a.go", Data: "migrations/1.sql", Dependencies: "go.mod",
		Build: "go.mod"} {
		for fault, reason := range map[error]string{ErrTooLarge: "is too large to read", fs.ErrNotExist: "could not be read", outage: ""} {
			change, source := edits{name: {"a\n", "b\n"}}.change(t, false)
			source.fault = fault
			found, err := Judge(t.Context(), change, only(rule))
			if reason == "" && (!errors.Is(err, outage) || found != nil || source.calls != 1) ||
				reason != "" && (err != nil || !slices.Equal(found, []Finding{{rule, name, 0, reason}})) {
				t.Errorf("%s, %v: got %v, %v", rule, fault, found, err)
			}
		}
	}
}

func TestAPatchThatIsCutShortIsNotTrusted(t *testing.T) {
	change, _ := edits{"a_test.go": marks("func TestA(t *testing.T) {\n+\ta()\n+\tt.Skip()\n}")}.change(t, true)
	change.Files[0].Patch, _, _ = strings.Cut(change.Files[0].Patch, "+\tt.Skip")
	if found, _ := Judge(t.Context(), change, only(Tests)); len(found) != 1 {
		t.Errorf("got %v", found)
	}
}

func TestARenamedManifestIsARemovalAndAnAddition(t *testing.T) {
	const module = "module a\n\nrequire example.com/b v1.0.0\n"
	expect(t, "into use", Dependencies, "example.com/b", edits{"go.mod.txt => go.mod": {module, module}})
}
