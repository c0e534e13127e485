// Package examples_test keeps testdata/comments, and the manual's quotations of it, equal to what the action posts.
package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

const goldenDir = "../../testdata/comments/"

var (
	// quotation is where a page shows a golden file.
	quotation = regexp.MustCompile(`(?s)(<!-- example: ([\w-]+) -->\n).*?(<!-- end of example -->)`)
	hidden    = regexp.MustCompile(`(?m)^<!--.*-->\n+`)
	hash      = regexp.MustCompile(`\b[0-9a-f]{12,64}\b`)
)

func TestTheExamplesAreWhatTheActionPosts(t *testing.T) {
	posted := play(t)
	for name, text := range posted {
		keep(t, goldenDir+name+".md", text)
	}
	if files, _ := filepath.Glob(goldenDir + "*"); len(files) != len(posted) {
		t.Errorf("the story makes %d of the %d files in testdata/comments; delete the others", len(posted), len(files))
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		keep(t, page, quotation.ReplaceAllStringFunc(read(t, page), func(old string) string {
			parts := quotation.FindStringSubmatch(old)
			if posted[parts[2]] == "" {
				t.Fatalf("%s quotes %s, which the story does not post", page, parts[2])
			}
			return parts[1] + quote(posted[parts[2]]) + parts[3]
		}))
	}
}

// stable replaces the hashes, which differ from run to run.
func stable(text string) string {
	text = regexp.MustCompile(`\| (\d+m)?\d+s \|`).ReplaceAllString(text, "| 0s |")
	text = regexp.MustCompile(`"job":\d+`).ReplaceAllString(text, `"job":1`)
	text = hash.ReplaceAllStringFunc(text, func(old string) string { return strings.Repeat("3f9c2ab71e04d586", 4)[:len(old)] })
	return strings.TrimSpace(text) + "\n"
}

// quote leaves out the markers, as GitHub does when it shows a comment.
func quote(text string) (quoted string) {
	for line := range strings.Lines(hidden.ReplaceAllString(text, "")) {
		quoted += strings.TrimSpace("> "+line) + "\n"
	}
	return quoted + "\n"
}

func keep(t *testing.T, path, want string) {
	t.Helper()
	if os.Getenv("UPDATE_DOCS") != "" {
		testkit.Must(t, os.WriteFile(path, []byte(want), 0o644))
	} else if read(t, path) != want {
		t.Errorf("%s is out of date; run UPDATE_DOCS=1 go test ./internal/examples, and read the diff", path)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(content)
}
