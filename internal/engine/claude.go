package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/lazy"
)

// ClaudeVersion is the pinned release. Its licence does not allow it in the image, so each run downloads it.
const ClaudeVersion = "2.1.358"

// KeyKind names the variable in which Claude Code expects the key. It also decides which header carries the key.
type KeyKind string

// The kinds of key.
const (
	APIKey       KeyKind = "ANTHROPIC_API_KEY"
	OAuthToken   KeyKind = "CLAUDE_CODE_OAUTH_TOKEN"
	GatewayToken KeyKind = "ANTHROPIC_AUTH_TOKEN"
)

// Claude is the engine for Claude Code.
type Claude struct {
	KeyKind KeyKind
	// NoBetas turns off experimental features. Claude Code takes the proxy for Anthropic's API, and would send fields that a cloud refuses.
	NoBetas bool
}

// Package is the build for this processor.
func (Claude) Package() Package {
	pinned := Package{Title: "Claude Code", Version: ClaudeVersion, Programs: map[string]string{"package/claude": command.Claude}}
	switch runtime.GOARCH {
	case "amd64":
		pinned.Name = "@anthropic-ai/claude-code-linux-x64"
		pinned.Integrity = "sha512-hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA=="
		pinned.Sums = map[string]string{"package/claude": "b4867406bbf4053e627d466a46dde08b509962e4f0cd240deefc08ed440617d5"}
	case "arm64":
		pinned.Name = "@anthropic-ai/claude-code-linux-arm64"
		pinned.Integrity = "sha512-Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg=="
		pinned.Sums = map[string]string{"package/claude": "8e28298e689f84b8fbe66f09ecf9acade601a50383a2bf4631bb33dd1c21c401"}
	}
	return pinned
}

