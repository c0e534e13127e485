package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	// A separator inside braces belongs to the glob. A space separates only after what can end a pattern.
	braceOrSeparator = lazy.Regexp(`\{[^{}]*\}\pZ*|[,;|\t\r\n]|(?:[*/]|\.\w+)\pZ+`)
	spacedComma      = lazy.Regexp(`\pZ*,\pZ*`)
	invisible        = lazy.Regexp(`\p{Cf}`)
	// Web frameworks and templates name folders [org], [[...slug]] and {{name}}.
	placeholder   = lazy.Regexp(`\[+[^\[\]{},/]*\]+|\{+[^\[\]{},/]*\}+`)
	bracket       = lazy.Regexp(`[\[\]{}]`)
	bareExtension = lazy.Regexp(`(^|/)(\.[^/]+)$`)
	gluedStars    = lazy.Regexp(`(^|/)\*\*([^/*])`)
)

// Pattern is an entry in a list of paths, as every glob that its author may have meant.
type Pattern struct {
	Excludes bool
	globs    []string
}

// ReadPattern takes the entry as it stands, and also as people mean it: `.sql` as an extension,
// `[org]` as a folder's name, `a/**, b/**` as two patterns. An exclusion lifts holds, so it is only taken as it stands.
func ReadPattern(entry string) Pattern {
	entry, excludes := strings.CutPrefix(entry, "!")
	pattern := Pattern{excludes, []string{asGlob(entry)}}
	if !excludes {
		pattern.addReadings(append(partsOf(entry), entry))
	}
	return pattern
}

// ReadHoldingPattern is for a list that can only add holds, where every space may as well separate two patterns.
func ReadHoldingPattern(entry string) Pattern {
	pattern := ReadPattern(entry)
	if !pattern.Excludes {
		for _, part := range partsOf(entry) {
			pattern.addReadings(strings.Fields(part))
		}
	}
	return pattern
}

// Matches ignores letter case, and unless the pattern excludes, how an accent is encoded.
func (p Pattern) Matches(file string) bool {
	spellings := []string{FoldCase(file)}
	if composed := norm.NFC.String(file); composed != file && !p.Excludes {
		spellings = append(spellings, FoldCase(composed))
	}
	return slices.ContainsFunc(p.globs, func(glob string) bool {
		return slices.ContainsFunc(spellings, func(name string) bool {
			return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
		})
	})
}

func (p *Pattern) addReadings(parts []string) {
	for _, part := range parts {
		part = norm.NFC.String(invisible().ReplaceAllString(part, ""))
		part = strings.TrimSuffix(strings.TrimPrefix(strings.Trim(part, "\"'`"), "^"), "$")
		if part == "" {
			continue
		}
		part = placeholder().ReplaceAllStringFunc(part, func(name string) string {
			return "{" + name + "," + bracket().ReplaceAllString(name, `\$0`) + "}"
		})
		part = gluedStars().ReplaceAllString(bareExtension().ReplaceAllString(part, "$1*$2"), "$1**/*$2")
		if glob := asGlob(part); doublestar.ValidatePattern(glob) && !slices.Contains(p.globs, glob) {
			p.globs = append(p.globs, glob)
		}
	}
}

// partsOf splits an entry that holds several patterns.
func partsOf(entry string) []string {
	lines := braceOrSeparator().ReplaceAllStringFunc(entry, func(found string) string {
		if len(found) == 1 {
			return "\n"
		}
		end := strings.TrimSpace(found)
		if end != found {
			end += "\n"
		}
		return spacedComma().ReplaceAllString(end, ",")
	})
	var parts []string
	for line := range strings.Lines(lines) {
		if part := strings.TrimSpace(line); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// asGlob reads a pattern much as .gitignore does: a bare name counts at any depth.
func asGlob(pattern string) string {
	pattern = strings.TrimSuffix(FoldCase(pattern), "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	return strings.TrimPrefix(path.Clean(pattern), "/")
}

// FoldCase makes equal the names that a file system without letter case takes for the same.
func FoldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }
