package actions

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ErrOutsideRunner is for a path that is in none of the runner's folders.
var ErrOutsideRunner = errors.New("later steps could not reach it")

// RunnerFolder is one of the runner's folders. It may hold a stranger's checkout, so no link is followed out of it.
type RunnerFolder struct {
	*os.Root
	UID, GID int // Its owner must be given all that is made in it: the step is root, and later steps are not.
}

// MakeFolder makes the folder at path, which must lie in one of the runner's folders, tops. A relative path starts from the first of them.
// It returns that one, which the caller closes, and the new folder's name in it.
func MakeFolder(path string, tops []string) (top RunnerFolder, name string, err error) {
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		return top, "", errors.New("no shell reads an input, so ~ and $NAME stand for nothing; use an expression such as ${{ runner.temp }}")
	}
	for _, folder := range tops {
		if folder == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		if name, err = filepath.Rel(folder, path); err != nil || !filepath.IsLocal(name) {
			continue
		}
		if top.Root, err = os.OpenRoot(folder); err == nil {
			if err = top.mkdirAll(name); err != nil {
				top.Close()
			}
		}
		return top, name, err
	}
	return top, "", ErrOutsideRunner
}

func (t *RunnerFolder) mkdirAll(name string) error {
	info, err := t.Stat(".")
	if err != nil {
		return err
	}
	owner, made := info.Sys().(*syscall.Stat_t), "."
	t.UID, t.GID = int(owner.Uid), int(owner.Gid)
	for part := range strings.SplitSeq(name, "/") {
		made = filepath.Join(made, part)
		if err = t.Mkdir(made, 0o700); err == nil {
			err = t.Lchown(made, t.UID, t.GID)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
