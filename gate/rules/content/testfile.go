package content

import (
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// A TestRunner is the paths that a test runner collects by default. These tables are the one place that says which files are tests.
type TestRunner struct {
	// rank is higher where more of a language's runners collect a path, or do so in their ordinary run.
	rank              int
	collects, ignores pattern
}

const (
	start   = `(?:^|/)`
	jsFile  = `\.(?:[cm]?[jt]s|[jt]sx|vue|svelte)$`
	jvmFile = `\.(?:java|groovy|kt|scala)$`
)

var (
	goIgnores = paths(start+`[_.]`, `_(?:aix|android|darwin|dragonfly|freebsd|illumos|ios|js|netbsd|openbsd|plan9|solaris|wasip1|windows|zos|`+
		`386|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)_test\.go$`)
	pythonIgnores = paths(start + `(?:\.[^/]*|build|dist|venv)/`)
	nodeIgnores   = paths(start + `\.[^/]*$`)
	jvmIgnores    = paths(start+`src/main/`, start+`src/\w+/resources/`)
	// offFolders are the folders that tests are moved to so that they do not run.
	offFolders = paths(`(?i)` + start +
		`[_.]*(?:testdata|fixtures?|node_modules|vendor|disabled|skip(?:ped)?|ignored?|archived?|quarantined?)_*/`)
)

// The runners that are asked about by name.
var (
	Pytest   = TestRunner{3, paths(start+`test_[^/]*\.py$`, `_test\.py$`), pythonIgnores}
	Django   = TestRunner{3, paths(start + `tests\.py$`), pythonIgnores}
	Unittest = TestRunner{2, paths(start + `test[^/]*\.py$`), pythonIgnores}
	Minitest = TestRunner{3, paths(start+`test_[^/]*\.rb$`, `_test\.rb$`), nil}
)

var runners = []TestRunner{
	Pytest, Django, Unittest, Minitest,
	{3, paths(`_spec\.rb$`, start+`spec_[^/]*\.rb$`), nil},                                       // RSpec, and Minitest's specs
	{3, paths(`_test\.go$`), goIgnores},                                                          // go test
	{3, paths(`[._-](?:test|spec|cy)(?:-d)?`+jsFile, start+`__tests__/.*`+jsFile), nodeIgnores},  // Jest, Vitest, Cypress
	{2, paths(start + `(?:tests?|specs?|e2e)(?:[/.-].*)?` + jsFile), nodeIgnores},                // Mocha, node --test
	{3, paths(start+`Test[^/]*`+jvmFile, `(?:Tests?|TestCase|Spec|Suite)`+jvmFile), jvmIgnores},  // Surefire, Spock, ScalaTest
	{2, paths(start+`IT[^/]*`+jvmFile, `(?:IT|ITCase)`+jvmFile), jvmIgnores},                     // Failsafe
	{1, paths(start+`\w*[tT]est/.*`+jvmFile, start+`src/(?:it|test\w+)/.*`+jvmFile), jvmIgnores}, // Gradle
	{3, paths(`(?:Test|Cest|Spec)\.php$`, `\.phpt$`), nil},                                       // PHPUnit, Codeception, phpspec
	{3, paths(start+`tests/(?:[^/]+|[^/]+/main)\.rs$`, start+`src/.*\.rs$`), nil},                // Cargo
	{2, paths(`\.rs$`), nil},                      // a module that one of those names
	{3, paths(`(?i:tests?|specs?)/.*\.cs$`), nil}, // dotnet test
	{2, paths(`\.cs$`), nil},                      // the same, in a project of any name
}

const (
	// A word starts after what is no letter, or with a capital, so "latest" does not end in the word "test".
	testWord = `(?:(?:^|\PL)(?i:tests?)|Tests?)[^\pL\pN/]*`
	suffix   = `(?:\.[^./]*)?$`
	// specLanguages call a test a spec. Elsewhere, as in pod_spec.go, a spec is source.
	specLanguages = `\.(?:rb|[cm]?[jt]s|[jt]sx|scala|groovy|kt|swift|php|lua|hs|cr)$`
)

// What people keep for tests and their helpers, in any language.
var (
	testFolder = paths(testWord+`/`, start+`(?i:e2e)/`, start+`(?i:specs?)/.*`+specLanguages)
	testName   = paths(start+`[^\pL\pN/]*(?:[tT]est(?:[^\p{Ll}/][^/]*)?|TEST(?:[^\pL/][^/]*)?)$`, testWord+suffix, `(?i:unittest)`+suffix,
		`(?:(?:^|\PL)(?:spec|cy)|Spec)`+specLanguages, `\.(?:test|spec)-d`+jsFile, `(?:TestCase|IT|ITCase)`+jvmFile, `Cest\.php$`,
		`\.(?:t|bats|feature|phpt)$`)
	// nameSaysNothing is where a name such as test_mode.go or ABTest.java is source.
	nameSaysNothing  = paths(`\.go$`, start+`src/main/.*`+jvmFile)
	proseAndPictures = paths(`(?i)\.(?:md|mdx|markdown|rst|adoc|txt|pdf|png|jpg|jpeg|gif|svg|webp|ico)$`)
	bareProse        = paths(start + `(?:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|CHANGES|NEWS|HISTORY)(?:-\w+)?$`)
	textThatRuns     = paths(start + `(?:CMakeLists|[^/]*(?:requirements|constraints)[^/]*|requirements/[^/]*)\.txt$`)
	testData         = paths(start+`(?i:_*(?:testdata|fixtures?|goldens?|expected)_*|__snapshots__|__mocks__)/`, `\.(?:snap|golden|ambr)$`,
		`[./_-](?:expected|golden|approved|verified)\.(?:txt|md|json|ya?ml|xml|html|csv|out|png|svg)$`)
	dataFile       = paths(`(?i)\.(?:json|jsonl|ya?ml|xml|[ct]sv|html?|out|bin|dat)$`)
	runnerSettings = paths(start+`(?:conftest\.py|pytest\.ini|\.rspec)$`,
		start+`(?:phpunit\.xml|\.mocharc|(?:jest|vitest|ava|karma)\.(?:conf|setup))[^/]*$`)
)

// IsTest reports a path that only a test or a test's helper would have.
func IsTest(path string) bool {
	return !IsProseOrPicture(path) &&
		(strings.HasSuffix(path, "_test.go") || testFolder.matches(path) || testName.matches(path) && !nameSaysNothing.matches(path))
}

// ServesTests reports a file that tests read, or that steers their runner. In a folder of tests, only a README does neither.
func ServesTests(name string) bool {
	return (testFolder.matches(name) || testData.matches(name) || runnerSettings.matches(name)) &&
		!strings.HasPrefix(path.Base(name), "README")
}

// IsData reports a file that may be a test's data or the program's. Only who reads it tells which.
func IsData(path string) bool { return dataFile.matches(path) }

// IsOnlyProse leaves out the text files that a build reads.
func IsOnlyProse(path string) bool {
	return IsProseOrPicture(path) && !textThatRuns.matches(path) || bareProse.matches(path)
}

// mayBeTest reports a path where a runner looks for tests. Only the text tells testparser.py from testimonials.py.
func mayBeTest(path string) bool {
	return slices.ContainsFunc(runners, func(r TestRunner) bool { return r.collects.matches(path) })
}

// IsProseOrPicture reports a file that is neither a test nor source.
func IsProseOrPicture(path string) bool { return proseAndPictures.matches(path) }

// Collects reports whether the runner takes the path by default.
func (r TestRunner) Collects(path string) bool {
	return r.collects.matches(path) && !r.ignores.matches(path) && !offFolders.matches(path)
}

// testRank is how surely some runner collects a path: 0 if none does.
func testRank(path string) (rank int) {
	for _, r := range runners {
		if r.rank > rank && r.Collects(path) {
			rank = r.rank
		}
	}
	return rank
}

// paths is like anyOf, except that a line break in a name is an ordinary character.
func paths(sources ...string) pattern {
	return lazy.Regexp(`(?s)(?:` + strings.Join(sources, `)|(?:`) + `)`)
}
