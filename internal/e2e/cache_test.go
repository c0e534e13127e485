//go:build linux && !race

package e2e

import (
	"archive/zip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	// lookingWorker stands in for the agent CLI. It says what it was given, and then spoils all that it can.
	lookingWorker = `#!/bin/bash
seen=$(exec 2>&1; pondtool; node -p "require('duck')"; cat made/report
  [ "$(made/script)" = "$PWD $HOME $(command -v pondtool)" ] && [ "$(readlink made/link)" = "$PWD/README.md" ] && added && echo relocated
  if ls "$CACHE"/*/ >/dev/null 2>&1; then echo the cache is open; fi)
echo 'module.exports = "spoilt"' > node_modules/duck/index.js
echo "{\"type\":\"result\",\"structured_output\":{\"answer\":\"Seen: $(echo $seen).\"}}"`

	prepareScript = `set -e
mkdir made ~/made; echo "$(cat version)" > made/report; ln -s "$PWD/README.md" made/link; tool=$(command -v pondtool)
printf '#!/bin/sh\necho %s %s %s\n' "$PWD" "$HOME" "$tool" > made/script; chmod +x made/script
ln -s "$(type -P true)" "${tool%/*}/added"; ln -s "$OUTSIDE" made/outside; env > made/variables`

	tookToolchains, tookDependencies = "Took the toolchains from", "Took the dependencies from"
	keptDependencies                 = "Kept the dependencies in"
	ranTheStep                       = "Installing dependencies: npm install"
)

// A cachedProject is a Node.js project on a runner that keeps one folder from job to job.
type cachedProject struct {
	project
	mirror        *mirror
	runner        runner
	cache, worker string
	packages      string // the folder that the mirror serves as /locked
}

func newCachedProject(t *testing.T, settings string) cachedProject {
	c := cachedProject{cache: testkit.PublicDir(t), packages: t.TempDir(), worker: filepath.Join(t.TempDir(), "worker")}
	outside := filepath.Join(t.TempDir(), "outside")
	testkit.Must(t, os.WriteFile(outside, []byte("only root may read this"), 0o600))
	testkit.Must(t, os.WriteFile(c.worker, []byte(strings.Replace(lookingWorker, "$CACHE", c.cache, 1)), 0o600))
	testkit.Must(t, os.Chown(c.cache, runnerUID, runnerUID))
	c.project, _ = shellProject(t, nodeProject(map[string]string{
		configPath: settings, "version": "1", "prepare.sh": strings.Replace(prepareScript, "$OUTSIDE", outside, 1),
	}), "", "")
	routes := http.NewServeMux()
	routes.Handle("/", smallRegistries(t))
	routes.Handle("/locked/", http.StripPrefix("/locked", http.FileServer(http.Dir(c.packages))))
	c.mirror = startMirror(t, routes)
	c.lock(t, "quack")
	c.runner = runner{hub: c.hub, host: withVariables(c.mirror.host(t), "AUTODUCKS_MAX_LANDLOCK_ABI=0")}
	return c
}

// lock commits a lockfile for a duck that says the word.
func (c cachedProject) lock(t *testing.T, word string) {
	outputOf(t, c.packages, "bash", "-ec", `mkdir -p package; echo '{"name": "duck", "version": "1.0.0"}' > package/package.json
		echo "module.exports = '$0'" > package/index.js; tar -czf "$0-duck.tgz" package`, word)
	sum := sha512.Sum512([]byte(readFile(t, c.packages+"/"+word+"-duck.tgz")))
	testkit.Must(t, c.hub.SetFile("package-lock.json",
		fmt.Sprintf(`{"lockfileVersion": 3, "packages": {"": {"dependencies": {"duck": "1.0.0"}},
		"node_modules/duck": {"version": "1.0.0", "resolved": "%s/locked/%s-duck.tgz", "integrity": "sha512-%s"}}}`,
			c.mirror.url, word, base64.StdEncoding.EncodeToString(sum[:]))))
}

