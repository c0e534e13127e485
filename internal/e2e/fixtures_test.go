//go:build linux

package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/testbed"
)

func fixtureFiles(t *testing.T, name string) map[string]string {
	dir, files := filepath.Join(testbed.Checkout(t), "testdata", "projects", name), map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = readFile(t, filepath.Join(dir, path))
		}
		return err
	}))
	return files
}

// executeFixture runs in the image, which has none of the fixtures' toolchains, so only conda-forge's can pass their tests.
func (p project) executeFixture(t *testing.T) {
	more := []string{
		"--volume", testbed.AgentCLI(t) + ":/opt/claude:ro",
		"--volume", testbed.Channel(t) + ":/opt/channel:ro", "--env", "CONDA_CHANNEL_ALIAS=file:///opt/channel",
	}
	image := adjusted{newContainer(t), func(run *exec.Cmd) { run.Args = slices.Insert(run.Args, 2, more...) }}
	p.executeOn(t, image, map[string]string{"agent-path": "/opt/claude"}).expect(t, 0, map[string]string{"outcome": "done"})
}

func TestWithNoConfigTheImageTestsAProject(t *testing.T) {
	for name, c := range map[string]struct{ source, comment, check string }{
		"python": {"pond.py", "#", "python -m unittest discover -s tests"},
		"rust":   {"src/lib.rs", "//", "cargo test"},
		"ruby":   {"lib/pond.rb", "#", "ruby tests"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := crewProject(t, fixtureFiles(t, name), "echo '"+c.comment+" Quack.' >> "+c.source, "true")
			p.executeFixture(t)
			expectMentions(t, p.expectReadyPull(t).Body, "`"+c.check+"` passed")
			if changed := p.changedFiles(t); changed != c.source {
				t.Errorf("the pull request changes:\n%s", changed)
			}
		})
	}
}

// The mirror is on another host, so set-up reaches it only through the proxy, and the check and the reviewer not at all.
func TestMavenTestsWithWhatSetupFetched(t *testing.T) {
	const debian, source = "/usr/share/maven-repo", "src/main/java/Pond.java"
	_, err := os.Stat(debian + "/org/apache/maven/plugins/maven-surefire-plugin")
	testbed.Need(t, err == nil, "needs Debian's Maven plugins: .ci/run installs them")
	p, said := crewProject(t, fixtureFiles(t, "java"), "echo '// Quack.' >> "+source, "mvn --batch-mode test 2>&1")
	central := startMirror(t, http.FileServer(http.Dir(debian)))
	_, err = p.hub.Commit(p.hub.DefaultBranch, "Use a mirror",
		fakehub.Put(".mvn/maven.config", "--settings=.mvn/settings.xml\n"),
		fakehub.Put(".mvn/settings.xml", "<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>"+central.url+
			"</url></mirror></mirrors></settings>"),
		fakehub.Put(configPath, `{"worker": {"env": {"JAVA_TOOL_OPTIONS": "-Dpond=deep"}}}`)) // It must add to the proxy's settings.
	must(t, err)

	p.executeFixture(t)
	expectMentions(t, p.expectReadyPull(t).Body, "`mvn test` passed")
	_, reviewer := said()
	expectMentions(t, reviewer, "-Dpond=deep", "Tests run: 1, Failures: 0, Errors: 0")
	if downloads := central.count("junit-4.x.jar "); downloads != 1 {
		t.Errorf("JUnit was downloaded %d times, want once", downloads)
	}
	if changed := p.changedFiles(t); changed != source {
		t.Errorf("the pull request changes:\n%s", changed)
	}
}
