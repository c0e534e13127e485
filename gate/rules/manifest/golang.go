package manifest

import (
	"strings"

	"golang.org/x/mod/modfile"
)

func golangFiles() []kind {
	return []kind{
		manifest("go.mod go.*.mod tools.mod", readGoMod),
		manifest("go.work", readGoWork),
		{names: "go.sum go.work.sum", rules: onlyDependencies, read: eachLine(goSum)},
		buildFile("a build file", "magefile.go magefiles/** .goreleaser.{yml,yaml} go.env"),
		buildFile(checkConfig, ".golangci.* staticcheck.conf revive.toml .revive.toml .testcoverage.{yml,yaml}"),
	}
}

func readGoMod(r *reading, text []byte) error {
	file, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return err
	}
	for _, m := range file.Require {
		r.depend(dependency{name: m.Mod.Path, line: m.Syntax.Start.Line})
	}
	for _, tool := range file.Tool {
		r.depend(dependency{name: tool.Path + " as a tool", line: tool.Syntax.Start.Line})
	}
	for _, ignore := range file.Ignore {
		r.set(setting{rule: Build, name: "ignore " + ignore.Path, line: ignore.Syntax.Start.Line})
	}
	goDirectives(r, file.Replace, file.Godebug)
	return nil
}

func readGoWork(r *reading, text []byte) error {
	file, err := modfile.ParseWork("go.work", text, nil)
	if err != nil {
		return err
	}
	for _, use := range file.Use {
		member(r, "use", &node{text: use.Path, line: use.Syntax.Start.Line})
	}
	goDirectives(r, file.Replace, file.Godebug)
	return nil
}

func goDirectives(r *reading, replacements []*modfile.Replace, debug []*modfile.Godebug) {
	for _, d := range replacements {
		r.set(setting{rule: Dependencies, name: "the replacement of " + d.Old.String(), value: d.New.String(), line: d.Syntax.Start.Line})
	}
	for _, d := range debug {
		r.set(setting{rule: Build, name: "godebug " + d.Key, value: d.Value, line: d.Syntax.Start.Line})
	}
}

// goSum allows added and removed lines, since only go.mod can bring a module into the build.
func goSum(r *reading, text string, line int) bool {
	fields := strings.Fields(text)
	if len(fields) != 3 {
		return false
	}
	name := "the hash of " + fields[0] + " " + fields[1]
	r.set(setting{rule: Dependencies, name: name, value: fields[2], line: line, mayBeAdded: true, mayBeRemoved: true})
	return true
}
