package testkit

import (
	"os"
	"testing"
)

// Channel is a folder that holds a small copy of conda-forge, with toolchains for testdata/projects.
func Channel(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("AUTODUCKS_TEST_CHANNEL")
	Need(t, folder != "", "needs toolchains: .ci/run fetches them and sets AUTODUCKS_TEST_CHANNEL")
	return folder
}
