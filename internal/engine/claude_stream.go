package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// claudeStream reads what the CLI prints. All of it is the worker's word: data, never a fact.
type claudeStream struct {
	// Progress is told of each thing that the model says or does.
	Progress func(text string)
	// Witness, if it is set, is told of each line and each shell command.
	Witness Witness

	lines   Lines
	last    *event
	replies int
}

// The lists have a fixed length, since a line of "{}," would decode to 30 times its size. The CLI prints a block a line.
type event struct {
	Type    string `json:"type"`
	Message struct {
		Content [8]struct {
			Type, Text, Name string
			Input            struct {
				Command, Pattern string
				FilePath         string `json:"file_path"`
			}
		}
	} `json:"message"`

	IsError        bool            `json:"is_error"`
	TerminalReason string          `json:"terminal_reason"`
	APIStatus      int             `json:"api_error_status"`
	Turns          int             `json:"num_turns"`
	Result         string          `json:"result"`
	Errors         [1]string       `json:"errors"`
	Output         json.RawMessage `json:"structured_output"`
}

func (s *claudeStream) Write(p []byte) (int, error) {
	s.lines.Add(p, s.witness(), s.read)
	return len(p), nil
}

func (s *claudeStream) witness() Witness { return cmp.Or[Witness](s.Witness, Nobody{}) }

func (s *claudeStream) read(line []byte) {
	var read event
	_ = json.Unmarshal(line, &read) // A field of another type is skipped and the others still arrive.
	switch read.Type {
	case "result":
		s.last = &read
	case "assistant":
		s.replies++
		for _, block := range read.Message.Content {
			switch block.Type {
			case "text":
				s.Progress(block.Text)
			case "tool_use":
				s.Progress(block.Name + " " + cmp.Or(block.Input.Command, block.Input.Pattern, block.Input.FilePath))
				if block.Name == "Bash" {
					s.witness().Ran(block.Input.Command)
				}
			}
		}
	}
}

// Answer is the CLI's result. Its exit code and subtype both say "success" for some failures, so neither is used.
func (s *claudeStream) Answer() (Answer, error) {
	s.lines.End(s.witness(), s.read)
	if s.last == nil {
		return Answer{Turns: s.replies}, ErrNoAnswer
	}
	result := s.last
	answer := Answer{Output: result.Output, Turns: max(result.Turns, 0)}
	said := Complaint(cmp.Or(result.Result, result.Errors[0], result.TerminalReason))
	switch {
	case result.TerminalReason == "max_turns":
		return answer, ErrOutOfTurns
	case result.IsError && (result.APIStatus == 401 || result.APIStatus == 403):
		return answer, fmt.Errorf("the model's API refused the key (%d); "+
			"check the secret behind anthropic-api-key or claude-code-oauth-token: %s", result.APIStatus, said)
	case result.IsError && result.TerminalReason == "api_error":
		// The proxy gives its own refusals that status so that the CLI repeats their words. A reader would take it for an unpaid bill.
		said = strings.TrimPrefix(said, "API Error: 402 autoducks: ")
		said, _, _ = strings.Cut(said, " If it persists, check your inference gateway (127.0.0.1:") // That is the proxy.
		return answer, fmt.Errorf("the model's API failed: %s", said)
	case result.IsError:
		return answer, fmt.Errorf("%w: %s", ErrNoAnswer, said)
	case len(result.Output) == 0 || string(result.Output) == "null":
		return answer, ErrNoAnswer
	}
	return answer, nil
}
