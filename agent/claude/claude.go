// Package claude knows the Claude Code CLI: how to install it, how to start it and how to read its answer.
package claude

import (
	"encoding/json"
	"slices"
	"strconv"
)

// Job is one launch of the CLI, with a fresh context.
type Job struct {
	Name         string // for the log, such as "developer"
	Instructions string // ours and the default branch's; added to the system prompt
	Prompt       string // starts with our own words, since a leading "/" would run as a CLI command
	Schema       json.RawMessage
	// Files are handed over beside the clone, in the folder that $AUTODUCKS_FILES names.
	Files    map[string]string
	Model    string
	Effort   string
	MaxTurns int
	ReadOnly bool
	// Protected are the branches that the deny list names.
	Protected []string
}

// Args is the command line, without the program. The prompt goes in on standard input.
func (j Job) Args(instructionsFile string) []string {
	tools := "Bash,Read,Edit,Write,Glob,Grep"
	if j.ReadOnly {
		tools = "Bash,Read,Glob,Grep"
	}
	return append([]string{
		"--print", "--output-format", "stream-json", "--verbose",
		"--dangerously-skip-permissions", // Nobody is there to ask, and the sandbox is the boundary.
		"--model", j.Model, "--effort", j.Effort, "--max-turns", strconv.Itoa(j.MaxTurns),
		// A repository's settings could run hooks, start servers and redirect the model's address.
		"--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence",
		"--tools", tools, "--append-system-prompt-file", instructionsFile, "--json-schema", string(j.Schema),
		"--disallowedTools",
	}, denyList(j.Protected)...)
}

// denyList catches slips and no more; that the worker holds no credential is the guarantee.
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

// KeyKind is the variable in which the CLI expects a kind of key. Each kind is sent its own way.
type KeyKind string

// The kinds of key.
const (
	APIKey       KeyKind = "ANTHROPIC_API_KEY"
	OAuthToken   KeyKind = "CLAUDE_CODE_OAUTH_TOKEN"
	GatewayToken KeyKind = "ANTHROPIC_AUTH_TOKEN"
)

// Env points the CLI at the proxy and turns off what would reach past it.
func Env(proxyURL string, kind KeyKind, throwawayKey, tempDir string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + proxyURL,
		string(kind) + "=" + throwawayKey,
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", // Otherwise "@/a/path" inlines that file, even inside a fence.
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=3",
		"CLAUDE_CODE_TMPDIR=" + tempDir,
		"DISABLE_AUTOUPDATER=1",
	}
}
