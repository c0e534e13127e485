package step_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testbed"
)

const module = "github.com/org/autoducks-action/"

func TestTheGatesNeverImportTheAgent(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", module+"gate/...").Output()
	if err != nil || !strings.Contains(string(listed), module+"internal/github") {
		t.Fatalf("go list: %v\n%s", err, listed)
	}
	for imported := range strings.FieldsSeq(string(listed)) {
		if strings.HasPrefix(imported+"/", module+"agent/") {
			t.Errorf("gate depends on %s", imported)
		}
	}
}

func TestOnlyTheGatesCallTheMergeAPI(t *testing.T) {
	checkout, merging := os.DirFS(testbed.Checkout(t)), []string{}
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (name == "internal/fakehub" || name != "." && name[0] == '.') {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(checkout, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err == nil && merges(file) {
			merging = append(merging, path.Dir(name))
		}
		return err
	})
	if got := slices.Compact(merging); err != nil || !slices.Equal(got, []string{"gate", "internal/github"}) {
		t.Errorf("want the gates and their client alone to merge; got %v, %v", got, err)
	}
}

// merges reports whether the file calls a method named Merge, or names the type of its argument.
func merges(file *ast.File) bool {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if method, ok := node.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Merge" {
				return true
			}
		case *ast.SelectorExpr:
			if from, ok := node.X.(*ast.Ident); ok && from.Name == "github" && node.Sel.Name == "Merge" {
				return true
			}
		}
	}
	return false
}
