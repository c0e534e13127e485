package manifest

import (
	"cmp"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

func javaFiles() []kind {
	project := []part{
		{"parent dependencies/dependency dependencyManagement/dependencies/dependency", mavenDependency},
		{"build/plugins/plugin build/pluginManagement/plugins/plugin reporting/plugins/plugin build/extensions/extension", mavenPlugin},
		{"repositories pluginRepositories", sourcing},
		{"modules/module", member},
		{"version properties/*ersion properties/version* properties/revision properties/project.build.outputTimestamp", mavenVersion},
		{`@* id modelVersion groupId artifactId name description url inceptionYear organization licenses developers contributors
			mailingLists scm issueManagement ciManagement`, harmless},
	}
	return []kind{
		manifest("pom.xml", tree(parseXML, executed, append(project, part{"profiles/profile", table(executed, project...)})...)),
		manifest("*.gradle *.gradle.kts", gradle().read),
		manifest("*.versions.toml", tree(parseTOML, sourcing,
			part{"libraries/* plugins/*", catalogEntry}, part{"versions/* bundles metadata", harmless})),
		manifest("gradle.properties", tree(parsePairs, executed,
			part{"*ersion *VERSION VERSION_* version*", versionOnly}, part{"POM_* group GROUP description", harmless})),
		lockfile("*gradle.lockfile gradle/dependency-locks/*.lockfile", eachLine(gradleLocked)),
		manifest("{gradle,maven}-wrapper.properties", tree(parsePairs, executed, part{"*Url", wrapperAddress})),
		buildFile("a build tool's wrapper", "{gradlew,mvnw}{,.bat,.cmd} {gradle,maven}-wrapper.jar"),
		{names: ".mvn/** build.sbt project/*.sbt", rules: both, what: managerConfig},
		{names: "/settings.xml {.m2,maven,ci,.ci}/settings.xml", rules: onlyDependencies, what: managerConfig},
		{names: "verification-metadata.xml ivy{,settings}.xml", rules: onlyDependencies, what: managerConfig},
		buildFile("a build file", "buildsrc/** build-logic/** /build.xml"),
		buildFile(checkConfig, `{checkstyle,spotbugs,findbugs,pmd,detekt,testng,lint-baseline}*.{xml,yml,yaml} config/{checkstyle,detekt,pmd}/**
			junit-platform.properties lint.xml lombok.config meta-inf/services/org.junit.*`),
	}
}

// mavenDependency reads every element that is not known to be harmless, so a repeated element cannot hide behind the first.
func mavenDependency(r *reading, _ string, n *node) {
	source := n.without("groupId artifactId version scope optional exclusions")
	r.depend(dependency{name: mavenName(n), source: source.String(), line: n.line})
}

func mavenName(n *node) string {
	var names []string
	for _, key := range []string{"groupId", "artifactId"} {
		for _, child := range n.children {
			if child.key == key && child.text != "org.apache.maven.plugins" { // the group that a plugin may leave out
				names = append(names, child.text)
			}
		}
	}
	return strings.Join(names, ":")
}

func mavenPlugin(r *reading, name string, n *node) {
	r.depend(dependency{name: mavenName(n), line: n.line})
	name = bounded(name + "[" + mavenName(n) + "]")
	r.set(setting{rule: Build, name: name, line: n.line})
	table(executed, part{"groupId artifactId version", harmless}, part{"dependencies/dependency", mavenDependency})(r, name, n)
}

var mavenValue = lazy.Regexp(`^(?:[\w.:+-]|\$\{[\w.-]+\})*$`)

func mavenVersion(r *reading, name string, n *node) {
	if !mavenValue().MatchString(n.String()) {
		executed(r, name, n)
	}
}

var dottedVersion = lazy.Regexp(`([/-])\d+(?:\.\d+)+`)

// wrapperAddress is where the build tool itself comes from. Another version of it is another build, but the same source.
func wrapperAddress(r *reading, name string, n *node) {
	address := strings.ReplaceAll(n.text, `\:`, ":")
	host := schemeAndHost().FindString(address)
	r.depend(dependency{name: name, source: host + dottedVersion().ReplaceAllString(address[len(host):], "$1*"), line: n.line})
	executed(r, name, n)
}

// catalogEntry counts the alias as the name, since that is what a build file asks for.
func catalogEntry(r *reading, _ string, n *node) {
	module := n.get("module").text + n.get("id").text
	if group := n.get("group").text + ":" + n.get("name").text; group != ":" {
		module += group
	}
	if parts := strings.Split(n.text, ":"); n.text != "" {
		if len(parts) > 2 || len(parts) == 2 && plainVersion().MatchString(parts[1]) {
			parts = parts[:len(parts)-1]
		}
		module = strings.Join(parts, ":")
	}
	r.depend(dependency{name: n.key, source: module, line: n.line})
}

func gradleLocked(r *reading, text string, line int) bool {
	if parts := strings.Split(text, ":"); len(parts) == 3 {
		r.depend(dependency{name: parts[0] + ":" + parts[1], line: line})
		return true
	}
	return strings.HasPrefix(text, "empty=")
}

func gradle() language {
	const (
		configuration = `^(?:\w*(?:[iI]mplementation|[aA]pi|[cC]ompile|[rR]untime|[pP]rocessor)(?:Only)?|classpath|kapt\w*|ksp\w*|\w+Plugins)`
		call          = configuration + `[ (]\s*(?:(?:platform|enforcedPlatform|testFixtures)\()?`
		version       = `(?:[\w.+,\[\]()-]|\$\w+|\$\{[\w.]+\})*`
		end           = `\)*;?(?:\s*//` + commentText + `)?$`
		address       = `(?:url\s*=?\s*|setUrl)?(?:uri)?\(?` + literal + `\)?`
	)
	return language{
		comment: lazy.Regexp(`^//` + commentText + `$`), opens: lazy.Regexp(`\{[^}]*$`), closes: lazy.Regexp(`^[^{]*\}`),
		names:   lazy.Regexp(`(['"])([\w.-]+:[\w.-]+):(?:\d[\w.+-]*|\$\w+|\$\{[\w.]+\})['"]`),
		sources: lazy.Regexp(`\b(?:maven|ivy|flatDir)\s*[{(]|\b(?:mavenLocal|jcenter|includeBuild|substitute|useTarget|sourceControl)\b`),
		forms: []form{
			{lazy.Regexp(call + `['"]([\w.-]+):([\w.-]+)(?::` + version + `)?([:@][\w@-]+)?['"]` + end), gradleDependency},
			{lazy.Regexp(call + `group\s*[:=]\s*['"]([\w.-]+)['"],\s*name\s*[:=]\s*['"]([\w.-]+)['"]` +
				`(?:,\s*version\s*[:=]\s*(?:['"]` + version + `['"]|\w+))?()` + end), gradleDependency},
			{lazy.Regexp(call + `((?:libs|projects|deps)\.[\w.]+|(?:project|kotlin|files)\(` + literal + `\))()()` + end), gradleDependency},
			{lazy.Regexp(`^(id\s*\(?\s*['"]([\w.-]+)['"]\)?|(kotlin\("[\w.-]+"\)))(?:\s+version\s*\(?['"]` + version + `['"]\)?)?( apply false)?$`),
				gradlePlugin},
			{lazy.Regexp(`^(?:dependencies|repositories|plugins|maven)\s*\{$`), harmlessLine},
			{lazy.Regexp(`^(?:(?:mavenCentral|mavenLocal|google|jcenter|gradlePluginPortal)\(\)|maven\s*\{\s*` + address + `\s*\}|` +
				`maven\(` + address + `\)|(?:url|setUrl)\b\s*=?\s*(?:uri)?\(?` + literal + `\)?)$`), sourcingLine},
			{lazy.Regexp(`^(?:project\.)?version(?:Name|Code)?\s*=?\s*(?:['"]\d[\w.+-]*['"]|\d+)` + end), harmlessLine},
			{lazy.Regexp(`^((?:(?:const )?va[lr] |def )?[\w.]*(?i:version)\s*=\s*)['"]\d[\w.+-]*['"]` + end), versionLine},
		},
	}
}

func gradleDependency(r *reading, s statement) {
	r.depend(dependency{name: strings.TrimSuffix(s.match[1]+":"+s.match[2], ":"), source: s.match[3], line: s.line})
}

func gradlePlugin(r *reading, s statement) {
	name := cmp.Or(s.match[2], s.match[3])
	r.depend(dependency{name: name, line: s.line})
	r.set(setting{rule: Build, name: "the plugin " + name, value: s.match[4], line: s.line})
}
