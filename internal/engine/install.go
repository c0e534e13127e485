package engine

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// maxBytes bounds a package, packed and unpacked, since it is written before its hash is known. Only tests change it.
var maxBytes int64 = 2 << 30

const bufferBytes = 1 << 20

var (
	errTooLarge  = errors.New("the agent CLI's package is far larger than the pinned one")
	errWrongHash = errors.New("the agent CLI that was fetched is not the pinned one")
)

// Package is one pinned build of an agent CLI. It has no Integrity where there is no build for this processor.
type Package struct {
	Title         string // for the log
	Name, Version string
	Integrity     string // one SHA-512 as npm writes it, or several with spaces between them
	Build         string // what follows a release's number in Version
	// Programs maps each file to take from the package to its name once installed.
	Programs map[string]string
	// Sums maps each of those files to its SHA-256, in hex. They let a cache keep it unpacked, which saves seconds.
	Sums map[string]string
}

var releaseWithHashes = lazy.Regexp(`^(\d+\.\d+\.\d+(?:-[\w.]+)?)((?:\s+sha512-[A-Za-z0-9+/]{86}==)*)$`)

// At is the package of the release that a user has named, as "VERSION HASH...". With "" it is the pinned one.
// The user gives no Sums, so a named release cannot be cached.
func (p Package) At(named string) (Package, error) {
	if named == "" {
		return p, nil
	}
	match := releaseWithHashes().FindStringSubmatch(named)
	if match == nil {
		return p, fmt.Errorf("write a version and its hash, as in %q", strings.TrimSuffix(p.Version, p.Build)+" "+p.Integrity)
	}
	if p.Version, p.Integrity, p.Sums = match[1]+p.Build, match[2], nil; p.Integrity == "" {
		return p, fmt.Errorf("put a space and the hash after the version; `npm view %s@%s dist.integrity` prints it", p.Name, p.Version)
	}
	return p, nil
}

// Install downloads the package and writes its programs to folder. env holds the settings for the network.
func (p Package) Install(ctx context.Context, folder string, env []string) error {
	return p.download(ctx, env, func(packed io.Reader) error { return p.unpack(packed, folder) })
}

// unpack hashes and unpacks the package as it arrives.
func (p Package) unpack(packed io.Reader, folder string) error {
	return p.admit(folder, func(unchecked string) error {
		hash := sha512.New()
		arriving := bufio.NewReaderSize(io.TeeReader(&bounded{packed, maxBytes}, hash), bufferBytes)
		if err := p.extract(arriving, unchecked); err != nil {
			return fmt.Errorf("unpack the agent CLI: %w", err)
		}
		if _, err := io.Copy(io.Discard, arriving); err != nil {
			return err
		}
		if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); !slices.Contains(strings.Fields(p.Integrity), got) {
			return fmt.Errorf("%w: %s@%s has the hash %s; check the registry, and claude-code-version or codex-version if you set it",
				errWrongHash, p.Name, p.Version, got)
		}
		return nil
	})
}

// Restore installs the programs from cached copies, which open finds by their installed names.
// It hashes the same bytes that it writes, so a copy that changes meanwhile is still caught.
func (p Package) Restore(folder string, open func(name string) (*os.File, error)) error {
	return p.admit(folder, func(unchecked string) error {
		for inPackage, name := range p.Programs {
			kept, err := open(name)
			if err != nil {
				return err
			}
			defer kept.Close()
			hash := sha256.New()
			content := bufio.NewReaderSize(io.TeeReader(&bounded{kept, maxBytes}, hash), bufferBytes)
			if err := write(filepath.Join(unchecked, name), content, 0o600); err != nil {
				return err
			}
			if hex.EncodeToString(hash.Sum(nil)) != p.Sums[inPackage] {
				return fmt.Errorf("%s is not the pinned one", name)
			}
		}
		return nil
	})
}

// admit moves the programs to folder only once fillAndCheck has passed. Until then they cannot be run, and no other uid can see them.
func (p Package) admit(folder string, fillAndCheck func(unchecked string) error) error {
	unchecked, err := os.MkdirTemp(folder, "unchecked-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(unchecked)
	if err := fillAndCheck(unchecked); err != nil {
		return err
	}
	for _, name := range p.Programs {
		checked := filepath.Join(unchecked, name)
		if err := errors.Join(os.Chmod(checked, 0o755), os.Rename(checked, filepath.Join(folder, name))); err != nil {
			return err
		}
	}
	return nil
}

func (p Package) extract(packed io.Reader, folder string) error {
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	archive, room := tar.NewReader(&bounded{unzipped, maxBytes}), maxBytes
	for missing := maps.Clone(p.Programs); len(missing) > 0; {
		entry, err := archive.Next()
		if err != nil {
			return fmt.Errorf("find the program: %w", err)
		}
		if name, wanted := missing[entry.Name]; wanted {
			if room -= entry.Size; room < 0 { // A sparse file is larger than what holds it.
				return errTooLarge
			}
			if err := write(filepath.Join(folder, name), archive, 0o600); err != nil {
				return err
			}
			delete(missing, entry.Name)
		}
	}
	return nil
}

// CopyProgram puts a copy that every uid may run at path, since a worker cannot enter the folder that the source is in.
func CopyProgram(source, path string) error {
	program, err := os.Open(source)
	if err != nil {
		return fmt.Errorf("agent-path must name a program in the workspace or the image: %w", err)
	}
	defer program.Close()
	if err := write(path, program, 0o755); err != nil {
		return fmt.Errorf("copy the program that agent-path names: %w", err)
	}
	return nil
}

func write(path string, content io.Reader, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

// bounded fails at its limit, where io.LimitReader would report a normal end.
type bounded struct {
	from io.Reader
	left int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}
