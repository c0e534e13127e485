package check_test

import (
	"os"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// usualWorkflow and usualSweep are for a repository without CI.
func usualWorkflow(t *testing.T) string { return shipped(t, "autoducks.yml") }
func usualSweep(t *testing.T) string    { return shipped(t, "autoducks-merge.yml") }

func shipped(t *testing.T, name string) string {
	return strings.Replace(readFile(t, "../setup/templates/"+name), "  workflow_run:", "  # workflow_run:", 1)
}

// People keep what an earlier init wrote. Never edit these copies: a new verb or rule must leave them clean.
func TestTheWorkflowsOfTheFirstReleaseStayClean(t *testing.T) {
	const released = "../../testdata/workflows/v1/"
	for _, name := range []string{"autoducks.yml", "autoducks-matrix.yml"} {
		given := files{ours: readFile(t, released+name), other: readFile(t, released+"autoducks-merge.yml")}
		expect(t, check.Run(t.Context(), tree(given), nil), "")

		// With a namespace, the filter lets through verbs that the workflow has no job for.
		given[config.Path] = `{"command": "quack"}`
		given[ours] = strings.Replace(given[ours], "'/architect'", "'/quack'", 1)
		expect(t, check.Run(t.Context(), tree(given), nil), "")
	}
}

func TestEachJobOfTheUsualWorkflowIsJudgedByItsOwnVerbs(t *testing.T) {
	for _, edit := range []struct{ job, old, replacement, want string }{
		{"advise", "contents: read", "contents: write", `"advise" does not need`},
		{"develop", "checks: read", "checks: none", `"develop" needs`},
		{"clean-up", "contents: write", "contents: read", `"clean-up" needs`},
	} {
		before, job, _ := strings.Cut(usualWorkflow(t), "  "+edit.job+":")
		given := files{ours: before + "  " + edit.job + ":" + strings.Replace(job, edit.old, edit.replacement, 1)}
		if found := check.Run(t.Context(), tree(given), nil); len(found) != 1 || !strings.Contains(found[0].Message, edit.want) {
			t.Errorf("%+v: got %v", edit, found)
		}
	}
}
