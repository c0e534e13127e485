package git

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Checkout is the top folder of a checkout.
type Checkout string

// At finds the checkout that dir is in. A folder outside any counts as its own.
func At(dir string) Checkout {
	absolute, err := filepath.Abs(dir)
	for above := absolute; err == nil; above = filepath.Dir(above) {
		if _, missing := os.Stat(filepath.Join(above, ".git")); missing == nil {
			return Checkout(above)
		} else if above == filepath.Dir(above) {
			break
		}
	}
	return Checkout(dir)
}

// Read reads a file by its path from the top.
func (d Checkout) Read(path string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(d), path))
}

// FS is the checkout's files.
func (d Checkout) FS() fs.FS { return os.DirFS(filepath.Clean(string(d))) }

// Open gives access to the checkout's files, and to nothing that a link in it points to outside.
func (d Checkout) Open() (*os.Root, error) { return os.OpenRoot(filepath.Clean(string(d))) }
