//go:build linux && !race

package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

// checkout is the top folder of the module, as seen from this package.
const checkout = "../.."

func TestMain(m *testing.M) {
	// Some tests mostly wait, so the default of one test for each core would leave cores idle. -parallel still overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2)); err != nil {
		panic(err)
	}
	if usingDocker() {
		os.Exit(m.Run())
	}
	os.Exit(testkit.Isolated(m))
}

// slow begins each test that runs the product. Such tests run in parallel, and not at all under -short.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the built product, which -short leaves out")
	}
	t.Parallel()
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(content)
}

func outputOf(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

func mustRun(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func expectMentions(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func expectNone(t *testing.T, where, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in %s:\n%s", word, where, text)
		}
	}
}

// buildProgram builds a folder of this package as the Dockerfile builds the product.
func buildProgram(folder string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "autoducks-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "program")
	build := exec.Command("go", "build", "-race=false", "-trimpath", "-ldflags=-s -w", "-o", path, folder)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build %s: %w\n%s", folder, err, out)
	}
	return os.ReadFile(path)
}
