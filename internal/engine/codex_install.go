package engine

import (
	"runtime"

	"github.com/org/autoducks-action/internal/command"
)

// CodexVersion is the pinned CLI. With a new one, check agent/proxy's list of what it sends.
const CodexVersion = "0.177.3"

// Package is the build for this processor.
func (Codex) Package() Package {
	pinned, folder := Package{Title: "Codex", Name: "@openai/codex", Version: CodexVersion}, "package/vendor/"
	switch runtime.GOARCH {
	case "amd64":
		pinned.Version, folder = CodexVersion+"-linux-x64", folder+"x86_64-unknown-linux-musl/"
		pinned.Integrity = "sha512-l6avzBA53njl5CfebGNa2PN/sYb7QrNMgb598P9SRgpGmemNGVrt3IeW8Ov4ZCsZdMzkoZvl897mBzR+RjzRmg=="
		pinned.Sums = map[string]string{
			folder + "bin/codex":                "09896056e5ecc23fa753f5bc300cdde6bf0226f5d09aa2fe9f3e7271bfc72d5e",
			folder + "bin/codex-code-mode-host": "3ce2ec422fe8b673d2ca02e5248c317429c8366bd85fa7f279c89a6d4612412a",
			folder + "codex-path/rg":            "a60f4ad2206cb0234c077d9789231fd8a0f9895ff2e2dbbb3d2c944dc14b2613",
		}
	case "arm64":
		pinned.Version, folder = CodexVersion+"-linux-arm64", folder+"aarch64-unknown-linux-musl/"
		pinned.Integrity = "sha512-UKpOueFYuSQzb9g004tLHgrGbTTBSQ9NVU5AOLxI+urQkaXayKKrEUj5SJtnmdmm8ADSboSICNIT3EUplwoXPA=="
		pinned.Sums = map[string]string{
			folder + "bin/codex":                "84ca8a7c07da3efff57c517d4e7936b73c6297d6be744c2281acebcd48de82f8",
			folder + "bin/codex-code-mode-host": "0142e06abfe1f2d4003d8821794dadba9b02011253ba891b9e9760580e3760b5",
			folder + "codex-path/rg":            "f27e3e91d65cb9c31bbc607444a9d315ad5657ac4f2794991832d5d1f9e8b2f7",
		}
	}
	pinned.Programs = map[string]string{
		folder + "bin/codex":                command.Codex,
		folder + "bin/codex-code-mode-host": "codex-code-mode-host", // runs the scripts in which newer models call their tools
		folder + "codex-path/rg":            "rg",
	}
	return pinned
}
