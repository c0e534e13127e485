package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/sandbox"
	"github.com/org/autoducks-action/internal/testkit"
)

// describeClone prints all that a worker can tell of its clone.
const describeClone = `git status --short --branch --ignored; git for-each-ref; git ls-files --stage
find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; find . -name .git -prune -o -type f -exec md5sum {} + | sort`

// A pond is a repository, and the maker of the workers that clone it.
type pond struct {
	testing.TB
	*Factory
	dir, base string
	opened    []*workspace
	closed    *Factory
}

func newPond(t testing.TB, settings string) *pond {
	testkit.Root(t)
	cfg, _, err := config.Parse([]byte(settings), nil)
	p := &pond{TB: t}
	p.must(err)
	p.dir, err = os.MkdirTemp(sandbox.SharedTemp, "autoducks-test-")
	p.must(errors.Join(err, os.Chmod(p.dir, 0o755)))
	t.Cleanup(func() { os.RemoveAll(p.dir) })
	options := Options{Key: secret, AgentPath: "/bin/true", Redactor: redact.New(secret), Sandbox: sandbox.Policy{MaxLandlockABI: 99}}
	options.Log = actions.NewLog(io.Discard, options.Redactor)
	p.Factory = NewFactory(options, cfg)
	t.Cleanup(p.closeAll)
	p.base = p.commit(`git init -q; mkdir src old
		for name in src/{a,b,c}.txt old/gone.txt tool; do echo "$name" > "$name"; done; ln -s src link`)
	return p
}

func (p *pond) closeAll() {
	if p.closed == p.Factory {
		return
	}
	for _, ws := range p.opened {
		p.must(ws.Close())
	}
	p.must(p.Close())
	p.opened, p.closed = nil, p.Factory
}

