package project

import (
	"cmp"
	"strings"
)

type cargoManifest struct {
	Package   map[string]any
	Workspace *struct {
		Package map[string]any
		Exclude []string
		Default []string `toml:"default-members"`
	}
}

func planRust(f folder) {
	var manifest cargoManifest
	readable := f.toml("Cargo.toml", &manifest)
	for _, parent := range f.above() {
		var outer cargoManifest
		parent.toml("Cargo.toml", &outer)
		if manifest.Workspace == nil && outer.Workspace != nil && !parent.lists(outer.Workspace.Exclude, f.dir) {
			return
		}
	}
	oldest, test := field(manifest.Package, "rust-version"), "cargo test"
	if workspace := manifest.Workspace; workspace != nil {
		oldest = cmp.Or(oldest, field(workspace.Package, "rust-version"))
		if workspace.Default == nil {
			test += " --workspace"
		}
	}
	if oldest != "" {
		oldest = ">=" + oldest
	}
	f.need("rust", cmp.Or(rustChannel(f), oldest))
	if !readable {
		return
	}
	if f.has("Cargo.lock") {
		f.install("cargo fetch", "cargo fetch --locked")
	} else {
		f.install("cargo fetch", "cargo fetch")
	}
	f.build("cargo test", test+" --no-run")
	f.test("cargo test", test+" --no-fail-fast")
}

func rustChannel(f folder) string {
	for _, at := range f.upwards() {
		names := at.matching("rust-toolchain", "rust-toolchain.toml")
		if names == nil {
			continue
		}
		if text := at.text(names[0]); !strings.Contains(text, "[") {
			return strings.TrimSpace(text)
		}
		var file struct{ Toolchain struct{ Channel string } }
		at.toml(names[0], &file)
		return file.Toolchain.Channel
	}
	return ""
}
