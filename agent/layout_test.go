package agent

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/internal/command"
)

// layers is the direction of imports: a package may import only those that come before it.
var layers = []string{
	"plan",
	"store", "review", "outcome", "budget", "comment", "status", "halt", "issue", "permit", "branch", "prompt", "pull", "crew", "deliver",
	"agent",
}

func eachSourceFile(t *testing.T, visit func(path string, file *ast.File)) {
	t.Helper()
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		if built, err := build.Default.MatchFile(filepath.Split(path)); !built {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			visit(path, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsRunOneWay(t *testing.T) {
	eachSourceFile(t, func(path string, file *ast.File) {
		own := slices.Index(layers, file.Name.Name)
		if own < 0 {
			t.Errorf("%s: give the package its place in layers", path)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			upward := strings.Contains(imported, "/agent/") && slices.Index(layers, filepath.Base(imported)) >= own
			if upward || strings.HasSuffix(imported, "autoducks-action/gate") {
				t.Errorf("%s must not import %s", path, imported)
			}
		}
	})
}

// reach collects the methods of every type that a value of this type leads to, through unexported fields too.
func reach(from reflect.Type, methods map[string]bool, seen map[reflect.Type]bool) {
	if seen[from] {
		return
	}
	seen[from] = true
	for _, receiver := range []reflect.Type{from, reflect.PointerTo(from)} {
		for method := range receiver.Methods() {
			methods[method.Name] = true
		}
	}
	switch from.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		reach(from.Elem(), methods, seen)
	case reflect.Struct:
		for field := range from.Fields() {
			if from != reflect.TypeFor[issue.Labels]() { // It puts only the labels that state.Progress names.
				reach(field.Type, methods, seen)
			}
		}
	}
}

func TestWhatEachVerbIsHanded(t *testing.T) {
	powers := []string{"Push", "AddLabels", "CreatePull", "DeleteBranch", "ClosePull", "SetBody", "CloseIssue", "DeleteComment"}
	want := map[command.Verb]string{
		command.Architect:                        "SetBody",
		command.Engineer:                         "SetBody CloseIssue",
		command.Execute:                          "Push AddLabels CreatePull SetBody CloseIssue",
		command.Fix:                              "Push AddLabels CreatePull CloseIssue",
		command.Review:                           "",
		command.Ask:                              "",
		command.Resolve:                          "Push AddLabels CreatePull CloseIssue",
		command.Agent:                            "Push AddLabels CreatePull CloseIssue",
		command.AgentNamed("that only comments"): "",
		command.Defer:                            "SetBody CloseIssue",
		command.Stop:                             "DeleteComment",
		command.Revert:                           "SetBody CloseIssue DeleteComment",
		command.Close:                            "DeleteBranch ClosePull CloseIssue",
	}
	if len(verbs()) != len(command.All()) {
		t.Errorf("%d constructors for the %d rows of internal/command", len(verbs()), len(command.All()))
	}
	for _, name := range append(command.All(), command.AgentNamed("that only comments")) {
		given := &parts{issue: &issue.Snapshot{}, command: command.Command{OnlyComments: name != name.Plain()}, launcher: &crew.Launcher{}}
		given = given.forVerb(name)
		methods, seen := map[string]bool{}, map[reflect.Type]bool{}
		reach(reflect.TypeOf(verbs()[name.Plain()](given)), methods, seen)
		got := slices.DeleteFunc(slices.Clone(powers), func(power string) bool { return !methods[power] })
		if wanted, listed := want[name]; !listed || strings.Join(got, " ") != wanted {
			t.Errorf("%s can %v, want %q", name, got, wanted)
		}
		if seen[reflect.TypeFor[parts]()] || seen[reflect.TypeFor[dispatcher]()] || seen[reflect.TypeFor[GitHub]()] {
			t.Errorf("%s is handed everything", name)
		}
	}
}