func (p *pond) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *pond) commit(script string) string {
	bash := exec.Command("bash", "-ec", "umask 022; "+script+`
		git -c core.safecrlf=false add -A; git -c user.name=a -c user.email=a@localhost commit -qm Change; git repack -adq; git rev-parse HEAD`)
	bash.Dir, bash.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := bash.CombinedOutput()
	if err != nil {
		p.Fatalf("%v\n%s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func (p *pond) open(checkout Checkout) *workspace {
	p.Helper()
	checkout.Objects, checkout.Trusted = p.dir+"/.git/objects", p.base
	opened, err := p.Open(p.Context(), checkout)
	p.must(err)
	p.opened = append(p.opened, opened.(*workspace))
	return opened.(*workspace)
}

func (p *pond) developer() *workspace { return p.open(Checkout{Branch: "work", Commit: p.base}) }

func (p *pond) reviewer(commit string) *workspace {
	return p.open(Checkout{Branch: "review", Commit: commit, ReadOnly: true})
}

func (p *pond) in(ws *workspace, script string) string {
	p.Helper()
	output, passed, err := ws.Shell(p.Context(), script)
	if !passed {
		p.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// written waits for the spare tree.
func (p *pond) written() *workspace {
	p.Helper()
	tree := p.spare.next
	if tree == nil {
		p.Fatal("there is no spare tree")
		return nil
	}
	tree.written <- <-tree.written
	return tree.ws
}

func TestAReviewerGetsWhatAFreshCheckoutWouldGive(t *testing.T) {
	if testing.Short() {
		t.Skip("makes several sandboxes and clones")
	}
	const edits = `echo new > src/a.txt; git rm -rq old link; chmod +x tool; mkdir link; echo duck > link/duck`
	for name, c := range map[string]struct {
		change string
		spare  bool
	}{
		"edits":          {edits, true},
		"new attributes": {`echo '*.txt eol=crlf' > src/.gitattributes`, false},
		"large files":    {edits + "; mkdir .git/lfs", false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPond(t, "{}")
			developer, spare := p.developer(), p.written()
			commit := p.commit(c.change)
			first, fresh := p.reviewer(commit), p.reviewer(commit)
			if (first == spare) != c.spare || fresh == spare || first.box == developer.box {
				t.Errorf("the spare was taken: %t, and again: %t", first == spare, fresh == spare)
			}
			if got, want := p.in(first, describeClone), p.in(fresh, describeClone); got != want {
				t.Errorf("the first reviewer has\n%s\nwant\n%s", got, want)
			}
			if patch, err := first.Patch(t.Context()); len(patch) > 0 || err != nil {
				t.Errorf("the clone differs from its commit: %s, %v", patch, err)
			}
		})
	}
}

func TestADeveloperCannotReachTheReviewersTree(t *testing.T) {
	for _, abi := range []int{0, 99} {
		p := newPond(t, "{}")
		p.options.Sandbox.MaxLandlockABI = abi
		developer, spare := p.developer(), p.written()
		did := p.in(developer, `exec 2>/dev/null; for path in `+spare.box.WorkDir()+`/{tool,.git/config}; do
			for verb in cat touch unlink; do if $verb $path; then echo $verb $path; fi; done; done`)
		if reviewer := p.reviewer(p.base); did != "" || reviewer != spare || p.in(reviewer, "id -u") == p.in(developer, "id -u") {
			t.Errorf("with Landlock %d the developer did %q, or shares its uid", abi, did)
		}
	}
}

func TestNoTreeIsWrittenForAWorkerThatWillNotCome(t *testing.T) {
	p := newPond(t, "{}")
	p.reviewer(p.base)
	p.open(Checkout{Branch: "work", Commit: p.base, NoReview: true})
	if p.spare.next != nil {
		t.Error("there is a spare tree")
	}
}

func TestASpareThatFailedOrIsOfAnotherBaseIsNotUsed(t *testing.T) {
	p := newPond(t, "{}")
	p.developer()
	failed := p.written()
	<-p.spare.next.written
	p.spare.next.written <- false
	second, ofOldBase := p.developer(), p.written()
	p.base = p.commit("echo new > tool")
	if third := p.reviewer(p.base); second == failed || third == ofOldBase {
		t.Errorf("the failed one was used: %t; that of the old base: %t", second == failed, third == ofOldBase)
	}
}

func TestWorkersGetAllThatSetupAddedAndNothingThatItChanged(t *testing.T) {
	p := newPond(t, `{"worker": {"toolchains": "auto"}, "checks": {"setup": "`+strings.Join([]string{
		`mkdir -p src/deps/empty ~/cache`, `echo dep > src/deps/dep`, `chmod a-w src/deps`, `echo one > src/-one`, `ln src/-one ~/cache/one`,
		`ln -s $PWD/tool tool.link`, `echo changed > src/a.txt`, `git rm -q old/gone.txt`, `mkdir -p old/gone.txt/in`,
		`git config core.editor planted`, `touch .git/index.lock`,
	}, "; ")+`"}}`)
	for _, ws := range []*workspace{p.developer(), p.reviewer(p.base)} {
		got := p.in(ws, `cat src/deps/dep src/-one tool.link src/a.txt old/gone.txt; test -d src/deps/empty; test src/-one -ef ~/cache/one
			test $(readlink tool.link) = $PWD/tool; git status --short; git config core.editor || true`)
		if want := "dep one tool src/a.txt old/gone.txt"; strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	p.must(p.trash.deletions.Wait())
	if _, err := os.Stat(p.setupSandbox.box.WorkDir()); err == nil {
		t.Error("the set-up's tree is still there")
	}
}

// The first worker has the spare tree, and the second a fresh one.
func TestWhereSetupAndABranchCollideTheBranchWins(t *testing.T) {
	if testing.Short() {
		t.Skip("makes several sandboxes and clones")
	}
	for name, c := range map[string]struct{ setup, branch, want string }{
		"the same names": {
			`mkdir gen; for name in src/new gen/x made; do echo set-up > $name; done`,
			`mkdir made; for name in src/new gen made/x; do echo branch > $name; done`,
			`test "$(cat src/new gen made/x | uniq)" = branch`,
		},
		"folders swapped by set-up": {`rm -r old; touch old; mv src real; ln -s real src`, `rm tool`, `test -f old/gone.txt -a ! -L src`},
		"folders swapped by the branch": {
			`mkdir src/deps; touch {old,src,src/deps}/made; chmod a-w src`, `rm -r old src; ln -s tool src`, `test -f old/made -a -L src`,
		},
		"odd names": {
			`for name in 'a b' $'a\nb' $'a\r' -a 'a\' '*'; do echo $PWD > "old/$name"; done`, `rm old/gone.txt; touch old/new`,
			`test $(grep -rxh $PWD old | wc -l) = 6`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPond(t, fmt.Sprintf(`{"worker": {"toolchains": "auto"}, "checks": {"setup": %q}}`, c.setup))
			commit := p.commit(c.branch)
			for _, ws := range []*workspace{p.reviewer(commit), p.reviewer(commit)} {
				p.in(ws, c.want)
				if patch, err := ws.Patch(t.Context()); len(patch) > 0 || err != nil {
					t.Errorf("the clone differs from its commit: %s, %v", patch, err)
				}
			}
		})
	}
}

func TestTakingAPatchStoresNoUnchangedFile(t *testing.T) {
	p := newPond(t, "{}")
	developer := p.developer()
	p.in(developer, `touch -d '1 minute ago' src/*; echo new > tool; rm old/gone.txt`)
	patch, err := developer.Patch(t.Context())
	p.must(err)
	stored := p.in(developer, `for file in src/*; do find .git/objects -name $(git hash-object $file | cut -c3-); done`)
	if strings.Count(string(patch), "diff --git") != 2 || stored != "" {
		t.Errorf("stored %s for the patch\n%s", stored, patch)
	}
}

func TestClosingLeavesNothingBehindAndFollowsNoLink(t *testing.T) {
	p := newPond(t, `{"worker": {"toolchains": "auto"}, "checks": {"setup": "true"}}`)
	developer := p.developer()
	p.in(developer, `ln -s `+p.dir+` out; mkdir many; cd many; seq 2000 | xargs touch`)
	boxes := []*workspace{developer, p.spare.next.ws, p.setupSandbox}
	p.closeAll()
	for _, ws := range boxes {
		if _, err := os.Stat(ws.box.Files()); err == nil {
			t.Errorf("%s is left", ws.box.Files())
		}
	}
	_, err := os.Stat(filepath.Join(p.dir, "tool"))
	p.must(err)
}

func TestDeletionsAreBoundedAndOnlyAContainerLeavesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bin trash
		finish, stuck := make(chan error), errors.New("stuck")
		remove := func() error { return <-finish }
		for range maxDeletions {
			bin.add(remove)
		}
		if err := bin.close(true); err != nil {
			t.Error(err)
		}
		added, closed := make(chan bool, 1), make(chan error, 1)
		go func() { bin.add(remove); added <- true; closed <- bin.close(false) }()
		if synctest.Wait(); len(added) > 0 {
			t.Error("a deletion beyond the limit did not wait")
		}
		for range maxDeletions {
			finish <- nil
		}
		if synctest.Wait(); len(closed) > 0 {
			t.Error("closing did not wait for the last deletion")
		}
		finish <- stuck
		if err := <-closed; !errors.Is(err, stuck) {
			t.Errorf("closing gave %v", err)
		}
	})
}

