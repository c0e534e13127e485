package engine

import (
	"fmt"
	"os"
	"runtime"
)

// ClaudeVersion is the pinned CLI. Its licence keeps it out of the image, so a run fetches it.
const ClaudeVersion = "2.1.358"

// pinnedClaude is the CLI's package for this processor, whose program is installed under that name.
func pinnedClaude(program string) Package {
	pinned := Package{Title: "Claude Code", Version: ClaudeVersion, Programs: map[string]string{"package/claude": program}}
	switch runtime.GOARCH {
	case "amd64":
		pinned.Name = "@anthropic-ai/claude-code-linux-x64"
		pinned.Integrity = "sha512-hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA=="
		pinned.Sums = map[string]string{"package/claude": "b4867406bbf4053e627d466a46dde08b509962e4f0cd240deefc08ed440617d5"}
	case "arm64":
		pinned.Name = "@anthropic-ai/claude-code-linux-arm64"
		pinned.Integrity = "sha512-Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg=="
		pinned.Sums = map[string]string{"package/claude": "8e28298e689f84b8fbe66f09ecf9acade601a50383a2bf4631bb33dd1c21c401"}
	}
	return pinned
}

// Adopt makes the maintainer's own CLI available at path, since a worker cannot enter the workspace.
func Adopt(source, path string) error {
	program, err := os.Open(source)
	if err != nil {
		return fmt.Errorf("agent-path must name a program in the workspace or the image: %w", err)
	}
	defer program.Close()
	if err := InstallProgram(path, program); err != nil {
		return fmt.Errorf("copy the program that agent-path names: %w", err)
	}
	return nil
}
