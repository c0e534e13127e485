package content

import (
	"slices"

	"github.com/org/autoducks-action/gate/rules/manifest"
	"github.com/org/autoducks-action/internal/workflow"
)

const (
	interpreted = `\.(?:py|[cm]?[jt]s|rb|php)$`
	toolFolder  = start + `[._]?(?i:\w*scripts?|tool(?:s|ing)?|ci|bin|hack|build|dev|devtools|tasks|eng|github|bench(?:marks?)?)/`
	toolWord    = `(?i:run|runtests|ci|check|lint|build|verify|validate|gen|generate|coverage|smoke|release|deploy|manage)`
)

// What a script's path may be. A program in any other place is the project's own source, even if a workflow starts it.
var (
	anyScript   = paths(start+`\.?[^./]+$`, `(?i)\.(?:sh|bash|zsh|fish|ps1|bat|cmd|pl)$`, toolFolder+`.*(?:\.go$|`+interpreted+`)`)
	namedScript = paths(`^[^/]+`+interpreted, start+`(?:[^/]*[_.-])?`+toolWord+`(?:[_.-][^/]*)?`+interpreted)
	entryPoint  = paths(`^(?:index|main|app|server|cli)\.`, `^(?:src|lib|app)/`)
)

// mayBeScript keeps an ordinary change from costing requests. A file that the manifest rules know is theirs to judge.
func mayBeScript(name string, isTest func(string) bool) bool {
	known, _ := manifest.Knows(name)
	collected := isTest(name) && testRank(name) > 0
	return !known && (anyScript.matches(name) || namedScript.matches(name) && !entryPoint.matches(name) && !collected)
}

// judgeScripts finds the scripts that a workflow runs, under their old names or their new ones.
func judgeScripts(files []*file, source *reader, isTest func(string) bool) (findings []Finding) {
	var names []string
	for _, f := range files {
		names = append(names, f.path(Before), f.Path)
	}
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !mayBeScript(name, isTest) })
	if len(names) == 0 {
		return nil
	}
	workflows := source.workflows()
	for _, name := range names {
		if at := slices.IndexFunc(workflows, func(w *workflow.File) bool { return w.Runs(name) }); at >= 0 {
			findings = append(findings, Finding{Build, name, 0, "is a script that " + workflows[at].Path() + " runs"})
		}
	}
	return findings
}
