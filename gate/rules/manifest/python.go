package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

func pythonFiles() []kind {
	const indexes = "*index* find-links sources override-dependencies dependency-metadata allow-insecure-host"
	const requirements = "*requirements*.{txt,in,pip,lock} *constraints*.{txt,in} requirements/**/*.{txt,in}"
	uv := table(executed,
		part{"dev-dependencies/* constraint-dependencies/* build-constraint-dependencies/*", requirement},
		part{"workspace/members/*", member},
		part{indexes + " pip/*index* pip/find-links", sourcing},
	)
	return []kind{
		manifest("pyproject.toml", tree(parseTOML, executed,
			part{`project/dependencies/* project/optional-dependencies/*/* dependency-groups/*/* build-system/requires/*
				tool/pdm/dev-dependencies/*/* tool/hatch/envs/*/*dependencies/* tool/rye/dev-dependencies/*`, requirement},
			part{"tool/poetry/dependencies/* tool/poetry/dev-dependencies/* tool/poetry/group/*/dependencies/*", pythonTableDependency},
			part{"tool/poetry/requires-plugins/* tool/pixi/*dependencies/*", pythonTableDependency},
			part{"tool/poetry/source tool/pdm/source tool/pdm/resolution tool/rye/sources tool/setuptools/dynamic/*dependencies", sourcing},
			part{"tool/uv", uv},
			part{"project/entry-points/pytest11 tool/poetry/plugins/pytest11 tool/poetry/build", executed},
			part{`project/* tool/poetry/* tool/bumpversion/current_version tool/commitizen/version tool/tbump/version tool/towncrier`, harmless},
		)),
		manifest("uv.toml", tree(parseTOML, executed, part{indexes + " pip/*index* pip/find-links", sourcing})),
		manifest("setup.cfg", tree(parseINI, executed,
			part{"options/install_requires/* options/setup_requires/* options/tests_require/* options.extras_require/*/*", setupRequirement},
			part{"options/dependency_links easy_install", sourcing},
			part{"options.entry_points/*_scripts metadata options/python_requires options.package_data bumpversion/current_version", harmless},
		)),
		manifest("setup.py", readSetupPy),
		manifest("pipfile", tree(parseTOML, executed,
			part{"source", sourcing}, part{"requires", harmless}, part{"scripts pipenv", executed}, part{"*/*", pythonTableDependency})),
		manifest("environment{,-*,_*,.*}.{yml,yaml} conda{,-*,_*}.{yml,yaml}", tree(parseYAML, harmless,
			part{"dependencies/*", condaDependency}, part{"channels", sourcing}, part{"variables", executed})),
		{names: requirements, rules: onlyDependencies, read: readRequirements},
		lockfile("uv.lock poetry.lock pdm.lock pylock{,.*}.toml", tree(parseTOML, harmless, part{"package/* packages/*", pythonLocked})),
		lockfile("pipfile.lock", tree(parseJSON, harmless, part{"_meta/sources", sourcing}, part{"_meta", harmless}, part{"*/*", pipenvLocked})),
		{names: "pip.{conf,ini} .condarc poetry.toml pdm.toml .pydistutils.cfg", rules: onlyDependencies, what: managerConfig},
		{names: "pixi.{toml,lock} conda-lock.yml", rules: onlyDependencies, what: "a list of dependencies that cannot be compared"},
		buildFile("code that Python runs by itself", "conftest.py sitecustomize.py usercustomize.py *.pth"),
		buildFile("a build file", "noxfile.py toxfile.py /tasks.py dodo.py fabfile.py hatch.toml {hatch,pdm}_build.py /build.py"),
		buildFile(checkConfig, `{,.}pytest.{ini,toml} tox.{ini,toml} .coveragerc{,.toml} .flake8 {,.}pylintrc{,.toml} {,.}mypy.ini {,.}ruff.toml
			pyrightconfig.json {ty,pyrefly}.toml .isort.cfg .bandit .noserc {nose2,unittest}.cfg`),
	}
}

var (
	requirementParts = lazy.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[([\w\s,.-]*)\])?\s*(.*)$`)
	pythonRange      = lazy.Regexp(`^(?:[(<>=!~][\w\s.*+!<>=~,()-]*)?$`)
	nameSeparators   = lazy.Regexp(`[-_.]+`)
	pipComment       = lazy.Regexp(`(?:^|\s)#.*`)
	pipOption        = lazy.Regexp(`\s+--hash[= ](\S+)`)
	pipPackage       = lazy.Regexp(`^(?:-[erc]|--(?:editable|requirement|constraint)\b)`)
)

func pythonName(name string) string {
	return nameSeparators().ReplaceAllString(strings.ToLower(strings.TrimSpace(name)), "-")
}

func requirement(r *reading, _ string, n *node) { r.require(n.String(), n.line) }

func (r *reading) require(text string, line int) { r.depend(r.withExtras(text, line)) }

