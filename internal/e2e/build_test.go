//go:build linux && !race

package e2e

import (
	"strings"
	"testing"
)

// The test program holds the path at which it was built, and the agent CLI's shell must run there too.
func TestInTheImageEveryRoleStartsFromTheBasesBuild(t *testing.T) {
	slow(t)
	const look = `grep -lF "$(pwd -P)" target/debug/deps/pond-* > /dev/null && echo built here; ls target/planted 2> /dev/null; `
	p, said := shellProject(t, sampleProject(t, "rust"), look+"touch target/planted; echo '// Quack.' >> src/lib.rs", look+"true")
	p.executeSample(t)
	if developer, reviewer := said(); strings.TrimSpace(developer) != "built here" || strings.TrimSpace(reviewer) != "built here" {
		t.Errorf("the developer said %q, and the reviewer %q", developer, reviewer)
	}
}
