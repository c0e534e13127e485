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
	"strings"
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
		return findingForEach(k.rules, verb(before != nil, after != nil)+" "+k.what)
	case k.locks && after == nil:
		return findingForEach(k.rules, "removes a lockfile, which says where each dependency comes from")
	}
	old, err := k.readText(before)
	if err != nil {
		return findingForEach(k.rules, "cannot be parsed as it was before the change: "+clip(err.Error()))
	}
	now, err := k.readText(after)
	if err != nil {
		return findingForEach(k.rules, "cannot be parsed: "+clip(err.Error()))
	}
	findings := slices.Concat(compareDependencies(old.dependencies, now.dependencies), compareSettings(old.settings, now.settings))
	if before == nil && path.Base(file) == "go.mod" && path.Dir(file) != "." {
		findings = append(findings, Finding{Rule: Build, Reason: "starts a module, which takes its folder out of ./..."})
	}
	return capFindings(findings)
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

func findingForEach(rules []string, reason string) (findings []Finding) {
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

func capFindings(findings []Finding) (kept []Finding) {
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

// A reading is what matters in a file at one commit.
type reading struct {
	dependencies []dependency
	settings     []setting
}

// A reader adds a file's text to a reading.
type reader func(r *reading, text []byte) error

// A dependency may change its version or be removed. It is a finding if one is added, moves to another source, or gets another hash.
type dependency struct {
	name    string
	source  string // without the version; empty for the default registry
	version string // what the hash is of
	hash    string
	line    int
}

// It is a finding if a setting is added, removed or changed. Settings of one name are compared in order, since the last often wins.
type setting struct {
	rule, name, value        string // a statement of a program has no name
	line                     int
	mayBeAdded, mayBeRemoved bool
}

func (r *reading) depend(d dependency) { r.dependencies = append(r.dependencies, d) }

func (r *reading) set(s setting) { r.settings = append(r.settings, s) }

func compareDependencies(before, after []dependency) (findings []Finding) {
	// Each key is a dependency with only the fields that one question is about.
	names, sources, hashes, hashOf := map[string]bool{}, map[dependency]bool{}, map[dependency]bool{}, map[dependency]string{}
	for _, d := range before {
		names[d.name] = true
		sources[dependency{name: d.name, source: d.source}] = true
		hashes[dependency{name: d.name, version: d.version, hash: d.hash}] = true
		if d.hash != "" {
			hashOf[dependency{name: d.name, version: d.version}] = d.hash
		}
	}
	reported := map[string]bool{}
	for _, d := range after {
		var reason string
		oldHash := hashOf[dependency{name: d.name, version: d.version}]
		switch {
		case reported[d.name]:
			continue
		case !names[d.name]:
			reason = "adds the dependency " + clip(d.name)
		case !sources[dependency{name: d.name, source: d.source}]:
			reason = fmt.Sprintf("changes the source of %s to %s", clip(d.name), clip(cmp.Or(d.source, "the default registry")))
		case strings.HasPrefix(oldHash, "sha1-") && strings.HasPrefix(d.hash, "sha512-"): // npm does that by itself
			continue
		case oldHash != "" && !hashes[dependency{name: d.name, version: d.version, hash: d.hash}]:
			reason = fmt.Sprintf("changes the hash of %s %s", clip(d.name), clip(d.version))
		default:
			continue
		}
		reported[d.name] = true
		findings = append(findings, Finding{Rule: Dependencies, Line: d.line, Reason: reason})
	}
	return findings
}

func compareSettings(before, after []setting) (findings []Finding) {
	type key struct{ rule, name string }
	var keys []key
	sides := map[key][2][]setting{}
	for side, settings := range [2][]setting{before, after} {
		for _, s := range settings {
			k := key{s.rule, s.name}
			pair, seen := sides[k]
			if !seen {
				keys = append(keys, k)
			}
			pair[side] = append(pair[side], s)
			sides[k] = pair
		}
	}
	for _, k := range keys {
		old, now := withoutCommonEnds(sides[k][0], sides[k][1])
		changed := slices.Concat(now, old)
		if len(changed) == 0 || len(sides[k][0]) == 0 && changed[0].mayBeAdded || len(now) == 0 && changed[0].mayBeRemoved {
			continue
		}
		f := Finding{Rule: k.rule, Reason: verb(len(old) > 0, len(now) > 0) + " " + clip(cmp.Or(k.name, "the line "+changed[0].value))}
		if len(now) > 0 {
			f.Line = now[0].line
		}
		findings = append(findings, f)
	}
	return findings
}

func withoutCommonEnds(a, b []setting) (_, _ []setting) {
	for len(a) > 0 && len(b) > 0 && a[0].value == b[0].value {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].value == b[len(b)-1].value {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}
