package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A reading is what matters in a file at one commit.
type reading struct {
	dependencies []dependency
	settings     []setting
}

// A reader adds a file's text to a reading.
type reader func(r *reading, text []byte) error

// A dependency may change its version or go, but not come, move to another source, or get another hash.
type dependency struct {
	name    string
	source  string // without the version; empty for the default registry
	version string // what the hash is of
	hash    string
	line    int
}

// A setting may not come, go or change. Settings of one name are compared in order, since the last often wins.
type setting struct {
	rule, name, value string // a statement of a program has no name
	line              int
	mayCome, mayGo    bool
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
		if len(changed) == 0 || len(sides[k][0]) == 0 && changed[0].mayCome || len(now) == 0 && changed[0].mayGo {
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
