package project

import (
	"strings"

	"golang.org/x/mod/modfile"
)

func planGo(f folder) {
	var wanted string
	f.parse("go.mod", func(content []byte) error {
		module, err := modfile.Parse("go.mod", content, nil)
		if err == nil {
			wanted = goVersion(module.Go, module.Toolchain)
		}
		return err
	})
	f.need("go", wanted)
	if !f.has("vendor/modules.txt") {
		// Unlike go mod download, this never writes to go.sum.
		f.install("go modules", "go list -deps -test ./... >/dev/null")
	}
	f.test("go test", "go test ./...")
}

func goVersion(language *modfile.Go, toolchain *modfile.Toolchain) string {
	if toolchain != nil && toolchain.Name != "default" {
		return strings.TrimPrefix(toolchain.Name, "go")
	}
	if language != nil {
		return language.Version
	}
	return ""
}
