package engine

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func read(chunks ...string) (Answer, []string, error) {
	var progress []string
	stream := Claude{}.NewStream(func(text string) { progress = append(progress, text) }, Discard)
	for _, chunk := range chunks {
		_, _ = stream.Write([]byte(chunk))
	}
	answer, err := stream.Answer()
	return answer, progress, err
}

const success = `{"type":"result","subtype":"success","num_turns":2,"structured_output":{"a":1}}`

func TestOnlyAStructuredResultIsAnAnswer(t *testing.T) {
	for output, want := range map[string]string{
		"":         "without giving its result",
		"not json": "without giving its result",
		`{"type":"result","subtype":"success","is_error":false,"result":"I am done"}`:                                "without giving its result",
		`{"type":"result","is_error":true,"terminal_reason":"max_turns"}`:                                            "out of turns",
		`{"type":"result","subtype":"success","is_error":true,"terminal_reason":"api_error","api_error_status":401}`: "anthropic-api-key",
		`{"type":"result","is_error":true,"terminal_reason":"api_error","result":"Overloaded"}`:                      "Overloaded",
		`{"type":"result","is_error":true,"api_error_code":"claude_code_version_too_old"}`:                           "set claude-code-version",
		`{"type":"result","is_error":true,"errors":["invalid five times"],"structured_output":{}}`:                   "invalid five times",
	} {
		if _, _, err := read(output); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", output, err, want)
		}
	}
}

func TestAFailureSendsNobodyToOurOwnProxy(t *testing.T) {
	_, _, err := read(`{"type":"result","is_error":true,"terminal_reason":"api_error",` +
		`"result":"API Error: 503 Try again in a moment. If it persists, check your inference gateway (127.0.0.1:33417)."}`)
	if err == nil || !strings.HasSuffix(err.Error(), "in a moment.") {
		t.Error(err)
	}
}

func TestProgressAndAnswerSurviveAnOverlongLine(t *testing.T) {
	said := `{"type":"assistant","message":{"content":[{"type":"text","text":"Hi"},` +
		`{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}`
	overlong := `{"type":"assistant","message":{"content":[{"type":"text","text":"` + strings.Repeat("x", 4<<20) + `"}]}}`
	answer, progress, err := read(said+"\n", overlong[:100], overlong[100:], "\n"+success[:9], success[9:])
	if err != nil || string(answer.Output) != `{"a":1}` || answer.Turns != 2 || !slices.Equal(progress, []string{"Hi", "Bash ls"}) {
		t.Errorf("%+v, %d lines of progress, %v", answer, len(progress), err)
	}
}

func TestALineOfManyBlocksIsNotKeptWhole(t *testing.T) {
	blocks := strings.Repeat(`{"type":"text"},`, 1000)
	if _, progress, _ := read(`{"type":"assistant","message":{"content":[` + blocks + `{}]}}`); len(progress) == 0 || len(progress) > 10 {
		t.Errorf("%d blocks were kept", len(progress))
	}
}

func FuzzStream(f *testing.F) {
	f.Add(success+"\n{", uint(7))
	f.Fuzz(func(t *testing.T, output string, split uint) {
		at := split % uint(len(output)+1)
		whole, _, wholeErr := read(output)
		pieces, _, piecesErr := read(output[:at], output[at:])
		if !bytes.Equal(whole.Output, pieces.Output) || (wholeErr == nil) != (piecesErr == nil) || wholeErr == nil && len(whole.Output) == 0 {
			t.Errorf("whole: %s, %v; in pieces: %s, %v", whole.Output, wholeErr, pieces.Output, piecesErr)
		}
	})
}

func TestTheDenyListNamesEachProtectedBranch(t *testing.T) {
	start, err := Claude{}.Command(Job{Protected: []string{"next", "main"}}, Launch{})
	want := []string{"Bash(gh pr merge:*)", "Bash(git push *origin*main*)", "Bash(git push *origin*master*)", "Bash(git push *origin*next*)"}
	if denied := start.Args[slices.Index(start.Args, "--disallowedTools")+1:]; err != nil || !slices.Equal(denied, want) {
		t.Errorf("got %q, %v", denied, err)
	}
}
