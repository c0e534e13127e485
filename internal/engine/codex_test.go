package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAStrictSchemaRequiresEverythingInItsOrder(t *testing.T) {
	got, err := strictSchema([]byte(`{"type": "object", "required": ["z"], "properties": {"z": {"enum": ["x"]},
		"a": {"type": "array", "maxItems": 5, "items": {"type": "object", "properties": {"n": {"type": "integer", "minimum": 0}}}}}}`))
	const want = `{"type":"object","properties":{"z":{"type":"string","enum":["x"]},"a":{"anyOf":[{"type":"array","maxItems":5,"items":` +
		`{"type":"object","properties":{"n":{"anyOf":[{"type":"integer","minimum":0},{"type":"null"}]}},` +
		`"required":["n"],"additionalProperties":false}},{"type":"null"}]}},"required":["z","a"],"additionalProperties":false}`
	if string(got) != want {
		t.Errorf("got %s (%v)", got, err)
	}
	if _, err := strictSchema([]byte(`{"type": "object", "properties": {"a": {"oneOf": []}}}`)); err == nil {
		t.Error("a keyword that strict mode lacks was taken")
	}
}

func TestEveryRolesSchemaSuitsCodex(t *testing.T) {
	paths, _ := filepath.Glob("../../agent/internal/prompt/texts/*.json")
	if len(paths) == 0 {
		t.Fatal("no schema was found")
	}
	for _, path := range paths {
		loose, _ := os.ReadFile(path)
		if _, err := strictSchema(loose); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

type listener struct {
	discard
	ran []string
}

func (l *listener) Ran(command string) { l.ran = append(l.ran, command) }

func TestTheObserverHearsEachCommandOnce(t *testing.T) {
	var heard listener
	stream := Codex{}.NewStream(func(string) {}, &heard)
	for _, command := range []string{`/bin/bash -c ls`, `/bin/bash -c 'go test'`, `/bin/bash -c \"echo 'a'\"`, `/bin/bash -c 'a'; b 'c'`} {
		for _, kind := range []string{"started", "completed"} {
			_, _ = stream.Write([]byte(`{"type":"item.` + kind + `","item":{"type":"command_execution","command":"` + command + "\"}}\n"))
		}
	}
	if want := []string{"ls", "go test", "echo 'a'", "/bin/bash -c 'a'; b 'c'"}; !slices.Equal(heard.ran, want) {
		t.Errorf("got %q, want %q", heard.ran, want)
	}
}

func TestTheAnswerIsTheLastMessageOfACompletedTurn(t *testing.T) {
	message := func(text string) string {
		return `{"type":"item.completed","item":{"type":"agent_message","text":"` + text + "\"}}\n"
	}
	const completed = `{"type":"turn.completed"}`
	for printed, want := range map[string]string{
		message(`{\"a\":1}`) + message(` {\"a\":2}`) + completed: `{"a":2}`,
		message(`{\"a\":1}`): "",
		message(`{\"a\":1}`) + message("Done.") + completed: "",
		message(`{\"a\":`) + completed:                      "",
		message("null") + completed:                         "",
	} {
		stream := Codex{}.NewStream(func(string) {}, Discard)
		for piece := range strings.SplitSeq(printed, "") {
			_, _ = stream.Write([]byte(piece))
		}
		if answer, err := stream.Answer(); string(answer.Output) != want || errors.Is(err, ErrNoAnswer) != (want == "") {
			t.Errorf("%s gave %s, %v", printed, answer.Output, err)
		}
	}
}
