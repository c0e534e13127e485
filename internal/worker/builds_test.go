package worker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/project"
	"github.com/org/autoducks-action/internal/testkit"
)

// goModule imports nothing of the standard library, which is slow to compile. compiled prints what is not in Go's cache.
const (
	goModule = `printf 'module pond\ngo 1.22\n' > go.mod; mkdir duck frog
		printf 'package duck\nconst Legs = 2\n' > duck/duck.go; printf 'package frog\nconst Legs = 4\n' > frog/frog.go`
	compiled = "go build -v ./... 2>&1 | sort"
)

// A buildingPond has a project on its base branch, and a log.
type buildingPond struct {
	*pond
	log *strings.Builder
}

func newBuildingPond(t testing.TB, channel, settings, files string) buildingPond {
	_, err := exec.LookPath("micromamba")
	testkit.Need(t, err == nil, "needs micromamba")
	p := buildingPond{newPond(t, settings), new(strings.Builder)}
	p.base = p.commit(files + "\ngit branch -M main")
	p.options.Env = actions.Env{"MAMBA_CHANNEL_ALIAS": "file://" + channel}
	p.options.Log = actions.NewLog(p.log, p.options.Redactor)
	p.restart()
	return p
}

// restart ends the command and begins another, with the same options.
func (p buildingPond) restart() {
	p.closeAll()
	p.log.Reset()
	p.Factory = NewFactory(p.options, p.config)
}

func (p buildingPond) checks(commit string) *workspace {
	return p.open(Checkout{Branch: "work", Commit: commit, ForChecks: true})
}

func (p buildingPond) expectCompiled(ws *workspace, want string) {
	if p.Helper(); p.in(ws, compiled+" > $TMPDIR/compiled; cat $TMPDIR/compiled") != want {
		p.Errorf("it compiled %q, want %q\n%s", p.in(ws, "cat $TMPDIR/compiled"), want, p.log)
	}
}

func (p buildingPond) expectBuilds(want int) {
	if p.Helper(); strings.Count(p.log.String(), "Building the base") != want {
		p.Errorf("want %d builds in:\n%s", want, p.log)
	}
}

func TestEverySandboxCompilesOnlyWhatChanged(t *testing.T) {
	testkit.Slow(t)
	p := newBuildingPond(t, testkit.GoChannel(t), "{}", goModule)
	developer := p.developer()
	p.expectCompiled(developer, "")
	change := p.commit("sed -i s/2/3/ duck/duck.go")
	checks := p.checks(change)
	p.expectCompiled(checks, "pond/duck")
	p.in(checks, "git read-tree --reset -u "+p.base)
	p.expectCompiled(checks, "")
	p.expectCompiled(p.reviewer(change), "pond/duck")
	p.expectCompiled(developer, "")
	p.expectBuilds(1)

	left := []string{p.builds.all[0].builder.box.Files(), developer.box.Files()}
	p.closeAll()
	for _, path := range left {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
}

func TestWhatADeveloperWritesIntoItsCacheReachesNoOtherSandbox(t *testing.T) {
	testkit.Slow(t)
	for _, abi := range []int{0, 99} {
		p := newBuildingPond(t, testkit.GoChannel(t), "{}", goModule)
		p.options.Sandbox.MaxLandlockABI = abi
		developer := p.developer()
		p.in(developer, `for file in $(find ~/.cache/go-build -type f); do echo spoilt >> $file; done; echo spoilt | tee ~/new > $TMPDIR/new`)
		if writable := p.in(developer, "find "+developer.built+" -writable"); writable != "" {
			t.Errorf("the developer can write to the build:\n%s", writable)
		}
		for _, ws := range []*workspace{p.checks(p.base), p.reviewer(p.base), p.developer()} {
			if found := p.in(ws, "grep -rls spoilt ~ $TMPDIR "+developer.box.Files()+" || true"); found != "" {
				t.Errorf("with Landlock %d another sandbox reads\n%s", abi, found)
			}
			p.expectCompiled(ws, "")
		}
	}
}

func TestOnlyTheBaseIsBuiltAndNoneOfItsTestsRuns(t *testing.T) {
	testkit.Slow(t)
	p := newBuildingPond(t, testkit.GoChannel(t), `{"worker": {"env": {"GOFLAGS": "'-gcflags=all=-N -l -dwarf=false' -vet=off"}}}`, goModule+`
		echo 'package duck; import "os"; func init() { os.Create(os.Getenv("HOME") + "/ran"); panic("quack") }' > duck/duck_test.go`)
	checks := p.checks(p.commit("sed -i s/4/5/ frog/frog.go"))
	if said := p.in(checks, "go build -v ./frog"); said != "pond/frog" {
		t.Errorf("the change was built beforehand: %q", said)
	}
	if said := p.in(checks, `test ! -e ~/ran; ! go test -x ./duck`); !strings.Contains(said, "quack") || strings.Contains(said, "/compile ") {
		t.Errorf("the test did not run, or was compiled again:\n%s", said)
	}
}

func TestAWorkerThatOnlyReadsWaitsForNoBuild(t *testing.T) {
	testkit.Slow(t)
	p := newBuildingPond(t, testkit.GoChannel(t), "{}", goModule)
	architect := p.reviewer(p.base)
	p.expectCompiled(architect, "pond/duck\npond/frog")
	p.expectBuilds(0)
	p.must(architect.Close())
	p.expectCompiled(p.developer(), "")
}

func TestABuildThatGoesWrongCostsOnlyTime(t *testing.T) {
	testkit.Slow(t)
	for name, c := range map[string]struct{ step, compiled string }{
		"it fails":               {"go build ./duck; false", "pond/frog"},
		"it edits a source file": {"echo >> duck/duck.go; go build ./...", "pond/duck\npond/frog"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newBuildingPond(t, testkit.GoChannel(t), "{}", goModule)
			p.must(p.reviewer(p.base).Close())
			p.setup.UsePlan(project.Plan{Build: []project.Step{{Dir: ".", Run: c.step}}})
			developer := p.developer()
			if p.expectCompiled(developer, c.compiled); developer.Setup().Notes != nil {
				t.Errorf("the notes are %q", developer.Setup().Notes)
			}
		})
	}
}

