package engine

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/lazy"
)

// CodexVersion is the pinned release. When it changes, compare proxy/responses_request.go with what the new release sends.
const CodexVersion = "0.177.3"

var (
	//go:embed codex.toml
	codexSettings string
	//go:embed codex.sh
	codexScript string
)

// Codex is the engine for OpenAI's Codex CLI.
type Codex struct{}

// Package is the build for this processor.
func (Codex) Package() Package {
	pinned, folder := Package{Title: "Codex", Name: "@openai/codex", Version: CodexVersion}, "package/vendor/"
	switch runtime.GOARCH {
	case "amd64":
		pinned.Build, folder = "-linux-x64", folder+"x86_64-unknown-linux-musl/"
		pinned.Integrity = "sha512-l6avzBA53njl5CfebGNa2PN/sYb7QrNMgb598P9SRgpGmemNGVrt3IeW8Ov4ZCsZdMzkoZvl897mBzR+RjzRmg=="
		pinned.Sums = map[string]string{
			folder + "bin/codex":                "09896056e5ecc23fa753f5bc300cdde6bf0226f5d09aa2fe9f3e7271bfc72d5e",
			folder + "bin/codex-code-mode-host": "3ce2ec422fe8b673d2ca02e5248c317429c8366bd85fa7f279c89a6d4612412a",
			folder + "codex-path/rg":            "a60f4ad2206cb0234c077d9789231fd8a0f9895ff2e2dbbb3d2c944dc14b2613",
		}
	case "arm64":
		pinned.Build, folder = "-linux-arm64", folder+"aarch64-unknown-linux-musl/"
		pinned.Integrity = "sha512-UKpOueFYuSQzb9g004tLHgrGbTTBSQ9NVU5AOLxI+urQkaXayKKrEUj5SJtnmdmm8ADSboSICNIT3EUplwoXPA=="
		pinned.Sums = map[string]string{
			folder + "bin/codex":                "84ca8a7c07da3efff57c517d4e7936b73c6297d6be744c2281acebcd48de82f8",
			folder + "bin/codex-code-mode-host": "0142e06abfe1f2d4003d8821794dadba9b02011253ba891b9e9760580e3760b5",
			folder + "codex-path/rg":            "f27e3e91d65cb9c31bbc607444a9d315ad5657ac4f2794991832d5d1f9e8b2f7",
		}
	}
	pinned.Version += pinned.Build
	pinned.Programs = map[string]string{
		folder + "bin/codex":                command.Codex,
		folder + "bin/codex-code-mode-host": "codex-code-mode-host", // runs the scripts in which newer models call their tools
		folder + "codex-path/rg":            "rg",
	}
	return pinned
}

// Command starts Codex without a sandbox of its own, since ours is the boundary.
func (Codex) Command(job Job, launch Launch) (Command, error) {
	const configFile, schemaFile = "codex.toml", "result.schema.json"
	schema, err := strictSchema(job.Schema)
	config := fmt.Sprintf("%smodel_providers.autoducks.base_url = %s\nmodel_reasoning_effort = %s\ndeveloper_instructions = %s\n",
		codexSettings, tomlString(launch.ModelURL), tomlString(codexEffort(job)), tomlString(job.Instructions+"\n\n"+codexToolNotes(job)))
	return Command{
		Args: []string{
			"bash", "-ec", codexScript, filepath.Join(launch.FilesDir, configFile),
			launch.Program, "exec", "--json", "--ephemeral", "--strict-config", "--ignore-rules", "--skip-git-repo-check",
			"--dangerously-bypass-approvals-and-sandbox", "--model", job.Model, "--output-schema", filepath.Join(launch.FilesDir, schemaFile), "-",
		},
		Env:   []string{"AUTODUCKS_MODEL_KEY=" + launch.ThrowawayKey},
		Stdin: strings.ReplaceAll(strings.ToValidUTF8(job.Prompt, "\uFFFD"), "$", hiddenDollar),
		Files: map[string]string{configFile: config, schemaFile: string(schema)},
	}, err
}

// hiddenDollar stands for "$" while a prompt passes through Codex. For "$name", even inside a fence, Codex adds the clone's
// skill of that name as if we had written it, and no setting turns that off. Unicode keeps this character for such uses.
const hiddenDollar = "\uFDD0"

