//go:build linux && !race

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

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

func TestOneSetupServesEveryWorkerAndNoneCanChangeAnothers(t *testing.T) {
	slow(t)
	const look = `pondtool; npm test --silent; cat made/report; echo "sees $POND"
		[ "$(made/script)" = "$PWD $HOME" ] && [ "$(readlink made/link)" = "$PWD/README.md" ] && [ made/a -ef ~/b ] && echo relocated
		tool=$(command -v pondtool); shared=${tool%/tools/bin/*}
		echo "can write $(find "$shared" ! -type l -writable | wc -l) shared files"; env | grep -c mirror-password
		git ls-remote "$npm_config_registry" 2>&1; `
	p, said := shellProject(t, nodeProject(map[string]string{
		configPath: `{"worker": {"env": {"POND": "deep"}}}`,
		"prepare.sh": `mkdir made; echo "the base's script, root: $((UID == 0)), $POND" > made/report; echo changed >> README.md
			printf '#!/bin/sh\necho %s %s\n' "$PWD" "$HOME" > made/script; ln -s "$PWD/README.md" made/link
			touch made/a; ln made/a ~/b; chmod 777 made made/script made/a; mkdir ~/closed; chmod 0 ~/closed`,
	}), look+`echo 'module.exports = "quack, altered"' > node_modules/duck/index.js; echo quack > `+wantedFile, look+"touch by-the-reviewer")
	_, err := p.hub.Commit("feature/1-greet-the-ducks", "Begin\n\nAutoducks-Issue: 1", fakehub.Put("prepare.sh", "exit 1"))
	testkit.Must(t, err)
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
	slow(t)
	p, said := shellProject(t, nodeProject(map[string]string{configPath: `{"worker": {"registries": true}}`}),
		"npm view --prefer-online duck@1.0.0 dist.tarball; git ls-remote http://other.test/ 2>&1; true", "")
	executed := p.executeOn(t, startMirror(t, smallRegistries(t)).host(t), nil)
	executed.expect(t, 0, nil)
	developer, _ := said()
	expectMentions(t, developer, "/npm/duck.tgz", `"other.test" is not in worker.allowed_hosts`)
	expectMentions(t, executed.summary, "worker.registries")
}

func TestAConfigDecidesWhetherToolchainsAreInstalled(t *testing.T) {
	slow(t)
	for config, want := range map[string]string{
		`{"worker": {"toolchains": "none"}}`:                                          "",
		`{"checks": {"setup": "touch ~/own"}}`:                                        "own set-up",
		`{"checks": {"setup": "pondtool > ~/own"}, "worker": {"toolchains": "auto"}}`: "from the channel\nown set-up",
	} {
		t.Run(config, func(t *testing.T) {
			p, said := shellProject(t, nodeProject(map[string]string{configPath: config}),
				`pondtool 2>/dev/null; [ ! -e ~/own ] || echo own set-up; echo end`, "")
			p.executeOn(t, startMirror(t, smallRegistries(t)).host(t), nil).expect(t, 0, nil)
			if developer, _ := said(); developer != strings.TrimSpace(want+"\nend") {
				t.Errorf("the worker saw %q, want %q", developer, want)
			}
		})
	}
}

func TestASetupThatGoesWrongIsNamedAndLosesNothing(t *testing.T) {
	slow(t)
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
			t.Parallel()
			p, _ := shellProject(t, nodeProject(map[string]string{c.path: c.content}), "echo quack > "+wantedFile, "true")
			executed := p.executeOn(t, startMirror(t, c.handler).host(t), nil)
			executed.expect(t, 0, nil)
			expectMentions(t, p.commentsText(), c.want)
			if changed := p.changedFiles(t); changed != wantedFile {
				t.Errorf("the pull request changes:\n%s", changed)
			}
		})
	}
}

func setupConfig(script string) string {
	quoted, _ := json.Marshal(script)
	return `{"checks": {"setup": ` + string(quoted) + `}}`
}

func TestSetupRunsAsTheWorkerOnTheBaseAndLeavesNothingInThePull(t *testing.T) {
	slow(t)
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
	site := startMirror(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the site answers", http.StatusGone)
	}))
	testkit.Must(t, p.hub.SetFile("site", site.url))
	const branch = "feature/1-greet-the-ducks"
	_, err := p.hub.Commit(branch, "Begin\n\nAutoducks-Issue: 1", fakehub.Put("prepare.sh", "echo an earlier worker wrote this; exit 1"))
	testkit.Must(t, err)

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
	if changed := p.changedFiles(t); changed != "empty/new.txt\nprepare.sh" {
		t.Errorf("the pull request changes:\n%s", changed)
	}
}

func TestAWorkerThatCannotBeEquippedCallsNoModel(t *testing.T) {
	slow(t)
	for config, want := range map[string][]string{
		setupConfig("echo the pond is dry; false; echo no matter"): {"checks.setup failed", "the pond is dry"},
		`{"worker": {"packages": ["make"]}}`:                       {"worker.packages is installed only in the action"},
	} {
		p := scriptedProject(t, map[string]string{configPath: config})
		p.executeOn(t, newMachine(t), nil).expect(t, 1, map[string]string{"outcome": "failed"})
		expectMentions(t, p.commentsText(), want...)
		if calls := len(p.model.Requests()); calls != 0 {
			t.Errorf("%s led to %d model calls", config, calls)
		}
	}
}
