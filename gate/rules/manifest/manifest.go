// Package manifest judges the files that say what a project depends on, and what its CI and its install execute.
//
// A file is read at each commit into its dependencies and its settings, and the two readings are compared.
// files.go says which reader a path gets; an ecosystem is one file of readers.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"unicode/utf8"
)

// The rules that a Finding can be of.
const (
	Dependencies = "dependencies"
	Build        = "build"
)

// A file past one of these limits is not parsed, and is a Finding.
const (
	maxManifestSize = 2 << 20
	maxLockfileSize = 16 << 20
	maxValues       = 750_000 // each costs a node, however few bytes it has
)

// maxFindings is how many findings of one rule a file gets before the rest are counted.
const maxFindings = 10

// A Finding is one thing in a file that a person must look at.
type Finding struct {
	Rule   string
	Line   int    // at the head; 0 if it concerns the whole file
	Reason string // plain text, which may quote the file
}

// Knows reports whether Compare has anything to say of a path, and whether it needs the file's text for that.
func Knows(file string) (known, read bool) {
	k, known := kindOf(file)
	return known, k.read != nil
}

// Compare judges the change of one file. A side on which the file does not exist is nil, and one that need not be read is
// empty but not nil. A rename is two calls: the removal of one path and the addition of another.
func Compare(file string, before, after []byte) []Finding {
	k, known := kindOf(file)
	switch {
	case !known:
		return nil
	case k.read == nil:
		return under(k.rules, verb(before != nil, after != nil)+" "+k.what)
	case k.locks && after == nil:
		return under(k.rules, "removes a lockfile, which says where each dependency comes from")
	}
	old, err := k.readText(before)
	if err != nil {
		return under(k.rules, "cannot be parsed as it was before the change: "+clip(err.Error()))
	}
	now, err := k.readText(after)
	if err != nil {
		return under(k.rules, "cannot be parsed: "+clip(err.Error()))
	}
	findings := slices.Concat(compareDependencies(old.dependencies, now.dependencies), compareSettings(old.settings, now.settings))
	if before == nil && path.Base(file) == "go.mod" && path.Dir(file) != "." {
		findings = append(findings, Finding{Rule: Build, Reason: "starts a module, which takes its folder out of ./..."})
	}
	return firstFew(findings)
}

func (k kind) readText(text []byte) (*reading, error) {
	r, limit := &reading{}, maxManifestSize
	if k.locks {
		limit = maxLockfileSize
	}
	switch {
	case text == nil:
		return r, nil
	case len(text) > limit:
		return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
	case bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(",")) > maxValues:
		return nil, fmt.Errorf("it has more than %d lines and commas", maxValues)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text")
	}
	return r, k.read(r, bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n")))
}

func under(rules []string, reason string) (findings []Finding) {
	for _, rule := range rules {
		findings = append(findings, Finding{Rule: rule, Reason: reason})
	}
	return findings
}

func verb(before, after bool) string {
	switch {
	case !before:
		return "adds"
	case !after:
		return "removes"
	}
	return "changes"
}

func firstFew(findings []Finding) (kept []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	count := map[string]int{}
	for _, f := range findings {
		if count[f.Rule]++; count[f.Rule] <= maxFindings {
			kept = append(kept, f)
		}
	}
	for _, rule := range both {
		if more := count[rule] - maxFindings; more > 0 {
			kept = append(kept, Finding{Rule: rule, Reason: fmt.Sprintf("has %d more such changes", more)})
		}
	}
	return kept
}

// clip shortens text that a reason quotes.
func clip(text string) string {
	if short := fmt.Sprintf("%.120s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
