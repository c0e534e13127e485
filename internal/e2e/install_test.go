//go:build linux && !race

package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

const maxBinaryBytes = 25_000_000

func TestInstalledFromAReleaseArchive(t *testing.T) {
	slow(t)
	dist, bin := t.TempDir(), testkit.PublicDir(t)
	installStep(t, dist, []string{"GITHUB_REPOSITORY=acme/ducks"},
		filepath.Join(testkit.Checkout(t), "scripts/build-release.sh"), "v1.2.3", dist, "linux/"+runtime.GOARCH)
	installStep(t, dist, nil, "sha256sum", "--check", "--strict", "checksums.txt")
	installStep(t, bin, nil, "tar", "-xzf", filepath.Join(dist, "autoducks_1.2.3_linux_"+runtime.GOARCH+".tar.gz"))

	if readFile(t, filepath.Join(bin, "LICENSE")) != readFile(t, filepath.Join(testkit.Checkout(t), "LICENSE")) {
		t.Error("the archive's licence is not ours")
	}
	expectMentions(t, readFile(t, filepath.Join(bin, "docs/setup.md")), "autoducks init")
	binary := filepath.Join(bin, "autoducks")
	if size := len(readFile(t, binary)); size >= maxBinaryBytes {
		t.Errorf("the binary has %d bytes, want fewer than %d", size, maxBinaryBytes)
	}
	firstFiveMinutes(t, binary, "autoducks version v1.2.3\n", "The workflows use acme/ducks@v1.2.3.")
}

// This installs what is committed, so it also notices a file that was never added.
func TestInstalledFromAGitURL(t *testing.T) {
	slow(t)
	clone, bin := t.TempDir(), testkit.PublicDir(t)
	installStep(t, clone, nil, "git", "clone", "--quiet", "--depth=1", "file://"+testkit.Checkout(t), ".")
	binary := filepath.Join(bin, "autoducks")
	// This is the README's plain build, which takes its version from git whatever GOFLAGS says.
	installStep(t, clone, []string{"CGO_ENABLED=0"}, "go", "build", "-trimpath=false", "-buildvcs=true", "-o", binary, ".")
	firstFiveMinutes(t, binary, "autoducks version ", "--action OWNER/REPOSITORY@REF")

	// With an origin on GitHub, init names the commit that was built, also after the checkout has moved on.
	installStep(t, clone, []string{"PROJECT=" + t.TempDir(), "BINARY=" + binary}, "sh", "-ec", `built=$(git rev-parse HEAD)
		git remote set-url origin https://github.com/acme/ducks
		git -c user.name=olive -c user.email=olive@example.com commit -q --allow-empty -m Later
		git update-ref refs/remotes/origin/later HEAD
		cd "$PROJECT"; "$BINARY" init; grep -q "uses: acme/ducks@$built" .github/workflows/autoducks.yml`)
}

func installStep(t *testing.T, dir string, env []string, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env = dir, append(append(os.Environ(), "GOPROXY=off"), env...)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

// firstFiveMinutes is what a new user, who is not root, does in an empty repository.
func firstFiveMinutes(t *testing.T, binary, version, action string) {
	t.Helper()
	home := testkit.PublicDir(t)
	var user syscall.SysProcAttr
	if os.Geteuid() == 0 {
		user.Credential = &syscall.Credential{Uid: runnerUID, Gid: runnerUID}
		testkit.Must(t, os.Chown(home, runnerUID, runnerUID))
	}
	for _, s := range []struct {
		program, args string
		exit          int
		says          string
	}{
		{program: "git", args: "init --quiet"},
		{args: "--version", says: version},
		{args: "init", says: action},
		{args: "check"},
		{args: "explain --actor sam --association NONE --verb execute", exit: 77, says: "sam"},
		{args: "rehearse", says: "No stranger got in."},
	} {
		command := exec.CommandContext(t.Context(), cmp.Or(s.program, binary), strings.Fields(s.args)...)
		command.Dir, command.SysProcAttr, command.Env = home, &user, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + home}
		out, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != s.exit || !strings.Contains(string(out), s.says) {
			t.Fatalf("%s: %v; want exit code %d and %q in:\n%s", s.args, err, s.exit, s.says, out)
		}
	}
	expectMentions(t, readFile(t, filepath.Join(home, configPath)), "$schema")
}
