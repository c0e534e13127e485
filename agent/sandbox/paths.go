package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// systemFolders hold programs, libraries and their settings. With Landlock a worker reads nothing else.
func systemFolders() []string {
	return []string{"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr", "/opt", "/etc", "/proc", "/sys", "/var/lib", "/var/cache"}
}

// apartFrom drops each path that would open a closed one, by holding it or by lying within it.
func apartFrom(closed, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(closed, func(shut string) bool { return within(shut, path) || within(path, shut) })
	})
}

func within(path, folder string) bool {
	return strings.HasPrefix(resolved(path)+"/", strings.TrimSuffix(resolved(folder), "/")+"/")
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}