// Command points Claude Code at the proxy, and turns off the features that would go around it.
func (c Claude) Command(job Job, launch Launch) (Command, error) {
	const instructionsFile, never = "instructions.md", "2000000000"
	tools := "Bash,Read,Edit,Write,Glob,Grep"
	if job.ReadOnly {
		tools = "Bash,Read,Glob,Grep"
	}
	args := append([]string{
		launch.Program, "--print", "--output-format", "stream-json", "--verbose",
		"--dangerously-skip-permissions", // Nobody is there to ask, and the sandbox is the boundary.
		"--model", job.Model, "--effort", claudeEffort(job.Effort), "--max-turns", strconv.Itoa(job.MaxTurns),
		// A repository's settings could run hooks, start servers and redirect the model's address.
		"--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence",
		"--tools", tools, "--append-system-prompt-file", filepath.Join(launch.FilesDir, instructionsFile), "--json-schema", string(job.Schema),
		"--disallowedTools",
	}, denyList(job.Protected)...)
	env := []string{
		"ANTHROPIC_BASE_URL=" + launch.ModelURL,
		string(c.KeyKind) + "=" + launch.ThrowawayKey,
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", // Otherwise "@/a/path" inlines that file, even inside a fence.
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		// Its own prompt would ask for a memory and for pull requests, and name a random path, so no two launches could share a cache.
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1",
		// The proxy waits out an outage, and the run's time limit ends that. A CLI that gave up on a call would pay for its worst case.
		"API_TIMEOUT_MS=" + never, "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS=" + never, "API_FORCE_IDLE_TIMEOUT=0",
		"CLAUDE_CODE_MAX_RETRIES=3",
		"BASH_DEFAULT_TIMEOUT_MS=600000", // Many test suites take longer than the default of two minutes.
		"CLAUDE_CODE_TMPDIR=" + launch.TempDir,
		"DISABLE_AUTOUPDATER=1",
	}
	if c.NoBetas {
		env = append(env, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1")
	}
	return Command{Args: args, Env: env, Stdin: job.Prompt, Files: map[string]string{instructionsFile: job.Instructions}}, nil
}

// claudeEffort takes the nearest effort for one that only Codex has.
func claudeEffort(effort string) string {
	return cmp.Or(map[string]string{"none": "low", "minimal": "low", "ultra": "max"}[effort], effort)
}

// denyList only catches a model's mistakes. The real guarantee is that the worker has no credential.
// The space after "push" matters: with a colon the pattern is accepted and blocks nothing.
func denyList(protected []string) []string {
	branches := append([]string{"main", "master"}, protected...)
	slices.Sort(branches)
	patterns := []string{"Bash(gh pr merge:*)"}
	for _, branch := range slices.Compact(branches) {
		patterns = append(patterns, "Bash(git push *origin*"+branch+"*)")
	}
	return patterns
}

// NewStream reads what "claude --output-format stream-json" prints.
func (Claude) NewStream(progress func(text string), observer Observer) Stream {
	s := &claudeStream{progress: progress}
	s.lineWriter = lineWriter{observer: observer, onEvent: s.read}
	return s
}

type claudeStream struct {
	lineWriter
	progress func(text string)
	result   *claudeEvent
	replies  int
}

// claudeEvent has arrays in place of slices, since a line full of "{}," would decode to 30 times its size.
// Claude Code prints each content block on a line of its own, so none is lost.
type claudeEvent struct {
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
	APICode        string          `json:"api_error_code"`
	Turns          int             `json:"num_turns"`
	Result         string          `json:"result"`
	Errors         [1]string       `json:"errors"`
	Output         json.RawMessage `json:"structured_output"`
}

func (s *claudeStream) read(line []byte) {
	var event claudeEvent
	_ = json.Unmarshal(line, &event) // A field of another type is skipped and the others still arrive.
	switch event.Type {
	case "result":
		s.result = &event
	case "assistant":
		s.replies++
		for _, block := range event.Message.Content {
			switch block.Type {
			case "text":
				s.progress(block.Text)
			case "tool_use":
				s.progress(block.Name + " " + cmp.Or(block.Input.Command, block.Input.Pattern, block.Input.FilePath))
				if block.Name == "Bash" {
					s.observer.Ran(block.Input.Command)
				}
			}
		}
	}
}

var ownRefusal = lazy.Regexp(`^API Error: \d+ autoducks: `)

// Answer is the CLI's result. Its exit code and subtype both say "success" for some failures, so neither is used.
func (s *claudeStream) Answer() (Answer, error) {
	s.endLine()
	if s.result == nil {
		return Answer{Turns: s.replies}, ErrNoAnswer
	}
	result := s.result
	answer := Answer{Output: result.Output, Turns: max(result.Turns, 0)}
	said := truncate(cmp.Or(result.Result, result.Errors[0], result.TerminalReason))
	switch {
	case result.TerminalReason == "max_turns":
		return answer, ErrOutOfTurns
	case result.IsError && (result.APIStatus == 401 || result.APIStatus == 403):
		return answer, fmt.Errorf("the model's API refused the key (%d); "+
			"check the secret behind anthropic-api-key or claude-code-oauth-token: %s", result.APIStatus, said)
	case result.IsError && result.APIStatus == 404:
		said, _, _ = strings.Cut(said, " Run --model")
		return answer, fmt.Errorf("%s; name another, such as sonnet, or check anthropic-base-url: %s", noSuchModel, said)
	case result.IsError && result.APICode == "claude_code_version_too_old":
		said, _, _ = strings.Cut(said, " Run 'claude update'")
		return answer, fmt.Errorf("the model needs a newer Claude Code; update the action, or set claude-code-version: %s", said)
	case result.IsError && result.TerminalReason == "api_error":
		// The proxy picks a status that makes the CLI repeat its message, but a reader would take a 402 for an unpaid bill.
		said = ownRefusal().ReplaceAllString(said, "")
		said, _, _ = strings.Cut(said, " If it persists, check your inference gateway (127.0.0.1:") // That gateway is our own proxy.
		return answer, fmt.Errorf("the model's API failed: %s", said)
	case result.IsError:
		return answer, fmt.Errorf("%w: %s", ErrNoAnswer, said)
	case len(result.Output) == 0 || string(result.Output) == "null":
		return answer, ErrNoAnswer
	}
	return answer, nil
}
