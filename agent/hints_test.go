package agent

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/command"
)

// A name that the status comment cannot spell would be posted as it is, braces and all.
func TestEveryHintNamesAVerbOrRetry(t *testing.T) {
	placeholder, checked := regexp.MustCompile(`\{([A-Za-z][\w-]*)\}`), 0
	known := append(command.All(), "retry")
	verbs, _ := filepath.Glob("*.go")
	parts, _ := filepath.Glob("internal/*/*.go")
	for _, path := range slices.Concat(verbs, parts) {
		// Any string may become a hint, but not one of git's or of the prompt's template.
		if strings.HasSuffix(path, "_test.go") || strings.Contains(path, "store") || filepath.Base(path) == "prompt.go" {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok {
				continue
			}
			for _, match := range placeholder.FindAllStringSubmatch(literal.Value, -1) {
				checked++
				if !slices.Contains(known, command.Verb(match[1])) {
					t.Errorf("%s: %s is neither a verb nor {retry}", path, match[0])
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no hint was found")
	}
}
