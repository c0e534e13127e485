package rules

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
)

func TestTheKindOfAFile(t *testing.T) {
	cfg := config.Config{Merge: config.Merge{TestPaths: []string{"checks/**", "!django/test/**"}}}
	for want, paths := range map[FileKind]string{
		Test: "a_test.go tests/data/a.txt pkg/testdata/a.md src/__snapshots__/a.snap a.golden out.expected.json conftest.py " +
			"jest.config.ts .mocharc.yml spec/fixtures/a.yml checks/a.py",
		Prose: "README.md tests/README.md LICENSE LICENSE-MIT docs/a.png CHANGES notes.txt",
		Source: "a.go requirements.txt requirements/dev.txt CMakeLists.txt package.json Makefile snapshots/store.go mocks/db.go " +
			"django/test/client.py latest.py History.js",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := KindOf(path, cfg); got != want {
				t.Errorf("%s is of kind %d, want %d", path, got, want)
			}
		}
	}
}
