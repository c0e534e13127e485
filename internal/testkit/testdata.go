package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Testdata is the content of a file in the module's top-level testdata folder.
func Testdata(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(Checkout(t), "testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