func TestABuildCannotReadWhatWorkersLeaveInTmp(t *testing.T) {
	testkit.Slow(t)
	p := newBuildingPond(t, testkit.GoChannel(t), "{}", goModule)
	developer := p.developer()
	p.written()
	p.options.InImage = true // Only now, since a sandbox that is made in the image is added to /etc/passwd.
	defer func() { p.options.InImage = false }()
	p.in(developer, "ls /tmp > /dev/null")
	developer.isBuilder = p.builds.all[0].builder.isBuilder
	p.in(developer, "! ls /tmp")
}

func TestTheTasksOfAWaveEachHaveABuild(t *testing.T) {
	testkit.Slow(t)
	p := newBuildingPond(t, testkit.GoChannel(t), "{}", goModule)
	var wave sync.WaitGroup
	paths := make([]string, 3)
	for i := range paths {
		wave.Go(func() {
			developer, err := p.Open(t.Context(), Checkout{Objects: p.dir + "/.git/objects", Branch: "work", Commit: p.base, Trusted: p.base})
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(func() { developer.Close() })
			paths[i], _, _ = developer.Shell(t.Context(), compiled+"; pwd -P")
		})
	}
	wave.Wait()
	if slices.Sort(paths); len(slices.Compact(slices.Clone(paths))) != 3 || strings.Contains(fmt.Sprint(paths), "pond/") {
		t.Errorf("want three paths, and nothing compiled: %q", paths)
	}
}

