package content

import (
	"slices"

	"github.com/org/autoducks-action/gate/rules/manifest"
	"github.com/org/autoducks-action/internal/workflow"
)

// A Scope is which of the repository's workflows are asked for.
type Scope int

// The scopes. A sweep has read most of the first anyway, and the second costs it a list and a request for each of the others.
const (
	StartedWorkflows Scope = iota // those that a pull request starts, and those that they call
	AllWorkflows
)

const interpreted = `\.(?:py|[cm]?[jt]s|rb|php|go|[rR]|jl|lua)$`

var (
	looksLikeScript = paths(start+`\.?[^./]+$`, `(?i)\.(?:sh|bash|zsh|fish|ps1|bat|cmd|pl)$`,
		start+`[._]?(?i:\w*scripts?|tool(?:s|ing)?|ci|bin|hack|build|dev|devtools|eng|github)/.*`+interpreted)
	isInterpreted = paths(interpreted)
	// ownProgram is source even if a workflow starts it, as a smoke test does.
	ownProgram = paths(`^(?:index|main|app|server|cli)\.`, start+`(?:src|lib|app|cmd)/`, `^[^/]*\.go$`)
	// plainText is a file such as VERSION or CNAME, which a step may well name without running it.
	plainText = paths(start + `(?:[A-Z]|\.)[^./]*$`)
)

// scopeFor says where to look for a path, if it may be a script at all. A file that the manifest rules know is theirs to judge.
func scopeFor(name string, isTest func(string) bool) (scope Scope, mayBeScript bool) {
	known, _ := manifest.Knows(name)
	if looksLikeScript.matches(name) {
		return AllWorkflows, !known
	}
	return StartedWorkflows, !known && isInterpreted.matches(name) && !ownProgram.matches(name) && (!isTest(name) || testRank(name) == 0)
}

// judgeScript finds a script that a workflow runs or names, under its old name or its new one.
func judgeScript(f *file, isTest func(string) bool) (findings []Finding) {
	for _, name := range slices.Compact([]string{f.path(Before), f.Path}) {
		if scope, ok := scopeFor(name, isTest); ok {
			files := f.source.workflows(scope)
			if at := slices.IndexFunc(files, func(w *workflow.File) bool { return w.Runs(name) }); at >= 0 {
				findings = append(findings, Finding{Build, name, 0, "is a script that " + files[at].Path() + " runs"})
			} else if at = slices.IndexFunc(files, func(w *workflow.File) bool { return w.Names(name) }); at >= 0 &&
				scope == AllWorkflows && !plainText.matches(name) {
				findings = append(findings, Finding{Build, name, 0, "is a script that a step of " + files[at].Path() + " names"})
			}
		}
	}
	return findings
}
