package actions

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit"
)

const secret = `the "ducks" must never learn this`

// written returns each line after the first, as its type and its data.
func written(t *testing.T, write func(*Transcript)) (lines []string) {
	t.Helper()
	folder := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(folder, "run.jsonl"), []byte("an earlier run's"), 0o600))
	file, err := CreateTranscript("run.jsonl", []string{folder}, redact.New(secret))
	testkit.Must(t, err)
	write(file)
	testkit.Must(t, file.Close())
	content, err := os.ReadFile(filepath.Join(folder, "run.jsonl"))
	testkit.Must(t, err)
	for line := range strings.Lines(string(content)) {
		var entry struct {
			Type string
			Data json.RawMessage
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &entry))
		lines = append(lines, entry.Type+" "+string(entry.Data))
	}
	if lines[0] != `transcript {"version":1}` {
		t.Errorf("it starts with %s", lines[0])
	}
	return lines[1:]
}

func TestOutputIsRedactedAndStaysInItsEntry(t *testing.T) {
	for printed, want := range map[string]string{
		`{"a": ["\u0074he \"ducks\" must never learn this"]}`: `{"a":["***"]}`,
		`{"a": "key:\nAKIA` + `QWERTYUIOPASDFGH"}`:            `{"a":"key:\n***"}`,
		secret + "\n":                `"***"`,
		"{}}\n{\"type\":\"exit\"}\n": `"{}}\n{\"type\":\"exit\"}"`,
		"{\"a\":\"\xff\",\"a\":1}":   `{"a":"�","a":1}`,
	} {
		if got := written(t, func(f *Transcript) { f.AddOutput(1, []byte(printed)) }); len(got) != 2 || got[0] != "output "+want {
			t.Errorf("%q became %q", printed, got)
		}
	}
}

func TestAFloodLeavesRoomForTheDispatchersEntries(t *testing.T) {
	got := written(t, func(f *Transcript) {
		f.room = 100
		for range 10 {
			f.AddOutput(1, []byte("quack"))
		}
		f.Add(1, "exit", 0)
	})
	if want := `output "quack"|exit 0|end {"left_out":9}`; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	file, err := CreateTranscript("run.jsonl", []string{t.TempDir()}, redact.New())
	testkit.Must(t, err)
	testkit.Must(t, file.file.Close())
	if err := file.Close(); err == nil || !strings.Contains(err.Error(), "incomplete") {
		t.Error(err)
	}
}

func TestThePathStaysInTheRunnersFolders(t *testing.T) {
	workspace, temp, outside := t.TempDir(), t.TempDir(), t.TempDir()
	testkit.Must(t, os.Symlink(outside, filepath.Join(workspace, "out")))
	testkit.Must(t, os.Symlink("plain", filepath.Join(workspace, "link")))
	testkit.Must(t, os.WriteFile(filepath.Join(workspace, "plain"), nil, 0o600))
	for path, good := range map[string]bool{
		"a/b/run.jsonl": true, "./run.jsonl": true, workspace + "/c.jsonl": true, temp + "/d/run.jsonl": true,
		"../run.jsonl": false, outside + "/run.jsonl": false, "out/run.jsonl": false, "out/new/run.jsonl": false,
		"link": false, "plain/run.jsonl": false, ".": false, "logs/": false, temp: false,
		"~/run.jsonl": false, "$RUNNER_TEMP/run.jsonl": false, "true": false, "false": false,
	} {
		file, err := CreateTranscript(path, []string{workspace, temp}, redact.New())
		if testkit.Must(t, file.Close()); (err == nil) != good {
			t.Errorf("%s: %v", path, err)
		}
	}
	if made, _ := os.ReadDir(outside); len(made) > 0 {
		t.Errorf("it made %v outside", made)
	}
}
