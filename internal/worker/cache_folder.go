package worker

import (
	"bufio"
	"crypto/rand"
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
	// abandoned is how long a file that is being written may stand still before it counts as a killed run's.
	abandoned   = time.Hour
	bufferBytes = 1 << 20
)

// maxBytes bounds one file. Only tests change it.
var maxBytes int64 = 4 << 30

// errNotOurs is for what git or a person has put there. A checkout cannot make a file that is closed to others.
var errNotOurs = errors.New("the action did not make it, or others can read it; delete it")

// CacheFolder is one repository's cache. It belongs to the runner's user, who saves and deletes it, and is closed to every worker.
type CacheFolder struct {
	root     *os.Root
	uid, gid int
}

// OpenCache makes the folder name below path, which is in one of the runner's folders. A path elsewhere must exist: it is then a mount.
func OpenCache(path, name string, runners []string) (*CacheFolder, error) {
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
	f := &CacheFolder{uid: top.UID, gid: top.GID}
	if info, err := top.Lstat(name); err != nil || !info.IsDir() || !f.isPrivate(info) {
		return nil, fmt.Errorf("%s: %w", name, errNotOurs)
	}
	if f.root, err = top.OpenRoot(name); err != nil {
		return nil, err
	}
	return f, nil
}

// isPrivate asks for the owner too: in a folder that all may write, anyone can make a closed one of our name.
func (f *CacheFolder) isPrivate(info fs.FileInfo) bool {
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return (owner == f.uid || owner == os.Geteuid()) && info.Mode().Perm()&0o077 == 0
}

// Close frees the folder's handle.
func (f *CacheFolder) Close() error { return f.root.Close() }

// Read opens a file that Write made. Its content is still to be checked.
func (f *CacheFolder) Read(name string) (*os.File, error) {
	file, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A named pipe would block.
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || !f.isPrivate(info) {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, errNotOurs), file.Close())
	}
	return file, nil
}

// Write replaces the file with what fill writes. If that fails, the old file stays and nothing is left of the new.
func (f *CacheFolder) Write(name string, fill func(io.Writer) error) error {
	f.sweep()
	part := rand.Text() + partSuffix
	file, err := f.root.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer f.root.Remove(part) //nolint:errcheck // It is gone if all went well.
	buffered := bufio.NewWriterSize(&bounded{file, maxBytes}, bufferBytes)
	if err = file.Chown(f.uid, f.gid); err == nil {
		err = fill(buffered)
	}
	if unwritten := errors.Join(buffered.Flush(), file.Close()); unwritten != nil {
		return unwritten // fill only saw its pipe break.
	} else if err != nil {
		return err
	}
	return f.root.Rename(part, name)
}

func (f *CacheFolder) sweep() {
	parts, _ := fs.Glob(f.root.FS(), "*"+partSuffix)
	for _, part := range parts {
		if info, err := f.root.Lstat(part); err == nil && time.Since(info.ModTime()) > abandoned {
			_ = f.root.Remove(part) // Another run may have been quicker.
		}
	}
}

type bounded struct {
	to   io.Writer
	left int64
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		return 0, fmt.Errorf("it is over the limit of %d GB", maxBytes>>30)
	}
	return b.to.Write(p)
}