// ask has a worker look around, and expects it to see the duck's word and the project's version.
func (c cachedProject) ask(t *testing.T, options, wordAndVersion string) result {
	t.Helper()
	c.issue = c.hub.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Look"})
	_, command := c.comment(maintainer, "/ask "+options+" What is there?")
	inputs := c.agentInputs(fakehub.WorkflowToken)
	inputs["agent-path"], inputs["cache-dir"] = c.worker, c.cache
	asked := c.runner.run(t, step{command, inputs})
	asked.expect(t, 0, map[string]string{"outcome": "done"})
	want := "Seen: from the channel " + wordAndVersion + " relocated."
	if said := fmt.Sprint(c.hub.Comments(c.issue)); !strings.Contains(said, want) || strings.Contains(said, "Set-up:") {
		t.Fatalf("want %q and no note in:\n%s\n%s", want, said, asked.log)
	}
	return asked
}

func (c cachedProject) fill(t *testing.T, cause event, more map[string]string) result {
	t.Helper()
	reader := c.hub.AddToken(fakehub.Token{Permissions: map[string]string{"contents": "read"}})
	inputs := map[string]string{"mode": "fill-cache", "github-token": reader, "agent-path": c.worker, "cache-dir": c.cache}
	maps.Copy(inputs, more)
	return c.runner.run(t, step{cause, inputs})
}

func (c cachedProject) entry(t *testing.T, name string) string {
	found, _ := filepath.Glob(filepath.Join(c.cache, "*", name))
	if len(found) != 1 {
		t.Fatalf("the cache has %d of %s", len(found), name)
	}
	return found[0]
}

func (c cachedProject) expectDownloads(t *testing.T, toolchains, packages int) {
	t.Helper()
	if got, want := [2]int{c.mirror.count(".tar.bz2"), c.mirror.count("duck.tgz")}, [2]int{toolchains, packages}; got != want {
		t.Errorf("%v downloads of the toolchain and of the package, want %v", got, want)
	}
}

func TestTheCacheFollowsTheBaseAndNoWorkerReachesIt(t *testing.T) {
	slow(t)
	c := newCachedProject(t, `{"defaults": {"allowed_bases": ["release"]}}`)
	c.ask(t, "", "quack 1")
	requireRunnerOwnsEverything(t, c.cache)
	expectNone(t, "the cache", readFile(t, c.entry(t, "toolchains.zip"))+readFile(t, c.entry(t, "dependencies.zip")),
		modelKey, fakehub.WorkflowToken, "mirror-password", "only root may read this", "spoilt")

	expectNone(t, "the log", c.ask(t, "", "quack 1").log, "Installing", "Kept")

	_, err := c.hub.Commit("release", "Branch off", fakehub.Put("version", "7"))
	testkit.Must(t, err)
	expectNone(t, "the log", c.ask(t, "base:release", "quack 7").log, "Kept")

	testkit.Must(t, c.hub.SetFile("version", "2")) // Only the install script reads it.
	later := c.ask(t, "", "quack 2").log
	expectMentions(t, later, tookToolchains, ranTheStep, keptDependencies)
	expectNone(t, "the log", later, "again")
	c.expectDownloads(t, 1, 1)

	c.lock(t, "honk")
	expectMentions(t, c.ask(t, "", "honk 2").log, tookDependencies)
	c.expectDownloads(t, 1, 2)

	testkit.Must(t, c.hub.SetFile(".nvmrc", "22"))
	expectNone(t, "the log", c.ask(t, "", "honk 2").log, "Took")
	c.expectDownloads(t, 2, 3)
	if files, _ := filepath.Glob(c.cache + "/*/*"); len(files) != 2 {
		t.Errorf("the cache has grown to %q", files)
	}
}

