//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/fakemodel"
	"github.com/org/autoducks-action/internal/testbed"
)

// A mirror is a public host, in a namespace of ours, with a conda channel and whatever else a folder holds.
type mirror struct {
	url      string
	lock     sync.Mutex
	requests []string
}

func startMirror(t *testing.T, handler http.Handler) *mirror {
	m := new(mirror)
	server := &httptest.Server{Listener: listenOnAnotherHost(t, 1)[0], Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			m.lock.Lock()
			m.requests = append(m.requests, r.URL.Path+" "+r.Header.Get("Authorization"))
			m.lock.Unlock()
			handler.ServeHTTP(w, r)
		}),
	}}
	server.Start()
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.url = server.URL
	return m
}

func (m *mirror) count(part string) int {
	m.lock.Lock()
	defer m.lock.Unlock()
	return strings.Count(strings.Join(m.requests, "\n"), part)
}

// host runs the binary on a runner whose settings name the mirror, with a password.
func (m *mirror) host(t *testing.T) host {
	path := "/usr/local/bin:/usr/bin:/bin"
	for _, program := range []string{"micromamba", "npm"} {
		found, err := exec.LookPath(program)
		testbed.Need(t, err == nil, "needs "+program)
		path += ":" + filepath.Dir(found)
	}
	address := strings.Replace(m.url, "://", "://olive:mirror-password@", 1)
	return withVariables(newMachine(t), "PATH="+path, "CONDA_CHANNEL_ALIAS="+address, "npm_config_registry="+address+"/npm/")
}

// smallRegistries serves the npm package duck, and a channel whose nodejs 22.3.0 is one script, so that the machine's own Node.js runs.
func smallRegistries(t *testing.T) http.Handler {
	dir := t.TempDir()
	outputOf(t, dir, "bash", "-ec", `mkdir -p conda-forge/{noarch,linux-64,linux-aarch64} bin info npm package
		printf '#!/bin/sh\necho from the channel\n' > bin/pondtool; chmod 777 bin/pondtool; echo bin/pondtool > info/files
		record='"name": "nodejs", "version": "22.3.0", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"'
		echo "{$record}" > info/index.json
		archive=nodejs-22.3.0-0.tar.bz2
		python3 -m tarfile -c $archive info bin
		for subdir in conda-forge/*; do echo '{"packages": {}}' > $subdir/repodata.json; done
		printf '{"packages": {"%s": {%s, "size": %s, "sha256": "%.64s"}}}' \
			$archive "$record" "$(wc -c < $archive)" "$(sha256sum $archive)" > conda-forge/noarch/repodata.json
		mv $archive conda-forge/noarch
		echo '{"name": "duck", "version": "1.0.0"}' > package/package.json; echo 'module.exports = "quack"' > package/index.js
		tar -czf npm/duck.tgz package`)
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(dir)))
	routes.HandleFunc("/npm/duck", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name": "duck", "versions": {"1.0.0": {"name": "duck", "version": "1.0.0", "dist": {"tarball": %q}}}}`,
			"http://"+r.Host+"/npm/duck.tgz")
	})
	return routes
}

func nodeProject(more map[string]string) map[string]string {
	files := map[string]string{
		"package.json": `{"dependencies": {"duck": "1.0.0"},
			"scripts": {"postinstall": "bash prepare.sh", "test": "node -p \"require('duck')\""}}`,
		"prepare.sh": "true",
		".nvmrc":     "22.3.0\n",
	}
	maps.Copy(files, more)
	return files
}

// crewProject has the developer and the reviewer each run one script. said is what those printed.
func crewProject(t *testing.T, files map[string]string, develop, review string) (p project, said func() (developer, reviewer string)) {
	p = newProject(t)
	var changes []fakehub.Change
	for path, content := range files {
		changes = append(changes, fakehub.Put(path, content))
	}
	_, err := p.hub.Commit(p.hub.DefaultBranch, "Add the project", changes...)
	must(t, err)
	p.model, err = fakemodel.Start(modelKey, func(r fakemodel.Request) fakemodel.Reply {
		script, answer := develop, map[string]any{"outcome": "done", "title": "Work", "summary": "Done."}
		if isReviewer(r) {
			script, answer = review, map[string]any{"summary": "The greeting is right.", "findings": []any{}}
		}
		patient := fakemodel.Call("Bash", map[string]any{"command": script, "timeout": 600_000}) // A build starts with no cache.
		return fakemodel.Steps(patient, fakemodel.StructuredOutput(answer))(r)
	})
	must(t, err)
	t.Cleanup(func() { p.model.Close() })
	return p, func() (string, string) {
		byReviewer := map[bool]string{}
		for _, request := range p.model.Requests() {
			if len(request.Results) > 0 {
				byReviewer[isReviewer(request)] = request.Results[0].Text
			}
		}
		return byReviewer[false], byReviewer[true]
	}
}

func (p project) changedFiles(t *testing.T) string {
	clone := t.TempDir()
	outputOf(t, clone, "git", "clone", "--quiet", p.hub.CloneURL(), ".")
	return outputOf(t, clone, "git", "diff", "--name-only", "HEAD", "origin/feature/1-greet-the-ducks")
}

