package manifest

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

func phpFiles() []kind {
	return []kind{
		manifest("composer.json", tree(parseJSON, executed,
			part{"require/* require-dev/*", composerDependency},
			part{"repositories replace provide minimum-stability extra/patches* config/secure-http config/disable-tls", sourcing},
			part{"autoload*/files autoload*/exclude-from-classmap", executed},
			part{`$schema name version description type keywords homepage readme time license authors support funding suggest conflict bin
				abandoned archive prefer-stable scripts-descriptions autoload* extra/branch-alias config/sort-packages config/platform`, harmless},
		)),
		lockfile("composer.lock", tree(parseJSON, harmless, part{"packages/* packages-dev/*", composerLocked}, part{"aliases", sourcing})),
		buildFile(checkConfig, `{,.}{phpunit,phpcs,psalm,phpmd}*.{xml,dist} phpstan*.{neon,dist} .php{-cs-fixer,_cs}{,.*} {pest,rector,ecs}.php
			{behat,codeception,grumphp}.{yml,yaml}{,.dist} infection.json* pint.json tests/bootstrap.php`),
	}
}

var (
	composerPlatform = lazy.Regexp(`^(?:php|php-\w+|(?:ext|lib)-[\w-]+|composer-\w+-api)$`)
	composerBranch   = lazy.Regexp(`dev-|#| as `)
	commitID         = lazy.Regexp(`^[0-9a-f]{40}$`)
)

// composerDependency treats a branch, a commit or an alias as a source.
func composerDependency(r *reading, _ string, n *node) {
	d := dependency{name: strings.ToLower(n.key), line: n.line}
	if composerBranch().MatchString(n.String()) {
		d.source = n.String()
	}
	if !composerPlatform().MatchString(d.name) {
		r.depend(d)
	}
}

// composerLocked treats the commit as the hash, since each release is locked to one.
func composerLocked(r *reading, _ string, n *node) {
	d := dependency{name: n.get("name").text, version: n.get("version").text, line: n.line}
	for _, from := range []*node{n.get("dist"), n.get("source")} {
		address, commit := from.get("url").String(), from.get("reference").String()
		if commitID().MatchString(commit) {
			address = strings.ReplaceAll(address, commit, "*")
		}
		d.source = strings.TrimSpace(d.source + " " + withoutVersion(address, d.version) + from.get("mirrors").String())
		d.hash += commit + from.get("shasum").text
	}
	r.depend(d)
	if kind := n.get("type"); strings.HasPrefix(kind.text, "composer-") {
		r.set(setting{rule: Build, name: "the plugin " + d.name, line: kind.line, mayBeRemoved: true})
	}
}
