package manifest

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

const scriptExtensions = "{js,cjs,mjs,ts,cts,mts,json,jsonc,json5,yml,yaml}"

func nodeFiles() []kind {
	workspace := []part{
		{"packages/*", member},
		{"catalog/* catalogs/*/*", npmDependency},
		{"overrides patchedDependencies packageExtensions configDependencies *egistr* minimumReleaseAge* trustPolicy*", sourcing},
		{"peerDependencyRules allowedDeprecatedVersions", harmless},
	}
	packageJSON := []part{
		{"dependencies/* devDependencies/* optionalDependencies/* peerDependencies/*", npmDependency},
		{"workspaces/catalog/* workspaces/catalogs/*/* catalog/* catalogs/*/*", npmDependency},
		{"workspaces/packages/*", member},
		{"workspaces/nohoist", harmless},
		{"workspaces/*", member},
		{"packageManager", packageManager},
		{"pnpm", table(executed, workspace...)},
		{"overrides resolutions patchedDependencies bundleDependencies bundledDependencies publishConfig/*egistry", sourcing},
		{"imports/*", packageImport},
		{`$schema name version description keywords homepage bugs license licenses author authors contributors maintainers funding
			repository private type main module browser exports types typings typesVersions files bin man directories sideEffects engines
			os cpu publishConfig peerDependenciesMeta unpkg jsdelivr jsnext:main umd:main react-native style sass svelte source browserslist
			displayName publisher icon categories contributes activationEvents galleryBanner productName readme gitHead //`, harmless},
	}
	return []kind{
		manifest("package.json", tree(parseJSON, executed, packageJSON...)),
		manifest("package.yaml", tree(parseYAML, executed, packageJSON...)),
		manifest("pnpm-workspace.yaml", tree(parseYAML, executed, workspace...)),
		manifest("deno.json deno.jsonc jsr.json import_map.json", tree(parseJSONWithComments, executed,
			part{"imports/* scopes/*/*", npmDependency},
			part{"workspace/*", member},
			part{"importMap links patch lock vendor", sourcing},
			part{"$schema name version description license exports publish", harmless},
		)),
		manifest("bower.json", tree(parseJSON, harmless, part{"*ependencies/*", npmDependency}, part{"resolutions", sourcing})),
		manifest(".npmrc", tree(parsePairs, executed,
			part{"*registry* *proxy ca* strict-ssl *config //* _auth* always-auth package-lock tag before", sourcing},
			part{"save-exact save-prefix fund loglevel progress message tag-version-prefix engine-strict update-notifier ;*", harmless},
		)),
		manifest(".yarnrc.yml", tree(parseYAML, executed,
			part{"npm* *Proxy packageExtensions checksumBehavior enableStrictSsl unsafeHttpWhitelist networkSettings", sourcing},
			part{"catalog/* catalogs/*/*", npmDependency},
			part{"enableTelemetry defaultSemverRangePrefix logFilters", harmless},
		)),
		manifest("bunfig.toml", tree(parseTOML, executed, part{"install", sourcing})),
		lockfile("package-lock.json npm-shrinkwrap.json", tree(parseJSON, harmless,
			part{"packages/*", npmLocked}, part{"dependencies/*", npmLockedV1})),
		lockfile("yarn.lock", readYarnLock),
		lockfile("pnpm-lock.yaml", tree(parseYAML, harmless,
			part{"packages/*", pnpmLocked},
			part{"importers/*/*ependencies/* snapshots/*/*ependencies/* *ependencies/*", pnpmLink},
		)),
		lockfile("bun.lock", tree(parseJSONWithComments, harmless, part{"packages/*", bunLocked}, part{"trustedDependencies", executed})),
		lockfile("deno.lock", tree(parseJSON, harmless,
			part{"npm/* jsr/* packages/npm/* packages/jsr/* remote/*", denoLocked}, part{"redirects", sourcing})),
		{names: ".yarnrc .bowerrc .pnpmfile.{cjs,mjs} pnpmfile.js .pnp.{cjs,js} .pnp.loader.mjs package.json5", rules: both, what: managerConfig},
		{names: ".yarn/{releases,plugins}/**", rules: both, what: "the package manager's code"},
		{names: "bun.lockb", rules: onlyDependencies, what: "a list of dependencies that cannot be compared"},
		buildFile("a build file", `{gulpfile,gruntfile,jakefile}{,.*} binding.gyp turbo.{json,jsonc} nx.json lerna.json rush.json angular.json
			package-scripts.`+scriptExtensions+` .babelrc{,.*} .swcrc
			{webpack,rollup,rolldown,vite,esbuild,tsup,tsdown,rspack,babel,next,nuxt,svelte,astro,metro,postcss}{,.*}.config{,.*}.`+
			scriptExtensions),
		buildFile(checkConfig, `.{eslint,prettier,stylelint,mocha,nyc,c8,tap,jshint,oxlint,xo-config,markdownlint}{rc,rc.*,ignore}
			{jest,vitest,playwright,cypress,karma,ava,wdio,protractor,stryker,web-test-runner}{,.*,-*}.{conf,config}{,.*}.`+scriptExtensions+`
			{eslint,prettier,stylelint,nyc,xo,oxlint,knip}.config.* {jest,vitest}{.,-}{setup,workspace,projects,preset,e2e}.* setuptests.*
			{ts,js}config{,.*,-*}.json tslint.json biome.{json,jsonc} jasmine.{json,mjs} cypress.json mocha.opts .flowconfig`),
	}
}

var (
	npmAlias       = lazy.Regexp(`^((?:npm|jsr):@?[^@]+)@(.*)$`)
	nameAndVersion = lazy.Regexp(`^(@?[^@]*)@?(.*)$`)
)

func npmDependency(r *reading, _ string, n *node) {
	r.depend(dependency{name: n.key, source: npmSource(n.String()), line: n.line})
}

// npmSource is a specifier without its range of versions.
func npmSource(spec string) string {
	if m := npmAlias().FindStringSubmatch(spec); m != nil && unlessRange(m[2]) == "" {
		return m[1]
	}
	if rest, ok := strings.CutPrefix(spec, "workspace:"); ok && unlessRange(rest) == "" {
		return "the workspace"
	}
	return unlessRange(spec)
}

func splitVersion(id string) (name, version string) {
	if m := nameAndVersion().FindStringSubmatch(id); m != nil {
		return m[1], m[2]
	}
	return id, ""
}

func packageManager(r *reading, _ string, n *node) {
	name, version := splitVersion(n.String())
	r.depend(dependency{name: name, source: unlessRange(version), line: n.line})
}

// packageImport treats an import that leads out of the package as an alias.
func packageImport(r *reading, name string, n *node) {
	if n.text != "" && !strings.HasPrefix(n.text, "./") {
		sourcing(r, name, n)
	}
	for _, child := range n.children {
		packageImport(r, within(name, child), child)
	}
}
