package agent

import (
	"go/ast"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/command"
)

// A name that the status comment cannot spell would be posted as it is, braces and all.
func TestEveryHintNamesAVerbOrRetry(t *testing.T) {
	placeholder, checked := regexp.MustCompile(`\{([A-Za-z][\w-]*)\}`), 0
	known := append(command.All(), "retry")
	eachSourceFile(t, func(path string, file *ast.File) {
		// Any string may become a hint, but not in a package that comes before outcome, or in the prompt's template.
		if slices.Index(layers, file.Name.Name) < slices.Index(layers, "outcome") || filepath.Base(path) == "prompt.go" {
			return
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
	})
	if checked == 0 {
		t.Error("no hint was found")
	}
}
