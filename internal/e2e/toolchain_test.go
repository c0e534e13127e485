//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/fakemodel"
	"github.com/org/autoducks-action/internal/testbed"
)

func setupConfig(script string) string {
	quoted, _ := json.Marshal(script)
	return `{"checks": {"setup": ` + string(quoted) + `}}`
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

func TestSetupRunsAsTheWorkerOnTheBaseAndLeavesNothingInThePull(t *testing.T) {
	const reach = `{ git ls-remote "$(cat site)" 2>&1 || true; }`
	p := scriptedProject(t, map[string]string{
		configPath: setupConfig("bash prepare.sh"),
		"prepare.sh": `mkdir -p deps empty ~/.local/bin
			echo "base script as $(id -u), $(env | grep -c ANTHROPIC) keys" > deps/report
			` + reach + ` >> deps/report
			touch 'odd [1]*"\ ' é.cache hidden.log; echo '*.log' >> .gitignore; echo changed >> README.md
			printf '#!/bin/sh\ncat deps/report' > ~/.local/bin/report; chmod +x ~/.local/bin/report`,
		".gitignore": "*.o\n",
	}, fakemodel.Bash(reach+`; report; echo "worker is $(id -u),"; cat prepare.sh; echo quack > empty/new.txt`))
	where := newMachine(t)
	site := &httptest.Server{Listener: listenOnAnotherHost(t, 1)[0], Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "the site answers", http.StatusGone) }),
	}}
	site.Start()
	defer site.Close()
	must(t, p.hub.SetFile("site", site.URL))
	const branch = "feature/1-greet-the-ducks"
	_, err := p.hub.Commit(branch, "Begin\n\nAutoducks-Issue: 1", fakehub.Put("prepare.sh", "echo an earlier worker wrote this; exit 1"))
	must(t, err)

	p.executeOn(t, where, nil).expect(t, 0, map[string]string{"outcome": "done", "branch": branch})
	said := p.toolResults()[0].Text
	_, uid, _ := strings.Cut(said, "worker is ")
	uid, _, _ = strings.Cut(uid, ",")
	expectMentions(t, said, "base script as "+uid+", 0 keys", "an earlier worker wrote this")
	byTheWorker, byTheSetup, _ := strings.Cut(said, "base script")
	expectMentions(t, byTheWorker, "is not in worker.allowed_hosts")
	expectMentions(t, byTheSetup, "the site answers")
	if uid == "0" {
		t.Error("the set-up ran as root")
	}
	clone := t.TempDir()
	outputOf(t, clone, "git", "clone", "--quiet", p.hub.CloneURL(), ".")
	if changed := outputOf(t, clone, "git", "diff", "--name-only", "HEAD", "origin/"+branch); changed != "empty/new.txt\nprepare.sh" {
		t.Errorf("the pull request changes:\n%s", changed)
	}
}

func TestAWorkerThatCannotBeEquippedCallsNoModel(t *testing.T) {
	for config, want := range map[string][]string{
		setupConfig("echo the pond is dry; false; echo no matter"): {"checks.setup failed", "the pond is dry"},
		`{"worker": {"packages": ["make"]}}`:                       {"worker.packages is installed only in the action"},
	} {
		p := scriptedProject(t, map[string]string{configPath: config})
		p.executeOn(t, newMachine(t), nil).expect(t, 1, map[string]string{"outcome": "failed"})
		expectMentions(t, fmt.Sprint(p.hub.Comments(p.issue)), want...)
		if calls := len(p.model.Requests()); calls != 0 {
			t.Errorf("%s led to %d model calls", config, calls)
		}
	}
}

// aptSources serves one package, which holds the program quack, and returns a sources.list for it.
func aptSources(t *testing.T) string {
	_, err := exec.LookPath("dpkg-deb")
	testbed.Need(t, err == nil, "needs dpkg-deb")
	dir := testbed.PublicDir(t)
	const control = "Package: quack\nVersion: 1\nArchitecture: all\nMaintainer: pond\nDescription: quacks\n"
	outputOf(t, dir, "sh", "-ec", `mkdir -p tree/DEBIAN tree/usr/bin
		printf %s "$1" | tee Packages > tree/DEBIAN/control
		printf '#!/bin/sh\necho quack from a package\n' > tree/usr/bin/quack; chmod -R 755 tree
		dpkg-deb --build tree quack.deb
		printf 'Filename: quack.deb\nSize: %s\nSHA256: %.64s\n' "$(wc -c < quack.deb)" "$(sha256sum quack.deb)" >> Packages`, "sh", control)
	repository := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(repository.Close)
	sources := filepath.Join(dir, "sources.list")
	must(t, os.WriteFile(sources, []byte("deb [trusted=yes] "+repository.URL+" ./\n"), 0o644))
	return sources
}

