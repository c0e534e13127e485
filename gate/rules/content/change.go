// Package content finds what in a change could make green CI mean nothing. It knows neither GitHub nor git.
package content

import (
	"context"
	"errors"
)

// Rule is one kind of finding. The names are the keys of merge.content_rules.
type Rule string

// The rules.
const (
	Tests        Rule = "tests"
	Dependencies Rule = "dependencies"
	Build        Rule = "build"
	Opaque       Rule = "opaque"
	Data         Rule = "data"
)

// A Finding is one thing that a person must look at.
type Finding struct {
	Rule   Rule
	Path   string
	Line   int    // at the head; 0 if it concerns the whole file
	Reason string // plain text, which may quote the change
}

// A Change is the head commit's diff against the merge base.
type Change struct {
	Files  []File
	Source Source
}

// File is one changed file.
type File struct {
	Path           string
	OldPath        string // set for a rename
	Added, Removed bool
	Patch          string // unified hunks; empty where the file is binary, unchanged or too large for GitHub to show
	Lines          int    // added and removed together; 0 for a binary file, and for one that only moved
}

// Side is one of a change's two commits.
type Side int

// The sides.
const (
	Before Side = iota
	After
)

// ErrTooLarge is what a Source returns for a file that it will never be able to read whole.
var ErrTooLarge = errors.New("the file is too large to read")

// Source reads what a patch does not show. Each call may cost a request.
type Source interface {
	// Read fails with fs.ErrNotExist if there is no such file, and with ErrTooLarge. Both become findings.
	Read(ctx context.Context, side Side, path string) ([]byte, error)
	// IsLink reports whether the path is a symbolic link at the head.
	IsLink(ctx context.Context, path string) (bool, error)
}

// Options are the repository's settings.
type Options struct {
	Off []Rule
	// TestPaths applies merge.test_paths to what package testfile says of a path. It is required.
	TestPaths func(path string, byDefault bool) bool
}

func (o Options) isTest(path string) bool { return o.TestPaths(path, IsTest(path)) }

func (o Options) mayBeTest(path string) bool { return o.TestPaths(path, MayBeTest(path)) }