// withExtras reads a requirement of PEP 508, and adds its extras: each brings dependencies of its own, so it counts as one.
func (r *reading) withExtras(text string, line int) dependency {
	d := dependency{name: bounded(text), line: line}
	if m := requirementParts().FindStringSubmatch(text); m != nil && !strings.HasPrefix(m[3], "+") && !strings.HasPrefix(m[3], ":") {
		spec, marker, _ := strings.Cut(m[3], ";")
		d.name, d.version = bounded(pythonName(m[1])), strings.Join(strings.Fields(spec), "")
		if !pythonRange().MatchString(d.version) || archive().MatchString(m[1]+d.version) || strings.Contains(marker, " -") {
			d.source = cmp.Or(strings.TrimLeft(m[3], "@ "), text)
		}
		for extra := range strings.SplitSeq(m[2], ",") {
			if extra = pythonName(extra); extra != "" {
				r.depend(dependency{name: d.name + "[" + extra + "]", line: line})
			}
		}
	}
	d.source, d.version = bounded(d.source), bounded(d.version)
	return d
}

// setupRequirement reads a line of setup.cfg, where a semicolon may also start the next requirement.
func setupRequirement(r *reading, _ string, n *node) {
	for i, text := range strings.Split(pipComment().ReplaceAllString(n.text, ""), ";") {
		if i == 0 || !strings.ContainsAny(text, `'"`) || strings.Contains(text, "@") {
			r.require(strings.TrimSpace(text), n.line)
		}
	}
}

func readRequirements(r *reading, text []byte) error {
	lines, err := splitLines(text)
	for i := 0; i < len(lines); i++ {
		start := i
		var joined strings.Builder
		for ; ; i++ {
			if strings.HasPrefix(strings.TrimSpace(lines[i]), "#") {
				break // a comment ends the requirement, even if it ends in a backslash
			}
			joined.WriteString(strings.TrimRight(lines[i], `\`))
			if !strings.HasSuffix(lines[i], `\`) || i+1 == len(lines) {
				break
			}
		}
		r.pipLine(strings.TrimSpace(pipComment().ReplaceAllString(joined.String(), "")), start+1)
	}
	return err
}

func (r *reading) pipLine(text string, line int) {
	switch {
	case text == "":
	case text[0] == '-' && (!pipPackage().MatchString(text) || strings.Contains(text, " -")):
		r.set(setting{rule: Dependencies, value: text, line: line})
	default:
		d := r.withExtras(pipOption().ReplaceAllString(text, ""), line)
		hashes := pipOption().FindAllStringSubmatch(text, -1)
		if hashes == nil {
			r.depend(d)
		}
		for _, m := range hashes {
			d.hash = m[1]
			r.depend(d)
		}
	}
}

func pythonTableDependency(r *reading, name string, n *node) {
	key := bounded(pythonName(n.key))
	if n.ordered { // one table for each version of Python
		for _, child := range n.children {
			pythonTableDependency(r, name, &node{key: key, text: child.text, children: child.children, line: child.line})
		}
	} else if key != "python" {
		source := sourceBeside(n, "extras optional python markers platform sys_platform allow-prereleases")
		r.depend(dependency{name: key, source: source, line: n.line})
		for _, extra := range n.get("extras").children {
			r.depend(dependency{name: key + "[" + pythonName(extra.text) + "]", line: n.line})
		}
	}
}

var condaSpec = lazy.Regexp(`^([\w.-]+)(?:[\s<>=!~][\w\s.*+!<>=~,|-]*)?$`)

func condaDependency(r *reading, _ string, n *node) {
	for _, pip := range n.get("pip").children {
		r.pipLine(pip.String(), pip.line)
	}
	name := n.without("pip").String()
	if m := condaSpec().FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	if name != "" {
		r.depend(dependency{name: name + " from conda", line: n.line})
	}
}

// hashedFolders is how an index spreads its files over folders.
var hashedFolders = lazy.Regexp(`(?:/[0-9a-f]{2,3}){1,2}/[0-9a-f]{12,}/`)

func pythonLocked(r *reading, _ string, n *node) {
	name, version := bounded(pythonName(n.get("name").text)), bounded(n.get("version").text)
	source := ""
	for key := range strings.FieldsSeq("source index vcs directory archive git url path revision") {
		source += n.get(key).String()
	}
	source = bounded(source)
	r.depend(dependency{name: name, source: source, line: n.get("source").line})
	for _, file := range slices.Concat(n.get("wheels").children, n.get("files").children, []*node{n.get("sdist")}) {
		address := file.get("url").text + file.get("path").text
		base := cmp.Or(file.get("file").text, file.get("filename").text, path.Base(address))
		d := dependency{name: name, source: source, version: base, line: file.line}
		d.hash = file.get("hash").text + file.get("hashes").String()
		if folder, last := path.Split(address); address != "" {
			if strings.HasPrefix(pythonName(last), pythonName(name+"-"+version)+"-") && !strings.ContainsAny(last, `?#\`) {
				last = "*"
			}
			d.source = withoutVersion(hashedFolders().ReplaceAllString(folder, "/*/"), version) + last
		}
		r.depend(d)
	}
}

func pipenvLocked(r *reading, _ string, n *node) {
	d := dependency{name: bounded(pythonName(n.key)), version: bounded(n.get("version").text), line: n.line}
	d.source = bounded(sourceBeside(n, "hashes markers extras"))
	if len(n.get("hashes").children) == 0 {
		r.depend(d)
	}
	for _, hash := range n.get("hashes").children {
		d.hash = hash.text
		r.depend(d)
	}
}
