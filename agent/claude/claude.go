// Package claude knows the Claude Code CLI: how to install it, how to start it and how to read its answer.
package claude

import "github.com/org/autoducks-action/agent/internal/engine"

// Job is one launch of the CLI, with a fresh context.
type Job = engine.Job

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
