package project

import (
	"archive/zip"
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/org/autoducks-action/internal/actions"
)

const (
	partSuffix = ".part"
	// abandonedAfter is how long a partial file may go unchanged before it counts as left by a killed run.
	abandonedAfter = time.Hour
	bufferBytes    = 1 << 20
)

// maxFileBytes bounds one file. Only tests change it.
var maxFileBytes int64 = 4 << 30

// errNotOurs refuses a file that git or a person put there. A checkout cannot make a file that is closed to other users.
var errNotOurs = errors.New("the action did not make it, or others can read it; delete it")

// cacheFolder is one repository's cache. It belongs to the runner's user, who saves and deletes it, and is closed to every worker.
type cacheFolder struct {
	root     *os.Root
	uid, gid int
}

// openCacheFolder makes the folder name below path. That must be in one of the runner's folders, or else exist already, as a mount does.
func openCacheFolder(path, name string, runners []string) (*cacheFolder, error) {
	if strings.HasPrefix(path, "~") {
		return nil, errors.New("the runner's home is not mounted; name a folder in the workspace or in runner.temp")
	}
	if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
		runners = append(slices.Clip(runners), path)
	}
	top, name, err := actions.MakeFolder(filepath.Join(path, name), runners)
	if errors.Is(err, actions.ErrOutsideRunner) {
		return nil, errors.New("it is not in the workspace or in runner.temp, and there is no such folder")
	} else if err != nil {
		return nil, err
	}
	defer top.Close()
	f := &cacheFolder{uid: top.UID, gid: top.GID}
	if info, err := top.Lstat(name); err != nil || !info.IsDir() || !f.isPrivate(info) {
		return nil, fmt.Errorf("%s: %w", name, errNotOurs)
	}
	if f.root, err = top.OpenRoot(name); err != nil {
		return nil, err
	}
	return f, nil
}

// isPrivate checks the owner too, since in a world-writable folder any user could make a private folder with our name.
func (f *cacheFolder) isPrivate(info fs.FileInfo) bool {
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return (owner == f.uid || owner == os.Geteuid()) && info.Mode().Perm()&0o077 == 0
}

// read opens a file that write made. The caller must still check its content.
func (f *cacheFolder) read(name string) (*os.File, error) {
	file, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A named pipe would block.
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || !f.isPrivate(info) {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, errNotOurs), file.Close())
	}
	return file, nil
}

// write replaces the file with what fill writes. If that fails, the old file stays and nothing is left of the new.
func (f *cacheFolder) write(name string, fill func(io.Writer) error) error {
	f.removeAbandoned()
	part := rand.Text() + partSuffix
	file, err := f.root.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer f.root.Remove(part) //nolint:errcheck // It is gone if all went well.
	buffered := bufio.NewWriterSize(&limitedWriter{file, maxFileBytes}, bufferBytes)
	if err = file.Chown(f.uid, f.gid); err == nil {
		err = fill(buffered)
	}
	if unwritten := errors.Join(buffered.Flush(), file.Close()); unwritten != nil {
		return unwritten // This is the cause; fill saw only a broken pipe.
	} else if err != nil {
		return err
	}
	return f.root.Rename(part, name)
}

func (f *cacheFolder) removeAbandoned() {
	parts, _ := fs.Glob(f.root.FS(), "*"+partSuffix)
	for _, part := range parts {
		if info, err := f.root.Lstat(part); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = f.root.Remove(part) // Another run may have been quicker.
		}
	}
}

type limitedWriter struct {
	to   io.Writer
	left int64
}

func (b *limitedWriter) Write(p []byte) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		return 0, fmt.Errorf("it is over the limit of %d GB", maxFileBytes>>30)
	}
	return b.to.Write(p)
}

// An entry is a zip file with a label and the content. Zip is used for its checksums.
const (
	labelName     = "label.json"
	contentName   = "content.tar"
	maxLabelBytes = 1 << 20
)

// cacheEntry is an open entry. It stays readable when another run replaces the file.
type cacheEntry struct {
	*os.File
	archive *zip.Reader
}

// writeEntry does not compress, since actions/cache does that itself and a local disk is faster without it.
func (f *cacheFolder) writeEntry(name string, label any, fill func(io.Writer) error) error {
	return f.write(name, func(file io.Writer) error {
		archive := zip.NewWriter(file)
		member, err := archive.CreateHeader(&zip.FileHeader{Name: labelName})
		if err == nil {
			err = json.NewEncoder(member).Encode(label)
		}
		if err == nil {
			member, err = archive.CreateHeader(&zip.FileHeader{Name: contentName})
		}
		if err == nil {
			err = fill(member)
		}
		if err != nil {
			return err
		}
		return archive.Close()
	})
}

// readEntry decodes the entry's label.
func (f *cacheFolder) readEntry(name string, label any) (*cacheEntry, error) {
	file, err := f.read(name)
	if err != nil {
		return nil, err
	}
	entry := &cacheEntry{File: file}
	if err := entry.readLabel(label); err != nil {
		file.Close()
		return nil, err
	}
	return entry, nil
}

func (e *cacheEntry) readLabel(label any) error {
	info, err := e.Stat()
	if err != nil {
		return err
	}
	if e.archive, err = zip.NewReader(e.File, info.Size()); err != nil {
		return err
	}
	member, err := e.archive.Open(labelName)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(member, maxLabelBytes))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, label)
}

// content verifies the checksum in a first pass, so that no part of a damaged entry is unpacked.
func (e *cacheEntry) content() (io.Reader, error) {
	member, err := e.archive.Open(contentName)
	if err == nil {
		_, err = io.Copy(io.Discard, member)
	}
	if err != nil {
		return nil, err
	}
	return e.archive.Open(contentName)
}
