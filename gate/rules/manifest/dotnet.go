package manifest

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

func dotnetFiles() []kind {
	return []kind{
		manifest("*.{cs,fs,vb}proj *.proj *.props *.targets", tree(parseCaselessXML, executed,
			part{"itemgroup/*reference itemgroup/packageversion itemgroup/packagedownload", msbuildReference},
			part{"itemgroup/compile itemgroup/none itemgroup/content itemgroup/embeddedresource itemgroup/folder", msbuildFile},
			part{`@xmlns itemgroup/@condition itemgroup/@label itemgroup/using itemgroup/internalsvisibleto`, harmless},
			part{"propertygroup", table(executed,
				part{"restoresources restoreadditionalproject* restorefallbackfolders restoreconfigfile restorepackagespath", sourcing},
				part{"*version versionprefix versionsuffix", msbuildVersion},
				part{`@condition @label description authors company product title copyright packagei* packagetags packagelicense*
					packageprojecturl packagereadmefile packagereleasenotes repositoryurl repositorytype rootnamespace assemblytitle`, harmless},
			)},
		)),
		manifest("packages.config", tree(parseCaselessXML, sourcing, part{"package", nugetPackage})),
		manifest("dotnet-tools.json", tree(parseJSON, executed, part{"tools/*", dotnetTool}, part{"version isRoot", harmless})),
		manifest("global.json", tree(parseJSONWithComments, executed, part{"msbuild-sdks/*", dotnetTool}, part{"sdk/version", versionOnly})),
		lockfile("packages.lock.json", tree(parseJSON, harmless, part{"dependencies/*/*", nugetLocked})),
		{names: "nuget.config", rules: onlyDependencies, read: tree(parseCaselessXML, sourcing)},
		{names: "paket.{dependencies,lock,references}", rules: onlyDependencies, what: "a list of dependencies that cannot be compared"},
		buildFile("a build file", "*.{sln,slnx,slnf,cake} {directory.build,msbuild}.rsp"),
		buildFile(checkConfig, "*.{runsettings,ruleset,globalconfig} xunit.runner.json testconfig.json stylecop.json"),
	}
}

func msbuildReference(r *reading, name string, n *node) {
	id := n.get("@include").text + n.get("@update").text
	if id == "" {
		executed(r, name, n)
		return
	}
	id, _, _ = strings.Cut(id, ", Version=")
	source := n.without(`@include @update @version version @versionoverride versionoverride @condition
		@privateassets privateassets @includeassets includeassets private`)
	r.depend(dependency{name: strings.ToLower(id), source: source.String(), line: n.line})
}

// msbuildFile allows a project to list more files, but not to exclude any or to stop listing a test.
func msbuildFile(r *reading, name string, n *node) {
	include := n.get("@include").text
	switch {
	case n.key != "compile" && n.get("generator").text+n.get("@generator").text == "":
	case n.get("@remove").text+n.get("@exclude").text+n.get("@condition").text != "" || n.key != "compile":
		executed(r, name, n)
	case strings.Contains(strings.ToLower(include), "test"):
		r.set(setting{rule: Build, name: include + " in " + name, line: n.line, mayBeAdded: true})
	}
}

var msbuildValue = lazy.Regexp(`^(?:[\w.*+-]|\$\(\w+\))*$`)

func msbuildVersion(r *reading, name string, n *node) {
	if !msbuildValue().MatchString(n.without("@condition").String()) {
		executed(r, name, n)
	}
}

func nugetPackage(r *reading, _ string, n *node) {
	r.depend(dependency{name: strings.ToLower(n.get("@id").text), line: n.line})
}

func dotnetTool(r *reading, _ string, n *node) {
	r.depend(dependency{name: strings.ToLower(n.key), source: sourceBeside(n, "commands rollForward"), line: n.line})
}

func nugetLocked(r *reading, _ string, n *node) {
	d := dependency{name: strings.ToLower(n.key), version: n.get("resolved").text, hash: n.get("contentHash").text, line: n.line}
	if n.get("type").text == "Project" {
		d.source = "the workspace"
	}
	r.depend(d)
}
