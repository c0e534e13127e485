package codeowners

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit"
)

func utf16(text string, bom unicode.BOMPolicy) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, bom).NewEncoder().String(text)
	return wide
}

func TestOwners(t *testing.T) {
	sample := testkit.Testdata(t, "codeowners/patterns-and-mistakes")
	for _, text := range []string{
		sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), utf16(sample, unicode.UseBOM),
		strings.ReplaceAll(sample, " @", "\t@"), strings.ReplaceAll(sample, " @", "\u00A0@"), sample + "# Latin-1: \xfc",
	} {
		file, err := Parse([]byte(text))
		if got := strings.Join(file.Owners(), " "); err != nil || got != "all js acme/docs ops web files lib" {
			t.Errorf("owners %q, %v", got, err)
		}
		if len(file.BadLines) != 2 || file.BadLines[0].Number != 6 || file.BadLines[1].Number != 8 {
			t.Errorf("bad lines %v", file.BadLines)
		}
		for path, want := range map[string]string{
			"a/b.go": "all", "a/b.js": "js", "a/b.JS": "all", "docs/a.js": "acme/docs", "docs/deep/a.md": "all", "x/docs/a.md": "all",
			"x/logs/y/z": "ops ALL", "x/logs": "all", "app/[id]/p": "web", "app/i/p": "all", "my files/a": "files",
			"build/out.js": "", "builder": "all", "lib/a/b": "lib",
		} {
			if got := strings.Join(file.OwnersOf(path), " "); got != want {
				t.Errorf("%s belongs to %q, want %q", path, got, want)
			}
		}
	}
}

func TestPathsInAnyScriptAndOwnersInAnyCase(t *testing.T) {
	file, err := Parse([]byte(testkit.Testdata(t, "codeowners/any-script")))
	if err != nil || !slices.Equal(file.Owners(), []string{"Cody"}) || !slices.Equal(file.OwnersOf("文档/a.md"), []string{"Cody"}) {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestABadLineNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		utf16("* @cody", unicode.IgnoreBOM): "save the file as UTF-8",
		"* “@cody”":                         `"“@cody”" is no owner`,
		"* @cody,@dora":                     "with spaces between",
	} {
		if file, _ := Parse([]byte(text)); file.Owners() != nil || !strings.Contains(fmt.Sprint(file.BadLines), want) {
			t.Errorf("%q: got %+v, want %q", text, file, want)
		}
	}
}

// files answers 404 for a missing path and 500 for an empty one.
type files map[string]string

func (f files) File(_ context.Context, path string) ([]byte, error) {
	content, found := f[path]
	switch {
	case !found:
		return nil, &github.Error{Status: 404}
	case content == "":
		return nil, &github.Error{Status: 500}
	}
	return []byte(content), nil
}

func TestLoad(t *testing.T) {
	for _, test := range []struct {
		files      files
		path, fail string
	}{
		{files{}, "", ""},
		{files{"CODEOWNERS": "#", "docs/CODEOWNERS": "#"}, "docs/CODEOWNERS", ""},
		{files{"CODEOWNERS": "#", ".github/CODEOWNERS": "#"}, ".github/CODEOWNERS", ""},
		{files{"CODEOWNERS": "#", ".github/CODEOWNERS": ""}, "", "500"},
		{files{"CODEOWNERS": strings.Repeat("#", MaxBytes)}, "", "3 MB"},
	} {
		file, err := Load(t.Context(), test.files)
		if file.Path != test.path || (err == nil) != (test.fail == "") || err != nil && !strings.Contains(err.Error(), test.fail) {
			t.Errorf("got %q, %v; want %q, %q", file.Path, err, test.path, test.fail)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(testkit.Testdata(f, "codeowners/patterns-and-mistakes"), "docs/a.js")
	f.Add("/ @a\n\\", "")
	f.Fuzz(func(t *testing.T, text, path string) {
		file, _ := Parse([]byte(text))
		for _, owner := range file.OwnersOf(path) {
			if strings.ContainsAny(owner, "@ #") || !slices.ContainsFunc(file.Owners(), github.User{Login: owner}.Is) {
				t.Errorf("stray owner %q", owner)
			}
		}
	})
}

// BenchmarkOwners reads a file, lists its owners and looks up a path that only its first line matches.
func BenchmarkOwners(b *testing.B) {
	for _, lines := range []int{200, 2000} {
		content := []byte("* @all\n")
		for i := range lines {
			content = fmt.Appendf(content, "/services/s%d/ @acme/team%d @dev%d\n", i, i, i)
		}
		b.Run(fmt.Sprint(lines, " lines"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if file, err := Parse(content); err != nil || len(file.Owners()) != 2*lines+1 || file.OwnersOf("README.md") == nil {
					b.Fatalf("owners are missing: %v", err)
				}
			}
		})
	}
}
