//go:build linux

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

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
func executeFixture(t *testing.T, name, script string) (p project, developerSaid string) {
	p, said := crewProject(t, fixtureFiles(t, name), script, "true")
	more := []string{
		"--volume", testbed.AgentCLI(t) + ":/opt/claude:ro",
		"--volume", testbed.Channel(t) + ":/opt/channel:ro", "--env", "CONDA_CHANNEL_ALIAS=file:///opt/channel",
	}
	image := adjusted{newContainer(t), func(run *exec.Cmd) { run.Args = slices.Insert(run.Args, 2, more...) }}
	p.executeOn(t, image, map[string]string{"agent-path": "/opt/claude"}).expect(t, 0, map[string]string{"outcome": "done"})
	developerSaid, _ = said()
	return p, developerSaid
}

func TestWithNoConfigTheImageTestsAProject(t *testing.T) {
	for name, c := range map[string]struct{ source, comment, check string }{
		"python": {"pond.py", "#", "python -m unittest discover -s tests"},
		"rust":   {"src/lib.rs", "//", "cargo test"},
		"ruby":   {"lib/pond.rb", "#", "ruby tests"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := executeFixture(t, name, "echo '"+c.comment+" Quack.' >> "+c.source)
			expectMentions(t, p.expectReadyPull(t).Body, "`"+c.check+"` passed")
			if changed := p.changedFiles(t); changed != c.source {
				t.Errorf("the pull request changes:\n%s", changed)
			}
		})
	}
}

// Gradle itself does not start without UDP, so the worker runs the fixture's test by hand.
func TestWithNoConfigTheImageHasAJDK(t *testing.T) {
	_, said := executeFixture(t, "java", `echo '// Quack.' >> src/main/java/Pond.java
		javac -d "$TMPDIR" src/*/java/*.java && "$JAVA_HOME/bin/java" -cp "$TMPDIR" PondTest; echo "exit code $?"`)
	expectMentions(t, said, "exit code 0")
}
