package rules

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// MaxListedFiles is where GitHub's list of a pull request's files ends.
const MaxListedFiles = 3000

// Files are the files that one change touches.
type Files []github.ChangedFile

// Paths has both names of a renamed file, so that renaming a file does not hide it from a gate.
func (c Files) Paths() []string {
	var paths []string
	for _, file := range c {
		paths = append(paths, file.Path)
		if file.OldPath != "" {
			paths = append(paths, file.OldPath)
		}
	}
	return paths
}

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

// words splits a name at separators, digits and camelCase, and folds the letter case.
func words(name string) []string {
	var all []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters, start := []rune(part), 0
		for i := 1; i <= len(letters); i++ {
			if i == len(letters) || startsWord(letters, i) {
				all, start = append(all, config.FoldCase(string(letters[start:i]))), i
			}
		}
	}
	return all
}

func startsWord(letters []rune, i int) bool {
	previous, current := letters[i-1], letters[i]
	switch {
	case unicode.IsDigit(previous) != unicode.IsDigit(current):
		return true
	case !unicode.IsUpper(current):
		return false
	case !unicode.IsUpper(previous):
		return true
	}
	// After an acronym the last capital starts a word (JWTVerifier), unless only a plural follows (ACLs).
	lowerAt := func(at int) bool { return at < len(letters) && unicode.IsLower(letters[at]) }
	return lowerAt(i+1) && (letters[i+1] != 's' || lowerAt(i+2))
}

// singular need not give a real word, only the same one for both forms.
func singular(word string) string {
	if root, ok := strings.CutSuffix(word, "ies"); ok {
		return root + "y"
	}
	if root, ok := strings.CutSuffix(word, "ie"); ok {
		return root + "y"
	}
	if root, ok := strings.CutSuffix(word, "sses"); ok {
		return root + "ss"
	}
	if strings.HasSuffix(word, "ss") {
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// phrase is a name's words in the singular, each between spaces: one phrase contains
// another when it carries the same words in a row, however they were joined.
func phrase(name string) string {
	all := words(name)
	for i, word := range all {
		all[i] = singular(word)
	}
	return " " + strings.Join(all, " ") + " "
}
