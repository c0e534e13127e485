package step_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/workflow"
)

const slimAction = `# Made from ../action.yml by: UPDATE_DOCS=1 go test ./internal/step
name: Autoducks %s
description: %s
author: the autoducks-action maintainers

inputs:
  mode:
    description: Leave it out, unless your copy of the action is not named autoducks-action. The step is then recognized by it.
    default: %s
%s
outputs:
%s
runs:
  using: docker
  image: ../slim.Dockerfile
`

// The inputs are named one by one, so that no new input, such as a model's key, gets in by itself.
func TestTheSlimActionsAreMadeFromActionYML(t *testing.T) {
	shared := []string{"app-id", "app-private-key", "github-token", "bot-login", "org-token", "pull-request", "dry-run"}
	for mode, action := range map[workflow.Mode]struct {
		purpose string
		inputs  []string
		outputs map[string]string
	}{
		"authorize": {
			"Decide whether an event is a command from someone trusted, and fail unless it is.",
			[]string{"agent", "fail-on-ignored", "dropped"}, authorize.Decision{}.Outputs(),
		},
		"gated-merge": {"Merge the ready pull requests that pass every gate.", []string{"discord-token"}, gate.Report{}.Outputs()},
	} {
		folder, _, _ := strings.Cut(workflow.SlimReference("@v1", mode), "@")
		path := "../../" + folder + "/action.yml"
		want := fmt.Sprintf(slimAction, folder, action.purpose, mode,
			entries(t, "inputs", slices.Concat(shared, action.inputs)), entries(t, "outputs", slices.Sorted(maps.Keys(action.outputs))))
		if os.Getenv("UPDATE_DOCS") != "" {
			if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, image, _ := strings.Cut(fileText(t, path), "  image: ")
		if got+"  image: "+image != want && (!strings.HasPrefix(image, "docker://") || !strings.HasPrefix(want, got)) { // A release pins it.
			t.Errorf("%s is out of date; run UPDATE_DOCS=1 go test ./internal/step", path)
		}
		for name, entry := range block(t, "inputs") {
			if strings.HasPrefix(entry["description"], "For `"+string(mode)+"`") && !strings.Contains(want, "\n  "+name+":\n") {
				t.Errorf("%s lacks the input %s; add it to this test", path, name)
			}
		}
	}
}

func block(t *testing.T, name string) (entries map[string]map[string]string) {
	t.Helper()
	var action map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(fileText(t, "../../action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	node := action[name]
	if err := node.Decode(&entries); err != nil {
		t.Fatal(err)
	}
	return entries
}

// entries is the text of those names in one block of action.yml.
func entries(t *testing.T, from string, names []string) (text string) {
	t.Helper()
	_, source, _ := strings.Cut(fileText(t, "../../action.yml"), "\n"+from+":")
	for _, name := range names {
		_, rest, found := strings.Cut(source, "\n  "+name+":\n")
		if !found {
			t.Fatalf("action.yml has no %s among its %s", name, from)
		}
		text += "  " + name + ":\n"
		for line := range strings.Lines(rest) {
			if !strings.HasPrefix(line, "    ") {
				break
			}
			text += line
		}
	}
	return text
}

func TestBothImagesHaveTheSameBinary(t *testing.T) {
	builder := func(file string) string {
		_, stage, _ := strings.Cut(fileText(t, "../../"+file), "FROM --platform")
		stage, _, _ = strings.Cut(stage, "\n\n")
		return stage
	}
	if slim := builder("slim.Dockerfile"); !strings.Contains(slim, "go build") || slim != builder("Dockerfile") {
		t.Errorf("the first stage of Dockerfile differs from that of slim.Dockerfile:\n%s", slim)
	}
}

func TestTheSlimImageRefusesToRunAnAgent(t *testing.T) {
	w := newWorld(t)
	w.says("mia", "/execute")
	for _, mode := range []string{"run-agent", "fill-cache"} {
		got := w.run(mode, "AUTODUCKS_IMAGE=slim")
		if got.Exit != step.ExitFailed || !strings.Contains(got.Log, "use the root action") || len(w.Requests()) > 0 {
			t.Errorf("%s: %+v, after the requests %v", mode, got, w.Requests())
		}
	}
}

// The slim image has no other program, no /tmp and no time zones.
func TestTheSlimModesNeedNothingButTheBinary(t *testing.T) {
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	listed, err := exec.Command("go", "list", "-deps", "-f", ownFiles,
		"../../authorize", "../../gate", "../followup", "../discord", "../actions").Output()
	if err != nil || !strings.Contains(string(listed), "internal/github") {
		t.Fatalf("go list: %v\n%s", err, listed)
	}
	absent := regexp.MustCompile(`"os/exec"|os\.(TempDir|MkdirTemp|CreateTemp)|time\.LoadLocation`)
	for file := range strings.Lines(string(listed)) {
		if use := absent.FindString(fileText(t, strings.TrimSpace(file))); use != "" {
			t.Errorf("%s is used in %s", use, file)
		}
	}
}
