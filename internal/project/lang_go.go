package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

func planGo(f folder) {
	environment, packages := "", " ./..."
	if f.has("go.work") {
		packages = ""
		for _, member := range goWorkspace(f) {
			packages += quoted("./" + path.Join(member, "..."))
		}
	} else {
		for _, parent := range f.above() {
			if inner, _ := parent.relative(f.dir); slices.Contains(goWorkspace(parent), inner) {
				return
			} else if parent.has("go.work") {
				environment = "GOWORK=off "
			}
		}
		if f.dir != "." && len(f.below("*.go")) == 0 {
			return // It only pins the versions of tools.
		}
	}
	f.need("go", "")
	f.parse("go.mod", func(content []byte) error {
		module, err := modfile.Parse("go.mod", content, nil)
		if err == nil {
			wantGo(f, module.Go, module.Toolchain)
		}
		return err
	})
	if !f.has("vendor/modules.txt") {
		f.install("go mod download", environment+"go mod download")
	}
	f.build("go test", environment+"go test -exec=true"+packages) // This starts true in place of each test program.
	f.test("go test", environment+"go test"+packages)
}

// goWorkspace lists the modules that the folder's go.work uses, and asks for its version of Go.
func goWorkspace(f folder) (members []string) {
	f.parse("go.work", func(content []byte) error {
		workspace, err := modfile.ParseWork("go.work", content, nil)
		if err != nil {
			return err
		}
		wantGo(f, workspace.Go, workspace.Toolchain)
		for _, use := range workspace.Use {
			if fs.ValidPath(path.Join(f.dir, use.Path)) {
				members = append(members, path.Clean(use.Path))
			}
		}
		return nil
	})
	return members
}

func wantGo(f folder, language *modfile.Go, toolchain *modfile.Toolchain) {
	if toolchain != nil && toolchain.Name != "default" {
		f.want("go", strings.TrimPrefix(toolchain.Name, "go"))
	}
	if language == nil {
		return
	}
	// Before 1.21 the go line was only advisory, and such projects are usually built with a later Go.
	if wanted, _ := parseRequirement(language.Version); wanted.pin.before(version{1, 21}) {
		f.want("go", ">="+language.Version)
	} else {
		f.want("go", language.Version)
	}
}
