package actions

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

func createForRunner(path string, folders []string) (*os.File, error) {
	folder, name := filepath.Split(path)
	if name == "" {
		return nil, errors.New("that is a folder")
	}
	if strings.EqualFold(path, "true") || strings.EqualFold(path, "false") {
		return nil, errors.New("it is no switch, so leave it out for no transcript")
	}
	top, folder, err := MakeFolder(folder, folders)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	name = filepath.Join(folder, name)
	if earlier, err := top.Lstat(name); err == nil && !earlier.Mode().IsRegular() {
		return nil, errors.New("a folder or a link is in its place")
	}
	_ = top.Remove(name) // An earlier file would keep its mode and its other names. If it stays, the next call fails.
	file, err := top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Chown(top.UID, top.GID); err != nil {
		return nil, errors.Join(err, file.Close(), top.Remove(name))
	}
	return file, nil
}