func TestPackagesAreInstalledInTheImage(t *testing.T) {
	p := scriptedProject(t, map[string]string{configPath: `{"worker": {"packages": ["quack"]}}`}, fakemodel.Bash("quack"))
	mounts := []string{
		"--volume", aptSources(t) + ":/etc/apt/sources.list:ro", "--volume", testbed.PublicDir(t) + ":/etc/apt/sources.list.d:ro",
		"--volume", testbed.AgentCLI(t) + ":/opt/claude:ro",
	}
	image := adjusted{newContainer(t), func(run *exec.Cmd) { run.Args = slices.Insert(run.Args, 2, mounts...) }}
	inputs := map[string]string{"agent-path": "/opt/claude"}
	p.executeOn(t, image, inputs).expect(t, 0, nil)
	expectMentions(t, p.toolResults()[0].Text, "quack from a package")

	// As a regular expression this name would match the package.
	must(t, p.hub.SetFile(configPath, `{"worker": {"packages": ["qu.ck"]}}`))
	executed := p.executeOn(t, image, inputs)
	executed.expect(t, 1, nil)
	expectMentions(t, executed.summary, "could not install worker.packages", "Unable to locate package qu.ck")
}

func TestAWorkerBuildsAndTestsRealProjects(t *testing.T) {
	goRoot := outputOf(t, ".", "go", "env", "GOROOT")
	node, err := exec.LookPath("node")
	testbed.Need(t, err == nil, "needs Node.js")
	path := "PATH=" + goRoot + "/bin:" + filepath.Dir(node) + ":/usr/local/bin:/usr/bin:/bin"
	p := scriptedProject(t, map[string]string{
		configPath:   setupConfig("python3 -m venv --without-pip ~/.local\ncd node && npm install --no-audit"),
		".gitignore": "__pycache__/\n",

		// A worker's build cache starts empty, so this does without net/http and without optimizing.
		"go/go.mod": "module pond\ngo 1.21\n",
		"go/pond_test.go": `package pond
			import ("fmt"; "net"; "testing")
			func TestServer(t *testing.T) {
				server, err := net.Listen("tcp", ":0")
				if err != nil { t.Fatal(err) }
				if _, err := net.Dial("tcp", fmt.Sprint("localhost:", server.Addr().(*net.TCPAddr).Port)); err != nil { t.Fatal(err) }
			}`,

		"node/package.json":      `{"scripts": {"test": "node --test --test-reporter=tap"}, "dependencies": {"duck": "file:duck"}}`,
		"node/duck/package.json": `{"name": "duck", "version": "1.0.0"}`,
		"node/duck/index.js":     `module.exports = "quack"`,
		"node/pond.test.js": `require("node:test")("server", async (t) => {
				const server = require("node:http").createServer((_, reply) => reply.end(require("duck"))).listen(0)
				t.after(() => server.close())
				await require("node:events").once(server, "listening")
				require("node:assert").equal(await (await fetch("http://localhost:" + server.address().port)).text(), "quack")
			})`,

		"python/test_pond.py": `import http.server, multiprocessing, sys, threading, unittest, urllib.request
class Pond(unittest.TestCase):
    def test_server(self):
        server = http.server.HTTPServer(("", 0), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for host in "localhost", "0.0.0.0":
            self.assertIn(b"test_pond", urllib.request.urlopen(f"http://{host}:{server.server_port}").read())
    def test_processes(self):
        with multiprocessing.Pool(1) as pool:
            self.assertEqual(pool.map(abs, [-1]), [1])
    def test_the_environment_of_the_setup(self):
        self.assertTrue(sys.prefix.endswith("/.local"))
`,
	},
		fakemodel.Bash("(cd go && CGO_ENABLED=0 go test -vet=off -gcflags=all='-N -l -dwarf=false')"),
		fakemodel.Bash("(cd node && npm test)"),
		fakemodel.Bash("(cd python && python -m unittest)"))

	p.executeOn(t, withVariables(newMachine(t), path), nil).expect(t, 0, map[string]string{"outcome": "no-change"})
	for i, want := range []string{"ok  \tpond", "# pass 1", "Ran 3 tests"} {
		if result := p.toolResults()[i]; result.IsError || !strings.Contains(result.Text, want) {
			t.Errorf("want %q, got:\n%s", want, result.Text)
		}
	}
}