func TestOnlyACloneForChecksRepeatsTheSetUp(t *testing.T) {
	if testing.Short() {
		t.Skip("makes several sandboxes and clones")
	}
	for name, c := range map[string]struct {
		change, want, note string
		forChecks          bool
	}{
		"for an agent": {"echo reeds | tee requirements.txt > src/a.txt", "src/a.txt\ntool", "", false},
		"a source":     {"echo new > src/a.txt", "new\ntool", "", true},
		"a manifest":   {"echo reeds > requirements.txt", "reeds\nsrc/a.txt\ntool", "", true},
		"a failure":    {"echo reeds > requirements.txt; rm src/a.txt", "reeds\nsrc/a.txt\ntool", `"checks.setup" failed.*a.txt: No such`, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPond(t, `{"checks": {"setup": "cat src/a.txt > built; echo edited > tool"}}`)
			p.setup.Installs = []config.Check{{Run: "cp requirements.txt installed"}}
			ws := p.open(Checkout{Branch: "work", Commit: p.commit(c.change), ForChecks: c.forChecks})
			if got := p.in(ws, "cat installed 2>/dev/null || true; cat built tool"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			notes := strings.Join(ws.Setup().Notes, "\n")
			if !regexp.MustCompile(cmp.Or(c.note, "^$")).MatchString(notes) {
				t.Errorf("the notes are %q", notes)
			}
		})
	}
}

func TestARepeatedSetUpGetsOnlyAWorkersHosts(t *testing.T) {
	// The proxy never connects to this address, but its refusal tells whether the list of hosts admitted it.
	const ask = `exec 3<>"/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}"; printf 'GET http://127.0.0.1:1/ HTTP/1.0\r\n\r\n' >&3; tail -1 <&3 >> answers`
	p := newPond(t, fmt.Sprintf(`{"worker": {"allowed_hosts": ["pond.example"]}, "checks": {"setup": %q}}`, ask))
	ws := p.open(Checkout{Branch: "work", Commit: p.commit("touch new"), ForChecks: true})
	onBase, onChange, _ := strings.Cut(p.in(ws, "cat answers"), "\n")
	if !strings.Contains(onBase, "cannot reach") || !strings.Contains(onChange, "is not in worker.allowed_hosts") {
		t.Errorf("on the base: %q; on the change: %q", onBase, onChange)
	}
}
