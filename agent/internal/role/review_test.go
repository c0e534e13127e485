package role

import (
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/state"
)

// The second hunk adds a line that reads like another file's header.
const diff = `diff --git a/pond.go b/pond.go
--- a/pond.go
+++ b/pond.go
@@ -3,2 +3,3 @@ func add(a, b int) { a +1,99 }
 one
+two
 three
@@ -9 +10 @@
-old
+++ b/duck.go
@@ -20,2 +20,0 @@
-gone
-gone
diff --git a/duck.go b/duck.go
--- a/duck.go
+++ b/duck.go
@@ -0,0 +1 @@
+quack
`

func TestAFindingIsOnTheDiffOnlyWithinAHunkOfItsFile(t *testing.T) {
	for file, want := range map[string][]int{"pond.go": {3, 4, 5, 10}, "duck.go": {1}, "pond": nil} {
		var got []int
		for line := range 30 {
			if IsOnDiff(state.Finding{File: file, Line: line}, diff) {
				got = append(got, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: lines %v, want %v", file, got, want)
		}
	}
}

func TestAcceptDropsTheMildestFindings(t *testing.T) {
	r := Review{Findings: slices.Repeat([]state.Finding{{Severity: "low"}}, maxFindings)}
	if r.WantsChanges() {
		t.Error("low findings alone ask for changes")
	}
	r.Findings = append(r.Findings, state.Finding{Severity: "high"}, state.Finding{Severity: "unheard of"})
	r.Accept("", "")
	if len(r.Findings) != maxFindings || r.Findings[0].Severity != "unheard of" || r.Findings[1].Severity != "high" || !r.WantsChanges() {
		t.Errorf("%+v", r.Findings)
	}
}

// Keys are stored in the issues that findings were filed as.
func TestAFindingKeepsItsKeyWhenItsLineMoves(t *testing.T) {
	const stored = "78b2debcb452d456"
	for _, f := range []state.Finding{{File: "pond.go", Title: "Off by one", Line: 3}, {File: "pond.go", Title: "off by ONE", Line: 9}} {
		if f.Key() != stored {
			t.Errorf("%+v has the key %s, want %s", f, f.Key(), stored)
		}
	}
}
