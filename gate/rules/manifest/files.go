package manifest

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// A kind is a family of files. Without a reader, any change of one is a finding.
type kind struct {
	names string   // patterns in lower case, separated by spaces, that fit at any depth unless they start with a slash
	rules []string // for a file without a reader, and for one that cannot be parsed
	what  string
	read  reader
	locks bool
}

const (
	checkConfig   = "the config of a test runner, a linter or a coverage tool"
	managerConfig = "a package manager's config"
)

var both, onlyDependencies = []string{Dependencies, Build}, []string{Dependencies}

func manifest(names string, read reader) kind { return kind{names: names, rules: both, read: read} }

func lockfile(names string, read reader) kind {
	return kind{names: names, rules: onlyDependencies, read: read, locks: true}
}

func buildFile(what, names string) kind {
	return kind{names: names, rules: []string{Build}, what: what}
}

// kinds is every file that the rules know. The first that fits counts.
var kinds = sync.OnceValue(func() []kind {
	vendored := kind{rules: onlyDependencies, what: "a dependency's own code", names: `/{vendor,third_party,third-party}/** _vendor/**
		vendor/modules.txt vendor/*.*/*/** vendor/{bundle,cache,composer}/** .cargo-checksum.json node_modules/** .yarn/{cache,patches}/**
		patches/**/*.patch`}
	return slices.Concat([]kind{vendored},
		golangFiles(), nodeFiles(), pythonFiles(), rustFiles(), javaFiles(), rubyFiles(), dotnetFiles(), phpFiles(), commonFiles())
})

func commonFiles() []kind {
	const task = "{ci,cibuild,test,tests,run-tests,run_tests,runtests,build,lint,check,verify,coverage,setup,bootstrap,prepare,*install}"
	return []kind{
		{names: ".gitmodules", rules: onlyDependencies, what: "the list of submodules"},
		buildFile("a build file", `{,gnu}makefile makefile.{am,in,inc,common} *.{mk,mak,cmake,bzl,bazel,nix} {,.}justfile *.just
			taskfile{,.*}.{yml,yaml} cmakelists.txt cmakepresets.json meson.build configure{,.ac} sconstruct .bazelrc earthfile
			{,.}mise.toml .envrc devcontainer.json`),
		buildFile("a container's build or its services", `{docker,container}file{,.*,-*,_*} *.{docker,container}file .dockerignore
			docker-compose*.{yml,yaml} compose{,.*}.{yml,yaml} docker-bake.*`),
		buildFile("a git hook", `.{husky,githooks,git-hooks,hooks,lefthook}/** githooks/** .pre-commit-{config,hooks}.{yml,yaml} .overcommit.yml
			{,.}lefthook*.{yml,yaml,toml,json} .{husky,lintstaged}rc{,.*} lint-staged.config.* {pre-commit,pre-push,commit-msg}{,.sh}`),
		buildFile("what CI runs", `.{ci,circleci,buildkite,woodpecker,semaphore,teamcity,azure-pipelines}/** /ci/** .gitlab/ci/** jenkinsfile{,.*}
			{.gitlab-ci,.travis,.drone,.cirrus,.woodpecker,appveyor,.appveyor,azure-pipelines*,bitbucket-pipelines,cloudbuild,buildspec}.{yml,yaml}
			.readthedocs.{yml,yaml} /`+task+`.{sh,bash,ps1,cmd,bat}
			/{script,scripts,tools,hack,bin}/`+task+`{,.*,-*.sh,_*.sh} /{script,scripts}/ci/**`),
		buildFile(checkConfig, `{,.}codecov.{yml,yaml} .coveralls.yml sonar-project.properties .shellcheckrc .yamllint{,.*} .hadolint.{yml,yaml}
			.semgrep{ignore,.yml} .gitleaks{ignore,.toml} .trivyignore`),
	}
}

// lookAlikes have the name of a build file and are none: prose, and modules of a program.
const lookAlikes = `*.{md,rst,adoc,png,svg} dockerfile*.{go,py,rs,js,ts,rb,java,cs,php} {src,commands,cmd,cli}/build.rs
	{commands,cmd,cli}/setup.py testdata/**/go.{mod,sum,work}`

// fixtures are the input of tests. Only folders under the top test folder count: elsewhere, a workspace's pattern such as
// packages/* would install whatever is put in a folder named fixtures.
const fixtures = "/{test,tests,spec,src/test}/**/{fixtures,__fixtures__,testdata}/**"

func kindOf(file string) (kind, bool) {
	file = strings.ToLower(file)                                   // as the disks of macOS and Windows runners read it
	if named(fixtures, file) && path.Base(file) != "conftest.py" { // pytest loads that one wherever it is
		return kind{}, false
	}
	for i, k := range kinds() {
		if named(k.names, file) && (i == 0 || !named(lookAlikes, file)) {
			return k, true
		}
	}
	return kind{}, false
}

func named(patterns, file string) bool {
	base := path.Base(file)
	for p := range strings.FieldsSeq(patterns) {
		target := base
		if p[0] == '/' {
			p, target = p[1:], file
		} else if strings.Contains(p, "/") {
			p, target = "**/"+p, file
		}
		if doublestar.MatchUnvalidated(p, target) {
			return true
		}
	}
	return false
}
