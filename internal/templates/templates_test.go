package templates_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/templates"
)

func TestTheConfigSpellsOutTheDefaults(t *testing.T) {
	got, warnings, err := config.Parse([]byte(templates.Config))
	want := config.Default()
	want.Security.Global.Allow, want.Security.Global.Deny = []string{}, []string{}
	if err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, %v", got, warnings, err)
	}
}

func TestTheSchemaIsWhereTheConfigPoints(t *testing.T) {
	_, address, _ := strings.Cut(templates.Config, strings.Replace(templates.Action, "@", "/", 1)+"/")
	path, _, _ := strings.Cut(address, `"`)
	if _, err := os.ReadFile(filepath.Join("../..", path)); err != nil {
		t.Error(err)
	}
}

func TestBothCommandWorkflowsHaveTheSameGate(t *testing.T) {
	gate := func(workflow string) string {
		_, jobs, _ := strings.Cut(workflow, "\njobs:\n")
		first, _, _ := strings.Cut(jobs, "\n\n")
		return first
	}
	if plain := gate(templates.Workflow); !strings.Contains(plain, "mode: authorize") || plain != gate(templates.MatrixWorkflow) {
		t.Errorf("the matrix workflow's gate differs from:\n%s", plain)
	}
}
