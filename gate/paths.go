package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// changes are the files of one pull request.
type changes []github.ChangedFile

// paths has both names of a renamed file, so that nothing moves out of a gate's sight.
func (c changes) paths() []string {
	var paths []string
	for _, file := range c {
		paths = append(paths, file.Path)
		if file.OldPath != "" {
			paths = append(paths, file.OldPath)
		}
	}
	return paths
}

// fold makes equal the names that a file system without letter case takes for the same.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// selected lets the last pattern that matches decide, where "!" excludes.
// With no match the built-in answer stands.
func selected(entries []string, read func(string) config.Pattern, file string, builtIn bool) bool {
	for _, entry := range slices.Backward(entries) {
		if pattern := read(entry); pattern.Matches(file) {
			return !pattern.Excludes
		}
	}
	return builtIn
}

// stem is the file's name without its folder and its last extension.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// oneOf reports whether the word is in a list that spaces separate.
func oneOf(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}
