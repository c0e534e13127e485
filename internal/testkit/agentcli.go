package testkit

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// agentCacheVariable names the folder that .ci/run fills: VERSION/package.tgz for each CLI, unpacked beside it.
const agentCacheVariable = "AUTODUCKS_TEST_AGENT_CACHE"

// The files that pin the CLIs.
const claudeSource, codexSource = "internal/engine/claude.go", "internal/engine/codex.go"

// AgentCLI is the path of the real, pinned agent CLI. Any uid can run it.
func AgentCLI(t testing.TB) string {
	t.Helper()
	return cachedAgentFile(t, claudeSource, "package/claude")
}

// AgentTarball is the path of the npm package that holds the pinned agent CLI.
func AgentTarball(t testing.TB) string {
	t.Helper()
	return cachedAgentFile(t, claudeSource, "package.tgz")
}

// CodexPrograms is a folder that holds the real, pinned Codex as agent-path takes it.
func CodexPrograms(t testing.TB) string {
	t.Helper()
	return cachedAgentFile(t, codexSource, "programs")
}

// CodexTarball is the path of the npm package that holds the pinned Codex.
func CodexTarball(t testing.TB) string {
	t.Helper()
	return cachedAgentFile(t, codexSource, "package.tgz")
}

func cachedAgentFile(t testing.TB, source, name string) string {
	t.Helper()
	cache := os.Getenv(agentCacheVariable)
	Need(t, cache != "", "needs the pinned agent CLI: .ci/run fetches it and sets "+agentCacheVariable)
	path := filepath.Join(cache, pinnedAgentVersion(t, source), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s lacks the pinned agent CLI; run .ci/run to fetch it: %v", agentCacheVariable, err)
	}
	return path
}

// pinnedAgentVersion reads the source, because that package's own tests import this one.
func pinnedAgentVersion(t testing.TB, file string) string {
	t.Helper()
	path := filepath.Join(Checkout(t), file)
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`\w+Version\s*= "([^"]+)"`).FindSubmatch(source)
	if match == nil {
		t.Fatalf("%s declares no Version", path)
	}
	return string(match[1])
}
