package scripts_test

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

// withPackages has the engines' source, and an npm that serves a small package for version 9.9.9. Each program holds its own path.
func withPackages(t *testing.T) clone {
	c := newClone(t)
	c.run(`mkdir -p internal/engine bin packed; cp "$CHECKOUT"/internal/engine/{claude,codex}.go internal/engine; git add internal
		for cpu in x64:x86_64 arm64:aarch64; do
			rm -rf package
			for program in package/claude package/vendor/${cpu#*:}-unknown-linux-musl/{bin/codex,bin/codex-code-mode-host,codex-path/rg}; do
				mkdir -p "${program%/*}"; printf %s "${cpu%:*} ${program##*/}" >"$program"
			done
			tar -czf "packed/${cpu%:*}.tgz" package
		done
		echo '#!/bin/sh
			case $* in *x64*9.9.9 | *9.9.9*x64) cpu=x64 ;; *9.9.9*) cpu=arm64 ;; *x64*) cpu=x64 ;; *) exit 1 ;; esac
			cp "'"$PWD"'/packed/$cpu.tgz" .' >bin/npm; chmod +x bin/npm`)
	return c
}

func TestMovingAPinWritesTheVersionAndEachProcessorsHashes(t *testing.T) {
	c := withPackages(t)
	for engine, programs := range map[string][]string{"claude": {"claude"}, "codex": {"codex", "codex-code-mode-host", "rg"}} {
		c.run(`PATH=$PWD/bin:$PATH pin-agent.sh ` + engine + " 9.9.9")
		source := c.run("tr -s ' ' <internal/engine/" + engine + ".go")
		testkit.Says(t, source, `Version = "9.9.9"`)
		forIntel, forARM, _ := strings.Cut(source, `case "arm64":`)
		for cpu, section := range map[string]string{"x64": forIntel, "arm64": forARM} {
			packed, err := os.ReadFile(filepath.Join(c.dir, "packed", cpu+".tgz"))
			testkit.Must(t, err)
			hash := sha512.Sum512(packed)
			testkit.Says(t, section, `Integrity = "sha512-`+base64.StdEncoding.EncodeToString(hash[:])+`"`)
			for _, program := range programs {
				testkit.Says(t, section, fmt.Sprintf(`/%s": "%x"`, program, sha256.Sum256([]byte(cpu+" "+program))))
			}
		}
	}
}

func TestAPinStaysIfOneProcessorLacksTheRelease(t *testing.T) {
	c := withPackages(t)
	if out, err := c.try(`PATH=$PWD/bin:$PATH pin-agent.sh claude 8.8.8`); err == nil {
		t.Errorf("it passed: %s", out)
	}
	c.prints("git diff --stat", "")
}
