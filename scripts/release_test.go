// Package scripts_test runs the release's scripts. internal/e2e installs what build-release.sh builds.
package scripts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

var digest, slimDigest = "sha256:" + strings.Repeat("ab", 32), "sha256:" + strings.Repeat("cd", 32)

const image = "registry.example/org/autoducks-action"

// clone is a clone of a repository that has our three actions. Its commands find the scripts on the PATH.
type clone struct {
	*testing.T
	dir string
	env []string
}

func newClone(t *testing.T) clone {
	t.Parallel()
	checkout := testkit.Checkout(t)
	c := clone{t, t.TempDir(), append(os.Environ(),
		"PATH="+filepath.Join(checkout, "scripts")+":"+os.Getenv("PATH"), "CHECKOUT="+checkout, "ORIGIN="+t.TempDir(),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "PINNED="+image+"@"+digest, "SLIM="+image+"@"+slimDigest,
	)}
	// In a release's own commit, they are pinned already.
	c.run(`git init -q --bare "$ORIGIN"; git init -q -b main; git remote add origin "$ORIGIN"
		sed 's/^  image: .*/  image: Dockerfile/' "$CHECKOUT/action.yml" >action.yml
		for a in authorize gate; do mkdir $a; sed 's|^  image: .*|  image: ../slim.Dockerfile|' "$CHECKOUT/$a/action.yml" >$a/action.yml; done
		git add .; git -c user.name=olive -c user.email=olive@example.com commit -qm Start; git push -q origin main`)
	return c
}

func (c clone) try(script string) (string, error) {
	shell := exec.Command("bash", "-ec", script)
	shell.Dir, shell.Env = c.dir, c.env
	out, err := shell.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c clone) run(script string) string {
	c.Helper()
	out, err := c.try(script)
	if err != nil {
		c.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func (c clone) prints(script, want string) {
	c.Helper()
	if got := c.run(script); got != want {
		c.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func (c clone) refuses(script, reason string) {
	c.Helper()
	if out, err := c.try(script); err == nil || !strings.Contains(out, reason) {
		c.Errorf("%s: %v, %q; want a failure with %q", script, err, out, reason)
	}
}

func release(version string) string {
	return `git checkout -q main; pin-image.sh "$PINNED" "$SLIM"; tag-release.sh ` + version
}

func TestAReleaseIsTheSourceCommitAndOneChangedLineInEachAction(t *testing.T) {
	c := newClone(t)
	source := c.run("git rev-parse HEAD")
	c.run(release("v1.0.0"))
	c.prints(`git -C "$ORIGIN" rev-parse v1.0.0^ main`, source+"\n"+source)
	c.prints(`git -C "$ORIGIN" diff main v1.0.0 | grep '^[+-] '`, "-  image: Dockerfile\n+  image: docker://"+image+"@"+digest+
		strings.Repeat("\n-  image: ../slim.Dockerfile\n+  image: docker://"+image+"@"+slimDigest, 2))

	c.refuses("release-version.sh release/v1.0.0", "never moves")
	c.refuses(`pin-image.sh "$PINNED" "$SLIM"`, "not pinned yet")
	c.refuses(`PINNED=other/$PINNED; `+release("v1.0.0"), "rejected")
	c.prints(`git -C "$ORIGIN" rev-parse v1`, c.run(`git -C "$ORIGIN" rev-parse v1.0.0`))
}

func TestTheMajorTagFollowsItsHighestStableVersion(t *testing.T) {
	c := newClone(t)
	c.run(release("v1.0.0-rc.1"))
	c.prints(`git -C "$ORIGIN" tag`, "v1.0.0-rc.1")
	for _, step := range [][2]string{
		{"v1.0.0", "v1.0.0"}, {"v1.9.0", "v1.9.0"}, {"v1.10.0", "v1.10.0"}, {"v1.11.0-rc.1", "v1.10.0"},
		{"v1.9.1", "v1.10.0"}, {"v2.0.0", "v1.10.0"},
	} {
		c.run(release(step[0]))
		c.prints(`git -C "$ORIGIN" log -1 --format=%s v1`, "Release "+step[1])
	}
	c.prints(`git -C "$ORIGIN" log -1 --format=%s v2`, "Release v2.0.0")
}

func TestMistakesAreRefusedAndChangeNothing(t *testing.T) {
	c := newClone(t)
	c.prints("release-version.sh release/v1.2.3-rc.1", "v1.2.3-rc.1")
	for _, tag := range []string{"v1.2.3", "release/v1", "release/v1.02.3", "release/v1.2.3+build", "'release/v1.2.3;id'"} {
		c.refuses("release-version.sh "+tag, "Name it like")
	}
	for _, name := range []string{image + ":v1", image + "@", "Org/action@" + digest, "'a|b@" + digest + "'"} {
		c.refuses("pin-image.sh "+name+` "$SLIM"`, "by digest")
		c.refuses(`pin-image.sh "$PINNED" `+name, "by digest")
	}
	c.refuses(`pin-image.sh "$PINNED"`, "usage")
	c.refuses(`trap 'git checkout -q .' EXIT; pin-image.sh "$PINNED" "$SLIM"; git checkout -q gate; tag-release.sh v1.0.0`,
		"gate/action.yml names no image")
	c.refuses("tag-release.sh v1.0.0", "Run pin-image.sh first")
	c.refuses("build-release.sh 1.2.3 dist", "like v1.2.3")
	c.refuses("build-release.sh v1.2.3 .", "is not empty")
	c.prints(`git status --short; git -C "$ORIGIN" tag`, "")
}

func TestTheArchiveKnowsItsRepositoryAndNoLogin(t *testing.T) {
	testkit.Need(t, runtime.GOOS == "linux", "needs GNU tools")
	c := newClone(t)
	// This go prints the flags that would stamp the binary, and fails.
	c.run(`mkdir scripts bin docs; touch LICENSE README.md; cp "$CHECKOUT/scripts/build-release.sh" scripts
		printf '#!/bin/sh\necho "$*"; exit 1' >bin/go; chmod +x bin/go`)
	for origin, want := range map[string]string{
		"https://olive:hunter2@github.com/acme/ducks.git": "acme/ducks", "git@github.com:acme/ducks": "acme/ducks",
		"https://lab.example.com/acme/ducks": "", "/src/github.com/acme/ducks": "",
	} {
		c.refuses("git remote set-url origin "+origin+"; GITHUB_REPOSITORY= PATH=$PWD/bin:$PATH scripts/build-release.sh v1.2.3 dist",
			"releasedBy="+want+" .")
	}
}

func TestABinaryOverTheLimitIsNotReleased(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the binary")
	}
	testkit.Need(t, runtime.GOOS == "linux", "needs GNU tools")
	c := newClone(t)
	c.refuses("AUTODUCKS_MAX_BYTES=1000000 build-release.sh v1.2.3 dist linux/"+runtime.GOARCH, "the limit is 1000000")
	c.prints("ls dist", "")
}
