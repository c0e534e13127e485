package manifest

import (
	"regexp"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// A language describes a manifest that is a program, which only running it could parse. So the lines that are made of
// literals alone are recognised, and every other line is a statement of the build, which may not change.
type language struct {
	comment       func() *regexp.Regexp // a whole line, with nothing that could end a string or a comment around it
	opens, closes func() *regexp.Regexp // a block
	forms         []form
	names         func() *regexp.Regexp // a dependency in a line that no form fits: group 2 is its name, and its version follows
	sources       func() *regexp.Regexp // a line that no form fits, and that speaks of a source
}

// A form is one kind of line. If it opens a block, the line that closes the block belongs to it.
type form struct {
	pattern func() *regexp.Regexp
	is      func(r *reading, s statement)
}

type statement struct {
	match  []string
	line   int
	source string // the line of the enclosing block that names a source
}

func (l language) read(r *reading, text []byte) error {
	lines, err := splitLines(text)
	type block struct {
		recognised bool
		source     string
	}
	open := []block{{}}
	for i, raw := range lines {
		line, top := strings.TrimSpace(raw), open[len(open)-1]
		if line == "" || l.comment().MatchString(line) {
			continue
		}
		if len(open) > 1 && l.closes().MatchString(line) {
			open = open[:len(open)-1]
			if top.recognised && (line == "}" || line == "end") {
				continue
			}
		}
		count := len(r.settings)
		recognised := l.recognise(r, line, statement{line: i + 1, source: top.source})
		if !recognised {
			l.code(r, line, i+1)
		}
		if l.opens().MatchString(line) {
			inner := block{recognised, open[len(open)-1].source}
			if len(r.settings) > count && r.settings[count].rule == Dependencies {
				inner.source = bounded(r.settings[count].value)
			}
			open = append(open, inner)
		}
	}
	return err
}

// code is a line that runs something. It may also bring a dependency, which must hold where the build rule is off.
func (l language) code(r *reading, text string, line int) {
	for _, m := range l.names().FindAllStringSubmatch(text, -1) {
		r.depend(dependency{name: m[2], line: line})
	}
	text = l.names().ReplaceAllString(text, "$1$2")
	if l.sources().MatchString(text) {
		r.set(setting{rule: Dependencies, value: text, line: line})
	}
	r.set(setting{rule: Build, value: text, line: line})
}

func (l language) recognise(r *reading, line string, s statement) bool {
	for _, f := range l.forms {
		if s.match = f.pattern().FindStringSubmatch(line); s.match != nil {
			f.is(r, s)
			return true
		}
	}
	return false
}

func harmlessLine(*reading, statement) {}

func sourcingLine(r *reading, s statement) {
	r.set(setting{rule: Dependencies, value: strings.ReplaceAll(s.match[0], `"`, "'"), line: s.line})
}

// versionLine is a statement whose version may change. The first group is what stands before the version.
func versionLine(r *reading, s statement) {
	r.set(setting{rule: Build, value: s.match[1] + "…", line: s.line})
}

const (
	// literal is a string in which nothing is run.
	literal = `(?:'[^'\\\n]*'|"[^"\\$#\n]*")`
	// commentText is the text of a comment. It may have apostrophes within words.
	commentText = `(?:[^'"{}$\\*]|\w'\w|\*+[^/'"{}$\\*])*`
)

var hashComment = lazy.Regexp(`^#` + commentText + `$`)
