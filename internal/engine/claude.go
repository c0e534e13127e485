package engine

// KeyKind is the variable in which the CLI expects a kind of key. Each kind is sent its own way.
type KeyKind string

// The kinds of key.
const (
	APIKey       KeyKind = "ANTHROPIC_API_KEY"
	OAuthToken   KeyKind = "CLAUDE_CODE_OAUTH_TOKEN"
	GatewayToken KeyKind = "ANTHROPIC_AUTH_TOKEN"
)

// claudeEnv points the CLI at the proxy and turns off what would reach past it.
func claudeEnv(proxyURL string, kind KeyKind, throwawayKey, tempDir string) []string {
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
