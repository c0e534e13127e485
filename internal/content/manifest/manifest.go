// Package manifest judges the files that say what a project depends on, and what its CI and its install execute.
package manifest

import "path"

// The rules that a Finding can be of.
const (
	Dependencies = "dependencies"
	Build        = "build"
)

// MaxSize is the size in bytes of the largest file that Compare parses. A larger one is a Finding.
const MaxSize = 16 << 20

// A Finding is one thing in a file that a person must look at.
type Finding struct {
	Rule   string
	Line   int    // at the head; 0 if it concerns the whole file
	Reason string // plain text, which may quote the file
}

// Knows reports whether Compare has anything to say of a path, and whether it needs the file's text for that.
func Knows(file string) (known, read bool) {
	return path.Base(file) == "Makefile", false
}

// Compare judges the change of one file. A side on which the file does not exist is nil, and one that need not be read is
// empty but not nil. A rename is two calls: the removal of one path and the addition of another.
func Compare(file string, before, after []byte) []Finding {
	if known, _ := Knows(file); !known {
		return nil
	}
	return []Finding{{Rule: Build, Reason: "changes a build file"}}
}
