package lazy_test

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

// A mistake in a lazy pattern would show only as a panic in the run that first needs it, and no linter looks into one.
func TestEachWrittenOutPatternCompiles(t *testing.T) {
	files, seen := token.NewFileSet(), 0
	err := filepath.WalkDir(testkit.Checkout(t), func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || strings.Contains(name, "/testdata/") {
			return err
		}
		file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			if pattern, found := writtenOutPattern(files, node); found {
				seen++
				if _, err := regexp.Compile(pattern); err != nil {
					t.Errorf("%s: %v", files.Position(node.Pos()), err)
				}
			}
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Errorf("found %d patterns: %v", seen, err)
	}
}

// writtenOutPattern leaves a pattern that is made of named parts to its package's tests.
func writtenOutPattern(files *token.FileSet, node ast.Node) (string, bool) {
	call, isCall := node.(*ast.CallExpr)
	if !isCall || types.ExprString(call.Fun) != "lazy.Regexp" {
		return "", false
	}
	info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	if types.CheckExpr(files, nil, token.NoPos, call.Args[0], &info) != nil {
		return "", false
	}
	return constant.StringVal(info.Types[call.Args[0]].Value), true
}