// RestoreDollars undoes that in the proxy, so that the model reads the prompt as it was written.
func RestoreDollars(request []byte) []byte {
	return bytes.ReplaceAll(request, []byte(hiddenDollar), []byte("$"))
}

// codexToolNotes maps the tools that the prompts name to those that Codex has.
func codexToolNotes(job Job) string {
	notes := "You have no StructuredOutput tool: your final message is your result, as JSON in the given schema, " +
		"with null for a field that does not apply. You have no Read tool: look at a picture with view_image."
	if job.ReadOnly {
		notes += " Edit no file in the clone: nothing that you change there is kept."
	}
	return notes
}

// codexEffort takes max for ultra, which is max with subagents. Those are off.
func codexEffort(job Job) string {
	switch lacksMaxEffort := regexp.MustCompile(`gpt-5\.[2-5]\b`); {
	case job.Effort != "max" && job.Effort != "ultra":
		return job.Effort
	case lacksMaxEffort.MatchString(job.Model):
		return "xhigh"
	}
	return "max"
}

// tomlString quotes text for TOML, whose strings are those of JSON except that DEL must be escaped too.
func tomlString(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

// NewStream reads what "codex exec --json" prints.
func (Codex) NewStream(progress func(text string), observer Observer) Stream {
	s := &codexStream{progress: progress}
	s.lineWriter = lineWriter{observer: observer, onEvent: s.read}
	return s
}

type codexStream struct {
	lineWriter
	progress             func(text string)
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

func (s *codexStream) read(line []byte) {
	var event codexEvent
	_ = json.Unmarshal(line, &event) // A field of another type is skipped and the others still arrive.
	switch item := event.Item; strings.TrimSpace(event.Type + " " + item.Type) {
	case "turn.completed":
		s.completed = true
	case "turn.failed":
		s.failed, s.failure = true, event.Error.Message
	case "item.completed agent_message":
		s.lastMessage = item.Text
		s.progress(item.Text)
	case "item.completed error": // a warning, such as that the model is new to Codex
		s.progress(item.Message)
	case "item.completed file_change":
		s.progress("Edit " + item.Changes[0].Path)
	case "item.started command_execution":
		script := shellWrapper().ReplaceAllString(item.Command, "$1$2$3")
		s.progress("Bash " + script)
		s.observer.Ran(script)
	}
}

// shellWrapper matches a "bash -c" whose script needs no unescaping, so that the script can be shown alone.
var shellWrapper = lazy.Regexp(`^(?:/usr)?/bin/bash -c (?:'([^']*)'|"([^"\\]*)"|([^'"\\ ]+))$`)

// Answer has no count of turns, since Codex keeps none.
func (s *codexStream) Answer() (Answer, error) {
	s.endLine()
	result := strings.TrimSpace(s.lastMessage)
	switch {
	case s.failed:
		return Answer{}, codexFailure(truncate(s.failure))
	case !s.completed || !strings.HasPrefix(result, "{") || !json.Valid([]byte(result)):
		return Answer{}, ErrNoAnswer
	}
	return Answer{Output: json.RawMessage(result)}, nil
}

// codexFailure finds the cause in Codex's message, since Codex reports no status or code.
func codexFailure(said string) error {
	proxyAddress := regexp.MustCompile(`, url: http://127\.0\.0\.1:\d+/responses`)
	unknownModel := regexp.MustCompile(`(?i)model.* (does not exist|not found|deprecated|retired)|not have access to (the )?model`)
	cause := "the model's API failed"
	switch has := func(words string) bool { return strings.Contains(said, words) }; {
	case unknownModel.MatchString(said):
		cause = noSuchModel + "; correct the model in the command or the config"
	case has("status 401"), has("status 403"):
		cause = "the model's API refused the key; check the secret behind openai-api-key, and that the key may use the Responses API"
	case has("status 404"):
		cause = "no Responses API is at that address; check openai-base-url, which usually ends in /v1"
	case has("Quota exceeded"):
		cause = "the OpenAI account has no credit left; add some, or raise the project's limit"
	case has("status: 429"):
		cause = "the account is at a limit that no wait would lift; have the limit raised"
	}
	return fmt.Errorf("%s: %s", cause, proxyAddress.ReplaceAllString(said, ""))
}
