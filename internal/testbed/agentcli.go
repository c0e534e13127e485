package testbed

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// agentCacheVariable names the folder that .ci/run fills: VERSION/package.tgz, unpacked beside it.
const agentCacheVariable = "AUTODUCKS_TEST_AGENT_CACHE"

// AgentCLI is the path of the real, pinned agent CLI. Any uid can run it.
func AgentCLI(t testing.TB) string {
	t.Helper()
	return cachedAgentFile(t, "package/claude")
}

// AgentTarball is the path of the npm package that holds the pinned agent CLI.
func AgentTarball(t testing.TB) string {
	t.Helper()
	return cachedAgentFile(t, "package.tgz")
}

func cachedAgentFile(t testing.TB, name string) string {
	t.Helper()
	cache := os.Getenv(agentCacheVariable)
	Need(t, cache != "", "needs the pinned agent CLI: .ci/run fetches it and sets "+agentCacheVariable)
	path := filepath.Join(cache, pinnedAgentVersion(t), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s lacks the pinned agent CLI; run .ci/run to fetch it: %v", agentCacheVariable, err)
	}
	return path
}

// pinnedAgentVersion reads the source, because that package's own tests import this one.
func pinnedAgentVersion(t testing.TB) string {
	t.Helper()
	path := filepath.Join(Checkout(t), "agent", "claude", "install.go")
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`\bVersion\s*= "([^"]+)"`).FindSubmatch(source)
	if match == nil {
		t.Fatalf("%s declares no Version", path)
	}
	return string(match[1])
}
