// Package project finds out from a repository's files which toolchains it needs, how its dependencies are installed and how it is
// tested (Detect). It then installs them in a sandbox (Setup), and keeps them between runs (Cache).
package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/lazy"
)

// Plan is what a repository needs, in the order in which to do it.
type Plan struct {
	Tools          []Tool
	Install, Tests []Step
	// Build compiles what Tests would, and runs no test. It only saves time.
	Build []Step
	// Problems are sentences for people. They quote the repository, so they are text, not Markdown.
	Problems []string
}

// Tool is a toolchain or a package manager.
type Tool struct {
	// Name is as in worker.toolchains.
	Name string
	// Wanted is the version as the project says it, or empty if any will do.
	Wanted string
	// Specs are conda-forge match specs, best first. There is at least one.
	Specs []string
}

// Step is a bash command, to run in the folder Dir of the clone. The root is ".".
type Step struct{ Name, Dir, Run string }

// fromRoot turns the step into a command for the clone's root.
func (s Step) fromRoot() config.Check {
	if s.Dir == "." {
		return config.Check{Name: s.Name, Run: s.Run}
	}
	return config.Check{Name: s.Name, Run: "cd" + quoted("./"+s.Dir) + "; " + s.Run}
}

// Enabled reports whether detection applies. A config that has its own set-up must ask for it.
func Enabled(settings config.Config) bool {
	toolchains := settings.Worker.Toolchains
	return !toolchains.Off && (toolchains.Set || settings.Checks.Setup == "")
}

// maxProjects and maxDepth keep a repository of many small projects from spending its time on set-up.
const (
	maxProjects = 8
	maxDepth    = 3
)

// ecosystem is one kind of project.
type ecosystem struct {
	// manifests are patterns for the names of the files that make a folder a project.
	manifests []string
	plan      func(folder)
}

var ecosystems = []ecosystem{
	{[]string{"go.mod", "go.work"}, planGo},
	{[]string{"package.json"}, planNode},
	{[]string{"pyproject.toml", "setup.py", "requirements*.txt"}, planPython},
	{[]string{"Cargo.toml"}, planRust},
	{[]string{"pom.xml"}, planMaven},
	{gradleFiles, planGradle},
	{[]string{"Gemfile"}, planRuby},
}

var makeTarget = lazy.Regexp(`(?m)^test *:($|[^=])`)

// Detect makes the plan for a commit. paths are all its files, and versions are those of worker.toolchains.
func Detect(paths []string, read func(path string) ([]byte, error), versions map[string]string) Plan {
	repo := &repository{
		names: map[string][]string{}, readFile: read, contents: map[string]func() ([]byte, error){}, wanted: map[string]string{},
	}
	for _, file := range paths {
		repo.names[path.Dir(file)] = append(repo.names[path.Dir(file)], path.Base(file))
	}
	dirs := slices.DeleteFunc(slices.Collect(maps.Keys(repo.names)), func(dir string) bool { return depth(dir) > maxDepth || isIgnored(dir) })
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a, b)) })
	repo.planProjects(dirs)
	root := folder{repo, "."}
	if len(repo.plan.Tests) == 0 && makeTarget().MatchString(root.text("Makefile")) {
		root.test("make test", "make test")
	}
	for _, name := range config.ToolNames() {
		if root.pinned(name) != "" {
			root.need(name, "")
		}
	}
	maps.Copy(repo.wanted, versions)
	root.planTools()
	return repo.plan
}

func (r *repository) planProjects(dirs []string) {
	projects := 0
	for _, dir := range dirs {
		here := folder{r, dir}
		for _, kind := range ecosystems {
			if len(here.matching(kind.manifests...)) == 0 {
				continue
			}
			before, wanted := r.plan, maps.Clone(r.wanted)
			if kind.plan(here); len(r.plan.Install)+len(r.plan.Tests) > len(before.Install)+len(before.Tests) {
				projects++
			}
			if projects > maxProjects {
				r.plan, r.wanted = before, wanted
				r.problemf("Only the first %d projects are set up, and not those from %s on. checks.setup can set up more.", maxProjects, dir)
				return
			}
		}
	}
}

func depth(dir string) int {
	if dir == "." {
		return 0
	}
	return strings.Count(dir, "/") + 1
}

// IsVendored reports a folder that holds other people's code, or files that tests read.
func IsVendored(dir string) bool {
	return hasPart(dir, "node_modules vendor vendored third_party third-party 3rdparty testdata fixture fixtures __fixtures__")
}

// isIgnored reports a folder whose manifests belong to examples, tests or other people's code.
func isIgnored(dir string) bool {
	hidden := dir != "." && (strings.Contains("/"+dir, "/.") || strings.Contains("/"+dir, "/_"))
	return hidden || IsVendored(dir) || hasPart(dir, "example examples sample samples demo demos template templates playground "+
		"test tests spec e2e bench benches benchmark benchmarks fuzz doc docs external deps dist android ios")
}

func hasPart(dir, names string) bool {
	parts := strings.Split(strings.ToLower(dir), "/")
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool { return slices.Contains(parts, name) })
}
