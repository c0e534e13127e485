package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/content"
)

type pyproject struct {
	BuildSystem map[string]any `toml:"build-system"`
	Groups      map[string]any `toml:"dependency-groups"`
	Project     struct {
		Name         string
		Python       string `toml:"requires-python"`
		Dependencies []string
		Extras       map[string]any `toml:"optional-dependencies"`
	}
	Tool struct {
		Poetry *poetrySettings
		UV     struct{ Workspace struct{ Members []string } }
	}
}

type poetrySettings struct{ Dependencies, Extras, Group map[string]any }

const (
	venvPython = ".venv/bin/python"
	makeVenv   = "python -m venv .venv"
	pipInstall = " && " + venvPython + " -m pip install --disable-pip-version-check"
)

func planPython(f folder) {
	for _, parent := range f.above() {
		var outer pyproject
		if parent.toml("pyproject.toml", &outer) && parent.lists(outer.Tool.UV.Workspace.Members, f.dir) {
			return
		}
	}
	var manifest pyproject
	if f.has("pyproject.toml") && !f.toml("pyproject.toml", &manifest) {
		f.need("python", "")
		return
	}
	wanted, runner := manifest.Project.Python, pythonTests(f)
	var install, addPytest string
	switch poetry := manifest.Tool.Poetry; {
	case f.has("uv.lock"):
		f.need("uv", "")
		// With no --python, uv would download the version that a file pins where a near one was installed.
		install = `uv sync --frozen --all-packages --python "$(command -v python)"` +
			forTests(" --extra ", manifest.Project.Extras) + forTests(" --group ", manifest.Groups)
		addPytest = " && uv pip install"
	case poetry != nil || f.has("poetry.lock"):
		f.need("poetry", "")
		poetry = cmp.Or(poetry, &poetrySettings{})
		wanted = cmp.Or(wanted, firstVersion(poetry.Dependencies["python"]))
		install = makeVenv + " && POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction" +
			forTests(" --extras ", manifest.Project.Extras, poetry.Extras) + forTests(" --with ", poetry.Group)
		addPytest = pipInstall
	case manifest.Project.Name == "" && manifest.BuildSystem == nil && len(f.matching("setup.py", "requirements*.txt")) == 0:
		return // It holds only the settings of a linter or the like.
	default:
		install, addPytest = makeVenv+withPip(f, manifest), pipInstall
	}
	f.need("python", wanted)
	if runner == "-m pytest" {
		install += addPytest + " pytest" // If the project has installed a version, that one stays.
	}
	f.install("Python packages", install)
	if runner != "" {
		f.test("python "+runner, "PATH=$PWD/.venv/bin:$PATH python "+runner)
	}
}

var testGroups = []string{"test", "tests", "testing", "dev"}

// forTests names the extras or groups that tests usually need, each after the prefix.
func forTests(prefix string, declared ...map[string]any) (options string) {
	for _, name := range testGroups {
		if slices.ContainsFunc(declared, func(groups map[string]any) bool { return groups[name] != nil }) {
			options += prefix + name
		}
	}
	return options
}

func withPip(f folder, manifest pyproject) (commands string) {
	files := []string{"requirements.txt", "requirements/base.txt"}
	for _, group := range testGroups {
		files = append(files, "requirements-"+group+".txt", "requirements_"+group+".txt", group+"-requirements.txt",
			group+"_requirements.txt", "requirements/"+group+".txt", group+"/requirements.txt")
	}
	if files = slices.DeleteFunc(files, func(name string) bool { return !f.has(name) }); len(files) == 0 {
		files = f.matching("requirements*.txt")
	}
	for _, name := range files { // One by one, since two files may pin a package differently.
		commands += pipInstall + " -r" + quoted(name)
	}
	if groups := forTests(" --group ", manifest.Groups); groups != "" {
		commands += pipInstall + " 'pip>=25.1'" + pipInstall + groups
	}
	extras := strings.TrimPrefix(forTests(",", manifest.Project.Extras), ",")
	switch {
	case f.has("setup.py") && extras == "": // setup.py may declare any of these extras, and pip skips the others.
		commands += pipInstall + " -e" + quoted(".["+strings.Join(testGroups, ",")+"]")
	case extras != "":
		commands += pipInstall + " -e" + quoted(".["+extras+"]")
	case manifest.BuildSystem != nil:
		commands += pipInstall + " -e ."
	case len(manifest.Project.Dependencies) > 0:
		commands += pipInstall + " --" + quoted(manifest.Project.Dependencies...)
	}
	return commands
}

// pythonTests are the arguments to python that run the tests, or empty if there are none.
func pythonTests(f folder) string {
	files := f.below("*.py")
	at := slices.IndexFunc(files, func(name string) bool {
		return content.Pytest.Collects(name) || content.Django.Collects(name) ||
			content.Unittest.Collects(name) && strings.Contains(f.text(name), "TestCase")
	})
	if at < 0 {
		return ""
	}
	first := files[at]
	settings := f.matching("pyproject.toml", "setup.*", "tox.ini", "*requirements*.txt")
	mentionsPytest := func(name string) bool { return strings.Contains(f.text(name), "pytest") }
	switch dir, _, _ := strings.Cut(path.Dir(first), "/"); {
	case len(f.below("conftest.py", "pytest.ini")) > 0 || slices.ContainsFunc(append(settings, first), mentionsPytest):
		return "-m pytest"
	case f.has("manage.py"):
		return "manage.py test"
	case !strings.Contains(f.text(first), "TestCase") || !content.Unittest.Collects(first):
		return "-m pytest"
	case dir == "." || f.has(dir+"/__init__.py") && f.has(path.Dir(first)+"/__init__.py"):
		return "-m unittest discover"
	case path.Dir(first) == "test" || path.Dir(first) == "tests":
		return "-m unittest discover -s " + dir
	}
	return "-m pytest" // It finds the tests that unittest cannot import.
}
