package manifest

func rustFiles() []kind {
	return []kind{
		manifest("cargo.toml", tree(parseTOML, executed,
			part{"*dependencies/* target/*/*dependencies/* workspace/dependencies/*", cargoDependency},
			part{"patch replace", sourcing},
			part{"workspace/members/*", member},
			part{"package/build package/links package/auto* package/workspace features/default", executed},
			part{"package/metadata/docs package/metadata/docs.rs package/metadata/playground", harmless},
			part{"package/metadata", executed},
			part{"package/* workspace/package features/* badges example bench", harmless},
		)),
		manifest(".cargo/config{,.toml}", tree(parseTOML, executed, part{"source registry registries patch paths http net", sourcing})),
		lockfile("cargo.lock", tree(parseTOML, harmless, part{"package/*", cargoLocked})),
		buildFile("a build file", "build.rs rust-toolchain{,.toml} makefile.toml cross.toml xtask/**"),
		buildFile(checkConfig, "{,.}{clippy,rustfmt,tarpaulin,deny}.toml nextest.toml .cargo/{audit,mutants}.toml"),
	}
}

func cargoDependency(r *reading, _ string, n *node) {
	r.depend(dependency{name: n.key, source: sourceBeside(n, "features optional default-features default_features public"), line: n.line})
}

func cargoLocked(r *reading, _ string, n *node) {
	source := n.get("source")
	r.depend(dependency{
		name: n.get("name").text, source: source.String() + n.get("replace").text,
		version: n.get("version").text, hash: n.get("checksum").text, line: source.line,
	})
}