func TestABadCacheIsOnlySlower(t *testing.T) {
	slow(t)
	c := newCachedProject(t, "{}")
	var runs sync.WaitGroup
	for range 2 {
		runs.Go(func() { t.Run("two at once", func(t *testing.T) { c.ask(t, "", "quack 1") }) })
	}
	runs.Wait()

	testkit.Must(t, os.Truncate(c.entry(t, "toolchains.zip"), 5000))
	expectMentions(t, c.ask(t, "", "quack 1").log, "Could not take the toolchains", "Kept the toolchains")

	dependencies := c.entry(t, "dependencies.zip")
	testkit.Must(t, os.WriteFile(dependencies, []byte(strings.ReplaceAll(readFile(t, dependencies), "quack", "croak")), 0o600))
	expectMentions(t, c.ask(t, "", "quack 1").log, tookToolchains, "checksum error", keptDependencies)

	replaceContent(t, dependencies, func(archive string) string { return archive[:strings.Index(archive, "repo/node_modules")+100] })
	expectMentions(t, c.ask(t, "", "quack 1").log, "Setting up again", keptDependencies)

	// With this toolchain the install script fails.
	testkit.Must(t, os.Remove(dependencies))
	replaceContent(t, c.entry(t, "toolchains.zip"), func(archive string) string {
		return strings.ReplaceAll(archive, "bin/pondtool", "bin/toolpond") // The same letters keep tar's checksum.
	})
	expectMentions(t, c.ask(t, "", "quack 1").log, tookToolchains, "Setting up again", keptDependencies)

	usual := c.runner.host
	for options, want := range map[string]string{"size=4k": "no space left", "ro": "read-only"} {
		c.runner.host = adjusted{usual, func(action *exec.Cmd) {
			action.Args = []string{"bash", "-ec", `mount -t tmpfs -o "$1" tmpfs "$2"; exec "$0"`, action.Path, options, c.cache}
			action.Path, action.SysProcAttr = "/bin/bash", &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		}}
		expectMentions(t, c.ask(t, "", "quack 1").log, want)
	}
}

// replaceContent leaves an entry with good checksums.
func replaceContent(t *testing.T, path string, change func(string) string) {
	old := readFile(t, path)
	archive, err := zip.NewReader(strings.NewReader(old), int64(len(old)))
	testkit.Must(t, err)
	var changed strings.Builder
	rewritten := zip.NewWriter(&changed)
	testkit.Must(t, rewritten.Copy(archive.File[0]))
	content, err := archive.File[1].Open()
	testkit.Must(t, err)
	text, err := io.ReadAll(content)
	testkit.Must(t, err)
	member, err := rewritten.Create(archive.File[1].Name)
	testkit.Must(t, err)
	_, err = io.WriteString(member, change(string(text)))
	testkit.Must(t, errors.Join(err, rewritten.Close(), os.WriteFile(path, []byte(changed.String()), 0o600)))
}

func TestATrustedTriggerFillsTheCacheWithNoKeyAndNoWrite(t *testing.T) {
	slow(t)
	c := newCachedProject(t, `{"worker": {"registries": true}}`)
	_, comment := c.comment(stranger, "Fill it")
	c.hub.ResetRequests()
	refused := c.fill(t, comment, nil)
	refused.expect(t, 1, map[string]string{"cache-changed": "false"})
	expectMentions(t, refused.log, "take issue_comment out of")
	c.fill(t, schedule(), map[string]string{"dry-run": "true"}).expect(t, 0, map[string]string{"cache-changed": "false"})
	expectMentions(t, c.fill(t, schedule(), map[string]string{"cache-dir": "/absent"}).log, "::error::cache-dir")
	c.expectDownloads(t, 0, 0)

	c.fill(t, schedule(), nil).expect(t, 0, map[string]string{"cache-changed": "true"})
	c.fill(t, schedule(), nil).expect(t, 0, map[string]string{"cache-changed": "false"})
	if writes, calls := c.hub.Writes(), len(c.model.Requests()); len(writes)+calls > 0 {
		t.Errorf("filling wrote %v and called the model %d times", writes, calls)
	}
	warm := c.ask(t, "", "quack 1")
	expectMentions(t, warm.log, tookToolchains, tookDependencies)
	expectMentions(t, warm.summary, "the 1 hosts of worker.registries")
	c.expectDownloads(t, 1, 1)
}

func TestDependenciesThatMayBePrivateAreNotKept(t *testing.T) {
	slow(t)
	for name, change := range map[string]fakehub.Change{
		"a private host": fakehub.Put(configPath, `{"worker": {"private_hosts": ["mirror.corp.test"]}}`),
		"a submodule":    fakehub.Submodule("lib", strings.Repeat("1", 40)),
	} {
		t.Run(name, func(t *testing.T) {
			c := newCachedProject(t, "{}")
			_, err := c.hub.Commit(c.hub.DefaultBranch, "Add "+name, change)
			testkit.Must(t, err)
			log := c.fill(t, schedule(), nil).log
			expectMentions(t, log, "Kept the toolchains", ranTheStep)
			expectNone(t, "the log", log, keptDependencies, "failed")
		})
	}
}
