package git

import (
	"context"
	"io/fs"
	"os/exec"
	"strings"
)

// Paths lists the files that git tracks or would add. Where git cannot say, it lists all that are there.
func (d Checkout) Paths(ctx context.Context) (paths []string) {
	// A repository's own config could name a program as its monitor.
	git := exec.CommandContext(ctx, "git", "-C", string(d), "-c", "core.fsmonitor=",
		"ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if listed, err := git.Output(); err == nil {
		return strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 })
	}
	_ = fs.WalkDir(d.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
