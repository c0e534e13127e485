// Package checkout reads a repository on disk, for the subcommands. The action itself never does.
package checkout

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Dir is the top folder of a checkout.
type Dir string

// At finds the checkout that dir is in. A folder outside any counts as its own.
func At(dir string) Dir {
	absolute, err := filepath.Abs(dir)
	for above := absolute; err == nil; above = filepath.Dir(above) {
		if _, missing := os.Stat(filepath.Join(above, ".git")); missing == nil {
			return Dir(above)
		} else if above == filepath.Dir(above) {
			break
		}
	}
	return Dir(dir)
}

// Read reads a file by its path from the top.
func (d Dir) Read(path string) ([]byte, error) { return os.ReadFile(filepath.Join(string(d), path)) }

// FS is the checkout's files.
func (d Dir) FS() fs.FS { return os.DirFS(filepath.Clean(string(d))) }

// Open gives access to the checkout's files, and to nothing that a link in it points to outside.
func (d Dir) Open() (*os.Root, error) { return os.OpenRoot(filepath.Clean(string(d))) }
