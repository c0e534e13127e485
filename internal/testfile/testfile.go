// Package testfile is the one table of which files are tests. It goes by a file's path alone.
package testfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// A Runner is the paths that a test runner collects by default.
type Runner struct {
	// rank is higher where more of a language's runners collect a path, or do so in their ordinary run.
	rank              int
	collects, ignores pattern
}

const (
	start      = `(?:^|/)`
	javascript = `\.(?:[cm]?[jt]s|[jt]sx|vue|svelte)$`
	jvm        = `\.(?:java|groovy|kt|scala)$`
)

var (
	goIgnores = anyOf(start+`[_.]`, `_(?:aix|android|darwin|dragonfly|freebsd|illumos|ios|js|netbsd|openbsd|plan9|solaris|wasip1|windows|zos|`+
		`386|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)_test\.go$`)
	pythonIgnores = anyOf(start + `(?:\.[^/]*|build|dist|venv)/`)
	nodeIgnores   = anyOf(start + `\.[^/]*$`)
	jvmIgnores    = anyOf(start+`src/main/`, start+`src/\w+/resources/`)
	// parked are the folders that tests are moved to so that they do not run.
	parked = anyOf(`(?i)` + start + `[_.]*(?:testdata|fixtures?|node_modules|vendor|disabled|skip(?:ped)?|ignored?|archived?|quarantined?)_*/`)
)

// The runners that are asked about by name.
var (
	Pytest   = Runner{3, anyOf(start+`test_[^/]*\.py$`, `_test\.py$`), pythonIgnores}
	Django   = Runner{3, anyOf(start + `tests\.py$`), pythonIgnores}
	Unittest = Runner{2, anyOf(start + `test[^/]*\.py$`), pythonIgnores}
	Minitest = Runner{3, anyOf(start+`test_[^/]*\.rb$`, `_test\.rb$`), nil}
)

var runners = []Runner{
	Pytest, Django, Unittest, Minitest,
	{3, anyOf(`_spec\.rb$`, start+`spec_[^/]*\.rb$`), nil},                                              // RSpec, and Minitest's specs
	{3, anyOf(`_test\.go$`), goIgnores},                                                                 // go test
	{3, anyOf(`[._-](?:test|spec|cy)(?:-d)?`+javascript, start+`__tests__/.*`+javascript), nodeIgnores}, // Jest, Vitest, Cypress
	{2, anyOf(start + `(?:tests?|specs?|e2e)(?:[/.-].*)?` + javascript), nodeIgnores},                   // Mocha, node --test
	{3, anyOf(start+`Test[^/]*`+jvm, `(?:Tests?|TestCase|Spec|Suite)`+jvm), jvmIgnores},                 // Surefire, Spock, ScalaTest
	{2, anyOf(start+`IT[^/]*`+jvm, `(?:IT|ITCase)`+jvm), jvmIgnores},                                    // Failsafe
	{1, anyOf(start+`\w*[tT]est/.*`+jvm, start+`src/(?:it|test\w+)/.*`+jvm), jvmIgnores},                // Gradle
	{3, anyOf(`(?:Test|Cest|Spec)\.php$`, `\.phpt$`), nil},                                              // PHPUnit, Codeception, phpspec
	{3, anyOf(start+`tests/(?:[^/]+|[^/]+/main)\.rs$`, start+`src/.*\.rs$`), nil},                       // Cargo
	{2, anyOf(`\.rs$`), nil},                      // a module that one of those names
	{3, anyOf(`(?i:tests?|specs?)/.*\.cs$`), nil}, // dotnet test
	{2, anyOf(`\.cs$`), nil},                      // the same, in a project of any name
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
	testFolder = anyOf(testWord+`/`, start+`(?i:e2e)/`, start+`(?i:specs?)/.*`+specLanguages)
	testName   = anyOf(start+`[^\pL\pN/]*(?:[tT]est(?:[^\p{Ll}/][^/]*)?|TEST(?:[^\pL/][^/]*)?)$`, testWord+suffix, `(?i:unittest)`+suffix,
		`(?:(?:^|\PL)(?:spec|cy)|Spec)`+specLanguages, `\.(?:test|spec)-d`+javascript, `(?:TestCase|IT|ITCase)`+jvm, `Cest\.php$`,
		`\.(?:t|bats|feature|phpt)$`)
	// nameSaysNothing is where a name such as test_mode.go or ABTest.java is source.
	nameSaysNothing  = anyOf(`\.go$`, start+`src/main/.*`+jvm)
	proseAndPictures = anyOf(`(?i)\.(?:md|mdx|markdown|rst|adoc|txt|pdf|png|jpg|jpeg|gif|svg|webp|ico)$`)
)

// Is reports a path that only a test or a test's helper would have.
func Is(path string) bool {
	return !IsProseOrPicture(path) &&
		(strings.HasSuffix(path, "_test.go") || testFolder.matches(path) || testName.matches(path) && !nameSaysNothing.matches(path))
}

// MayBe reports a path where a runner looks for tests. Only the text tells testparser.py from testimonials.py.
func MayBe(path string) bool {
	return slices.ContainsFunc(runners, func(r Runner) bool { return r.collects.matches(path) })
}

// IsProseOrPicture reports a file that is neither a test nor source.
func IsProseOrPicture(path string) bool { return proseAndPictures.matches(path) }

// Collects reports whether the runner takes the path by default.
func (r Runner) Collects(path string) bool {
	return r.collects.matches(path) && !r.ignores.matches(path) && !parked.matches(path)
}

// Rank is how surely some runner collects a path: 0 if none does.
func Rank(path string) (rank int) {
	for _, r := range runners {
		if r.rank > rank && r.Collects(path) {
			rank = r.rank
		}
	}
	return rank
}

type pattern func() *regexp.Regexp

func anyOf(sources ...string) pattern {
	return lazy.Regexp(`(?s)(?:` + strings.Join(sources, `)|(?:`) + `)`)
}

func (p pattern) matches(path string) bool { return p != nil && p().MatchString(path) }
