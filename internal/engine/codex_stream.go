package engine

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// NewStream reads what "codex exec --json" prints. All of it is the worker's word: data, never a fact.
func (Codex) NewStream(progress func(text string), witness Witness) Stream {
	return &codexStream{progress: progress, witness: witness}
}

type codexStream struct {
	progress func(text string)
	witness  Witness

	lines                Lines
	completed, failed    bool
	lastMessage, failure string
}

type codexEvent struct {
	Type  string
	Error struct{ Message string }
	Item  struct {
		Type, Text, Command, Message string
		Changes                      [1]struct{ Path string } // of a fixed length, since "{}," decodes to many times its size
	}
}

func (s *codexStream) Write(p []byte) (int, error) {
	s.lines.Add(p, s.witness, s.read)
	return len(p), nil
}

func (s *codexStream) read(line []byte) {
	var read codexEvent
	_ = json.Unmarshal(line, &read) // A field of another type is skipped and the others still arrive.
	switch item := read.Item; strings.TrimSpace(read.Type + " " + item.Type) {
	case "turn.completed":
		s.completed = true
	case "turn.failed":
		s.failed, s.failure = true, read.Error.Message
	case "item.completed agent_message":
		s.lastMessage = item.Text
		s.progress(item.Text)
	case "item.completed error": // a warning, such as that the model is new to Codex
		s.progress(item.Message)
	case "item.completed file_change":
		s.progress("Edit " + item.Changes[0].Path)
	case "item.started command_execution":
		script := shellAround().ReplaceAllString(item.Command, "$1$2$3")
		s.progress("Bash " + script)
		s.witness.Ran(script)
	}
}

// shellAround matches where leaving out the shell and its quotes changes no character of the script.
var shellAround = lazy.Regexp(`^(?:/usr)?/bin/bash -c (?:'([^']*)'|"([^"\\]*)"|([^'"\\ ]+))$`)

// Answer has no count of turns, since Codex keeps none.
func (s *codexStream) Answer() (Answer, error) {
	s.lines.End(s.witness, s.read)
	result := strings.TrimSpace(s.lastMessage)
	switch {
	case s.failed:
		return Answer{}, explain(Complaint(s.failure))
	case !s.completed || !strings.HasPrefix(result, "{") || !json.Valid([]byte(result)):
		return Answer{}, ErrNoAnswer
	}
	return Answer{Output: json.RawMessage(result)}, nil
}

// explain goes by Codex's words, which are all that it reports of a failure.
func explain(said string) error {
	proxyAddress := regexp.MustCompile(`, url: http://127\.0\.0\.1:\d+/responses`)
	unknownModel := regexp.MustCompile(`(?i)model.* (does not exist|not found)|not have access to (the )?model`)
	cause := "the model's API failed"
	switch has := func(words string) bool { return strings.Contains(said, words) }; {
	case unknownModel.MatchString(said):
		cause = "the model's API has no such model for this key; correct the model in the command or the config"
	case has("status 401"), has("status 403"):
		cause = "the model's API refused the key; check the secret behind openai-api-key, and that the key may use the Responses API"
	case has("status 404"):
		cause = "no Responses API is at that address; check openai-base-url, which usually ends in /v1"
	case has("Quota exceeded"):
		cause = "the OpenAI account has no credit left; add some, or raise the project's limit"
	case has("status: 429"):
		cause = "the account's rate limit was reached; try again later, or have the limit raised"
	}
	return fmt.Errorf("%s: %s", cause, proxyAddress.ReplaceAllString(said, ""))
}
