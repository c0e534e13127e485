package testkit

import (
	"os"
	"testing"
)

// Need skips the test when ok is false. In CI, which must provide everything, it fails instead.
func Need(t testing.TB, ok bool, reason string) {
	t.Helper()
	switch {
	case ok:
	case os.Getenv("CI") != "":
		t.Fatalf("CI must not skip this test: %s", reason)
	default:
		t.Skip(reason)
	}
}

// Root is for tests that start a worker, which takes root.
func Root(t testing.TB) {
	t.Helper()
	Need(t, os.Geteuid() == 0, "needs root, to give the worker a uid of its own")
}

// PublicDir is like t.TempDir, but any uid can enter and read it.
func PublicDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "autoducks-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}
