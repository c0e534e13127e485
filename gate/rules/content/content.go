// Package content finds what in a change could make green CI mean nothing. It knows neither GitHub nor git.
package content

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/manifest"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/workflow"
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
	// Workflows are the repository's, as they are without the change.
	Workflows(ctx context.Context, scope Scope) ([]*workflow.File, error)
}

// Options are the repository's settings.
type Options struct {
	Off []Rule
	// TestPaths applies merge.test_paths to what IsTest says of a path. It is required.
	TestPaths func(path string, byDefault bool) bool
}

func (o Options) isTest(path string) bool { return o.TestPaths(path, IsTest(path)) }

func (o Options) mayBeTest(path string) bool { return o.TestPaths(path, mayBeTest(path)) }

// Judge returns what a person must look at, by path and line. An error is the Source's, and is no verdict.
func Judge(ctx context.Context, change Change, options Options) ([]Finding, error) {
	source := newReader(ctx, change.Source)
	files := make([]*file, len(change.Files))
	for i, changed := range change.Files {
		files[i] = newFile(changed, source)
	}
	on := func(rule Rule) bool { return !slices.Contains(options.Off, rule) }
	var findings []Finding
	if on(Tests) {
		findings = append(findings, judgeTests(files, options)...)
		findings = append(findings, judgeEvasions(files, Tests, options.isTest)...)
	}
	if on(Build) {
		findings = append(findings, judgeEvasions(files, Build, options.isTest)...)
	}
	if on(Data) {
		findings = append(findings, judgeData(files, options.isTest)...)
	}
	for _, f := range files {
		if on(Opaque) {
			findings = append(findings, judgeOpaque(f)...)
		}
		if on(Build) {
			findings = append(findings, judgeScript(f, options.isTest)...)
		}
		if on(Dependencies) {
			findings = append(findings, judgeManifest(f, Dependencies)...)
		} else if on(Build) {
			findings = append(findings, judgeManifest(f, Build)...)
		}
	}
	if source.err != nil {
		return nil, source.err
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return !on(f.Rule) })
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	return slices.Compact(findings), nil
}

// judgeManifest applies both rules of package manifest. A file that cannot be read is a finding of the given one.
func judgeManifest(f *file, unreadable Rule) []Finding {
	var findings []Finding
	compare := func(path string, sides ...Side) {
		known, read := manifest.Knows(path)
		if !known {
			return
		}
		var texts [2][]byte
		for _, side := range sides {
			if !f.exists(side) {
				continue
			}
			texts[side] = []byte{}
			if read {
				text, ok := f.read(side)
				if !ok {
					findings = append(findings, f.unreadable(unreadable))
					return
				}
				texts[side] = append(texts[side], text...)
			}
		}
		for _, found := range manifest.Compare(path, texts[Before], texts[After]) {
			findings = append(findings, Finding{Rule(found.Rule), path, found.Line, found.Reason})
		}
	}
	if f.OldPath == "" {
		compare(f.Path, Before, After)
	} else {
		compare(f.OldPath, Before)
		compare(f.Path, After)
	}
	return findings
}

// A pattern is compiled when it is first used, since most runs of the program judge nothing.
// In its source ^ and $ are the ends of a line.
type pattern func() *regexp.Regexp

func anyOf(sources ...string) pattern {
	return lazy.Regexp(`(?m)(?:` + strings.Join(sources, `)|(?:`) + `)`)
}

func (p pattern) matches(text string) bool { return p != nil && p().MatchString(text) }

func (p pattern) all(text string) [][]int {
	if p == nil {
		return nil
	}
	return p().FindAllStringSubmatchIndex(text, -1)
}

// OneOf reports whether the word is in a list that spaces separate.
func OneOf(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// quote gives the start of a piece of the change, on one line.
func quote(text string) string {
	letters := []rune(strings.Join(strings.Fields(text[:min(len(text), reach)]), " "))
	if len(letters) > 70 {
		return string(letters[:70]) + "…"
	}
	return string(letters)
}