func TestSandboxesThatMayRunAtOnceGetDifferentBuilds(t *testing.T) {
	kinds := map[byte]Checkout{'d': {}, 'c': {ForChecks: true}, 'r': {ReadOnly: true}}
	// A letter opens a developer, checks or a reviewer, and a digit closes the sandbox of that number. "-" is no build.
	for story, want := range map[string]string{
		"dc1cc23r":      "00000",
		"r0d":           "-0",
		"d0r":           "00",
		"ddcc23c":       "01232",
		"dcd":           "001",
		"dd0c":          "011",
		"dd01d":         "010",
		"dddddddc":      "012345--",
		"ddddddd12345c": "012345-1",
	} {
		var all builds
		var taken []*build
		got := ""
		for _, event := range []byte(story) {
			if checkout, opens := kinds[event]; opens {
				taken = append(taken, all.take(checkout))
				got += fmt.Sprint(slices.Index(all.all, taken[len(taken)-1]))[:1]
			} else {
				all.release(taken[event-'0'])
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", story, got, want)
		}
	}
}

func TestTheBuildIsCachedOnlyFromTheBasesTip(t *testing.T) {
	testkit.Slow(t)
	p := newBuildingPond(t, testkit.GoChannel(t), "{}", goModule)
	p.options.Cache = CacheOptions{Dir: t.TempDir(), Repository: "org/pond", Branch: "main"}
	p.restart()
	_, err := p.Fill(t.Context(), []string{"claude"}, func() (Checkout, error) {
		return Checkout{Objects: p.dir + "/.git/objects", Branch: "main", Commit: p.base, Trusted: p.base}, nil
	})
	p.must(err)
	command := func(took, kept bool) {
		t.Helper()
		p.restart()
		findOlder := fmt.Sprintf("find ~/.cache/go-build -type f ! -newermt %q", time.Now().Format(time.RFC3339Nano))
		developer := p.developer()
		p.expectCompiled(developer, "")
		older := p.in(developer, findOlder+"; echo spoilt > ~/.cache/go-build/spoilt")
		if log := p.log.String(); (older != "") != took || strings.Contains(log, "Kept the build") != kept {
			t.Errorf("want it taken: %t, and kept: %t\n%s", took, kept, log)
		}
	}
	command(true, false)
	p.base = p.commit("sed -i s/2/3/ duck/duck.go")
	command(true, true)
	p.base = p.commit("git checkout -qb release; sed -i s/4/5/ frog/frog.go")
	command(true, false)
	entries, _ := filepath.Glob(p.options.Cache.Dir + "/*/build.zip")
	if kept, err := os.ReadFile(strings.Join(entries, "")); err != nil || strings.Contains(string(kept), "spoilt") {
		t.Errorf("the cache has a developer's file, or %v", err)
	}
	p.config.Worker.PrivateHosts = []string{"mirror.pond.example"}
	p.base = p.commit("git checkout -q main; touch new")
	command(false, false)
}

// Cargo goes by the times of files, and its tests hold the clone's path.
func TestCargoRebuildsAChangedFile(t *testing.T) {
	testkit.Slow(t)
	p := newBuildingPond(t, testkit.Channel(t), "{}", `mkdir tests; printf '[package]\nname = "pond"\nversion = "1.0.0"\n' > Cargo.toml
		echo 'pub const LEGS: u8 = 2; #[test] fn inner() { assert_eq!(LEGS, 2) }' > src/lib.rs
		echo 'extern crate pond; #[test] fn outer() {
			std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tool")).unwrap(); assert_eq!(pond::LEGS, 2) }' > tests/legs.rs`)
	developer := p.developer()
	test := developer.Setup().Checks[0].Run
	p.in(developer, "ls target/debug/deps/legs-*; "+test)
	checks := p.checks(p.commit("sed -i 's/= 2/= 3/' src/lib.rs"))
	if said := p.in(checks, "! "+test); !strings.Contains(said, "inner ... FAILED") || !strings.Contains(said, "outer ... FAILED") {
		t.Errorf("want both tests to fail:\n%s", said)
	}
	p.in(checks, "git read-tree --reset -u "+p.base+"; "+test)
}

func TestMavenShowsTheFailuresOfEveryModule(t *testing.T) {
	testkit.Slow(t)
	const debian = "/usr/share/maven-repo"
	_, err := os.Stat(debian + "/org/apache/maven/plugins/maven-surefire-plugin")
	testkit.Need(t, err == nil, "needs Debian's Maven plugins: .ci/run installs them")
	p := newBuildingPond(t, testkit.Channel(t), "{}", `mkdir .mvn; echo --settings=.mvn/settings.xml > .mvn/maven.config
		echo '<settings><mirrors><mirror><id>d</id><mirrorOf>*</mirrorOf><url>file://`+debian+`</url></mirror></mirrors></settings>' \
			> .mvn/settings.xml
		sed 's,<properties>,<packaging>pom</packaging><modules><module>Duck</module><module>Frog</module></modules>&,' \
			`+testkit.Checkout(t)+`/testdata/projects/java/pom.xml > pom.xml
		name() { echo "<groupId>example</groupId><artifactId>$1</artifactId><version>1.0</version>"; }
		for module in Duck Frog; do
			mkdir -p $module/src/test/java
			echo "<project><modelVersion>4.0.0</modelVersion><parent>$(name pond)</parent>$(name $module)$needs</project>" > $module/pom.xml
			echo "public class ${module}Test { @org.junit.Test public void swims() { assert true; } }" > $module/src/test/java/${module}Test.java
			needs="<dependencies><dependency>$(name $module)</dependency></dependencies>"
		done`)
	checks := p.checks(p.commit("sed -i s/true/false/ */src/test/java/*"))
	if said := p.in(checks, "! ("+checks.Setup().Checks[0].Run+") > ~/said; grep swims ~/said"); !strings.Contains(said, "swims(FrogTest)") {
		t.Errorf("the second module's failure is not shown:\n%s\n%s", said, p.log)
	}
}
