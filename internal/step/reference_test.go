package step_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
)

func fileText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// declared is the names in one block of action.yml, and their table for the manual.
func declared(t *testing.T, block string) (names []string, table string) {
	t.Helper()
	var action map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(fileText(t, "../../action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	table = "| Name | Meaning |\n|---|---|\n"
	for pair := range slices.Chunk(action[block].Content, 2) {
		var entry struct{ Description, Default string }
		if err := pair[1].Decode(&entry); err != nil {
			t.Fatal(err)
		}
		if entry.Default != "" {
			entry.Description += " Default: `" + entry.Default + "`."
		}
		names = append(names, pair[0].Value)
		table += fmt.Sprintf("| `%s` | %s |\n", pair[0].Value, strings.Join(strings.Fields(entry.Description), " "))
	}
	return slices.Sorted(slices.Values(names)), table
}

func TestActionYMLDeclaresJustTheInputsThatAreRead(t *testing.T) {
	read := map[string]bool{}
	for _, match := range regexp.MustCompile(`(?:Input|either)\("([a-z-]+)"`).FindAllStringSubmatch(fileText(t, "inputs.go"), -1) {
		read[match[1]] = true
	}
	for _, host := range cloud.All() {
		for _, name := range host.Inputs() {
			read[name] = true
		}
	}
	if names, _ := declared(t, "inputs"); !slices.Equal(names, slices.Sorted(maps.Keys(read))) {
		t.Errorf("action.yml has %v, and the code reads %v", names, slices.Sorted(maps.Keys(read)))
	}
}

func TestActionYMLDeclaresJustTheOutputsThatAreWritten(t *testing.T) {
	written := authorize.Decision{}.Outputs()
	maps.Copy(written, agent.Run(t.Context(), agent.Options{}, authorize.Decision{Command: command.Command{Verb: command.Ask}}).Outputs())
	maps.Copy(written, gate.Report{}.Outputs())
	maps.Copy(written, newWorld(t).run("fill-cache", "INPUT_CACHE-DIR=kept").Outputs)
	if names, _ := declared(t, "outputs"); !slices.Equal(names, slices.Sorted(maps.Keys(written))) {
		t.Errorf("action.yml has %v, and the code writes %v", names, slices.Sorted(maps.Keys(written)))
	}
}

func TestTheManualListsTheInputsAndOutputs(t *testing.T) {
	const path, heading = "../../docs/action.md", "## Inputs\n"
	_, inputs := declared(t, "inputs")
	_, outputs := declared(t, "outputs")
	prose, _, _ := strings.Cut(fileText(t, path), heading)
	want := prose + heading + "\nAn input that is absent or empty takes its default.\n\n" + inputs + "\n## Outputs\n\n" + outputs
	if os.Getenv("UPDATE_DOCS") != "" {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if fileText(t, path) != want {
		t.Error("docs/action.md is out of date; run UPDATE_DOCS=1 go test ./internal/step")
	}
}
