package claude

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Version is the pinned CLI. Its licence keeps it out of the image, so each run fetches it.
const Version = "2.1.358"

type release struct{ name, integrity string }

func pinnedRelease() (release, bool) {
	found, ok := map[string]release{
		"amd64": {
			"@anthropic-ai/claude-code-linux-x64",
			"sha512-hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA==",
		},
		"arm64": {
			"@anthropic-ai/claude-code-linux-arm64",
			"sha512-Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg==",
		},
	}[runtime.GOARCH]
	return found, ok
}

// Install fetches the pinned CLI with npm, which runs with env, and writes the program to path.
// Nothing from the package is run, or even unpacked, before its hash is checked.
func Install(ctx context.Context, path string, env []string) error {
	pinned, ok := pinnedRelease()
	if !ok {
		return fmt.Errorf("there is no pinned agent CLI for %s; set agent-path", runtime.GOARCH)
	}
	scratch, err := os.MkdirTemp("", "autoducks-npm-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	npm := exec.CommandContext(ctx, "npm", "pack", "--ignore-scripts", "--loglevel=error", "--no-update-notifier", pinned.name+"@"+Version)
	npm.Dir, npm.Env = scratch, append([]string{"HOME=" + scratch}, env...)
	if said, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm could not fetch the agent CLI (set npm_config_registry for a mirror, or agent-path): %w: %s", err, said)
	}
	tarballs, _ := filepath.Glob(filepath.Join(scratch, "*.tgz"))
	if len(tarballs) != 1 {
		return errors.New("npm fetched no agent CLI; set agent-path")
	}
	return unpackVerified(tarballs[0], pinned.integrity, path)
}

func unpackVerified(tarball, integrity, path string) error {
	packed, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer packed.Close()
	hash := sha512.New()
	size, err := io.Copy(hash, packed)
	if err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); got != integrity {
		return fmt.Errorf("the agent CLI that npm fetched is not the pinned one: its hash is %s", got)
	}
	unzipped, err := gzip.NewReader(io.NewSectionReader(packed, 0, size))
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		entry, err := archive.Next()
		if err != nil {
			return fmt.Errorf("find the program in the agent CLI's package: %w", err)
		}
		if entry.Name == "package/claude" {
			return writeProgram(path, archive)
		}
	}
}

// Adopt makes the maintainer's own CLI available at path, since a worker cannot enter the workspace.
func Adopt(source, path string) error {
	program, err := os.Open(source)
	if err != nil {
		return fmt.Errorf("agent-path must name a program in the workspace or the image: %w", err)
	}
	defer program.Close()
	if err := writeProgram(path, program); err != nil {
		return fmt.Errorf("copy the program that agent-path names: %w", err)
	}
	return nil
}

func writeProgram(path string, content io.Reader) error {
	program, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(program, content)
	return errors.Join(err, program.Chmod(0o755), program.Close())
}
