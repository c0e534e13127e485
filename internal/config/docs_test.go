package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

const manualPath = "../../docs/configuration.md"

func keyRows(prefix string, keys []key) string {
	var rows strings.Builder
	for _, k := range keys {
		k.shape = k.shape.built()
		if k.description == "" {
			rows.WriteString(keyRows(prefix+k.name+".", k.shape.keys))
			continue
		}
		initial := "`{}`"
		if k.shape.initial != nil {
			encoded, _ := json.Marshal(k.shape.initial)
			initial = "`" + string(encoded) + "`"
		} else if k.shape.schema["type"] != "object" {
			initial = "not set"
		}
		fmt.Fprintf(&rows, "| `%s%s` | %s | %s | %s |\n", prefix, k.name, k.shape.kind, initial, k.description)
	}
	return rows.String()
}

func jsonSchema() []byte {
	root := newDraft(nil).keys().schema
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", Path
	root["allowComments"], root["allowTrailingCommas"] = true, true
	encoded, _ := json.MarshalIndent(root, "", "  ") // It holds only maps, lists and plain values.
	return append(encoded, '\n')
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestDocsFollowTheTableOfKeys(t *testing.T) {
	const header = "| Key | Value | Default | Meaning |\n| --- | --- | --- | --- |\n"
	prose, _, _ := strings.Cut(read(t, manualPath), header)
	for path, want := range map[string]string{
		manualPath:                         prose + header + keyRows("", newDraft(nil).keys().keys),
		"../../docs/autoducks.schema.json": string(jsonSchema()),
	} {
		if os.Getenv("UPDATE_DOCS") != "" {
			if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if read(t, path) != want {
			t.Errorf("%s is out of date; run UPDATE_DOCS=1 go test ./internal/config", path)
		}
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	_, example, _ := strings.Cut(read(t, manualPath), "```json\n")
	example, _, _ = strings.Cut(example, "```")
	if _, warnings, err := Parse([]byte(example), nil); err != nil || warnings != nil {
		t.Error(warnings, err)
	}
}