func TestOneSetupServesEveryWorkerAndNoneCanChangeAnothers(t *testing.T) {
	const look = `pondtool; npm test --silent; cat made/report; echo "sees $POND"
		[ "$(made/script)" = "$PWD $HOME" ] && [ "$(readlink made/link)" = "$PWD/README.md" ] && [ made/a -ef ~/b ] && echo relocated
		tool=$(command -v pondtool); shared=${tool%/tools/bin/*}
		echo "can write $(find "$shared" ! -type l -writable | wc -l) shared files"; env | grep -c mirror-password
		git ls-remote "$npm_config_registry" 2>&1; `
	p, said := crewProject(t, nodeProject(map[string]string{
		configPath: `{"worker": {"env": {"POND": "deep"}}}`,
		"prepare.sh": `mkdir made; echo "the base's script, root: $((UID == 0)), $POND" > made/report; echo changed >> README.md
			printf '#!/bin/sh\necho %s %s\n' "$PWD" "$HOME" > made/script; ln -s "$PWD/README.md" made/link
			touch made/a; ln made/a ~/b; chmod 777 made made/script made/a; mkdir ~/closed; chmod 0 ~/closed`,
	}), look+`echo 'module.exports = "quack, altered"' > node_modules/duck/index.js; echo quack > `+wantedFile, look+"touch by-the-reviewer")
	_, err := p.hub.Commit("feature/1-greet-the-ducks", "Begin\n\nAutoducks-Issue: 1", fakehub.Put("prepare.sh", "exit 1"))
	must(t, err)
	registry := startMirror(t, smallRegistries(t))

	executed := p.executeOn(t, registry.host(t), nil)
	executed.expect(t, 0, map[string]string{"outcome": "done"})
	developer, reviewer := said()
	for _, text := range []string{developer, reviewer} {
		expectMentions(t, text, "from the channel\nquack\nthe base's script, root: 0, deep\nsees deep\nrelocated\ncan write 0 shared files\n0\n",
			"is not in worker.allowed_hosts")
	}
	tools, packages, logins := registry.count(".tar.bz2"), registry.count("duck.tgz"), registry.count("Basic")
	if tools != 1 || packages != 1 || logins != 0 {
		t.Errorf("%d toolchain downloads, %d package downloads and %d logins, want 1, 1 and 0\n%s", tools, packages, logins, executed.log)
	}
	if changed := p.changedFiles(t); changed != wantedFile+"\nprepare.sh" {
		t.Errorf("the pull request changes:\n%s", changed)
	}
}

func TestRegistriesStayOpenOnlyByChoice(t *testing.T) {
	p, said := crewProject(t, nodeProject(map[string]string{configPath: `{"worker": {"registries": true}}`}),
		"npm view --prefer-online duck@1.0.0 dist.tarball; git ls-remote http://other.test/ 2>&1; true", "")
	executed := p.executeOn(t, startMirror(t, smallRegistries(t)).host(t), nil)
	executed.expect(t, 0, nil)
	developer, _ := said()
	expectMentions(t, developer, "/npm/duck.tgz", `"other.test" is not in worker.allowed_hosts`)
	expectMentions(t, executed.summary, "worker.registries")
}

func TestAConfigDecidesWhetherToolchainsAreInstalled(t *testing.T) {
	for config, want := range map[string]string{
		`{"worker": {"toolchains": "none"}}`:                                          "",
		`{"checks": {"setup": "touch ~/own"}}`:                                        "own set-up",
		`{"checks": {"setup": "pondtool > ~/own"}, "worker": {"toolchains": "auto"}}`: "from the channel\nown set-up",
	} {
		t.Run(config, func(t *testing.T) {
			p, said := crewProject(t, nodeProject(map[string]string{configPath: config}),
				`pondtool 2>/dev/null; [ ! -e ~/own ] || echo own set-up; echo end`, "")
			p.executeOn(t, startMirror(t, smallRegistries(t)).host(t), nil).expect(t, 0, nil)
			if developer, _ := said(); developer != strings.TrimSpace(want+"\nend") {
				t.Errorf("the worker saw %q, want %q", developer, want)
			}
		})
	}
}

func TestASetupThatGoesWrongIsNamedAndLosesNothing(t *testing.T) {
	registries := smallRegistries(t)
	failing := func(prefix string, fail http.HandlerFunc) http.Handler {
		routes := http.NewServeMux()
		routes.Handle("/", registries)
		routes.Handle(prefix, fail)
		return routes
	}
	gone := func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "gone", http.StatusGone) }
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for name, c := range map[string]struct {
		path, content string
		handler       http.Handler
		want          string
	}{
		"a broken manifest":     {"package.json", "{", registries, "package.json cannot be read"},
		"a missing version":     {configPath, `{"worker": {"toolchains": {"node": "22.1.0"}}}`, registries, "so 22.3.0 is used"},
		"an impossible version": {configPath, `{"worker": {"toolchains": {"node": "99"}}}`, registries, "node 99"},
		"the channel is down":   {"note", "", failing("/conda-forge/", gone), "No toolchain was installed"},
		"the registry is down":  {"note", "", failing("/npm/", gone), "failed: npm error code E410"},
		"the registry hangs":    {configPath, `{"limits": {"minutes_per_run": 1}}`, failing("/npm/", hang), "used up its 20s"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := crewProject(t, nodeProject(map[string]string{c.path: c.content}), "echo quack > "+wantedFile, "true")
			executed := p.executeOn(t, startMirror(t, c.handler).host(t), nil)
			executed.expect(t, 0, nil)
			expectMentions(t, fmt.Sprint(p.hub.Comments(p.issue)), c.want)
			if changed := p.changedFiles(t); changed != wantedFile {
				t.Errorf("the pull request changes:\n%s", changed)
			}
		})
	}
}
