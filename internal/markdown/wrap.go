package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/org/autoducks-action/internal/lazy"
)

const maxBodyRunes = 72

var (
	lineLead = lazy.Regexp(`^[ \t]*(?:(?:[-+*]|\d+[.)])[ \t]+)?`)
	// significant matches what means more at the start of a line than within it: a trailer's key, a command, a comment, a rule or a list.
	significant = lazy.Regexp("^(?:[\\w-]+(?: CHANGES?)?[ \t]*:(?:[^/]|$)|[/#>|:]|[-+*](?: |$)|---|~~~|```|\\d+[.)] )")
)

// CommitBody is Plain, wrapped at 72 columns. Code, tables and addresses stay whole, however long they are.
// Add a commit's trailers afterwards.
func CommitBody(text string) string {
	var out []string
	lines := strings.Split(Plain(text), "\n")
	for i := 0; i < len(lines); {
		_, n := codeBlock(lines[i:], i == 0 || isBlank(lines[i-1]))
		if n > 0 || utf8.RuneCountInString(lines[i]) <= maxBodyRunes || strings.HasPrefix(lines[i], "|") {
			out, i = append(out, lines[i:i+max(n, 1)]...), i+max(n, 1)
			continue
		}
		// The rest of the paragraph is filled too, so that text which was wrapped wider gets no stubs.
		lead := lineLead().FindString(lines[i])
		prose := []string{lines[i][len(lead):]}
		for i++; i < len(lines) && continuesProse(lines[i], len(lead)); i++ {
			prose = append(prose, lines[i][len(lead):])
		}
		out = append(out, fill(lead, unbreakable(strings.Join(prose, " ")))...)
	}
	return Plain(strings.Join(out, "\n"))
}

func continuesProse(line string, indent int) bool {
	return runAt(line, ' ') == indent && !isBlank(line) && line[indent] != '\t' && !significant().MatchString(line[indent:])
}

// unbreakable splits prose at each space where a line may end: outside code, and before nothing significant.
func unbreakable(prose string) (pieces []string) {
	runs, start := indexBackticks(prose), 0
	for at := 0; at < len(prose)-1; at++ {
		if end := runs.spanEnd(prose, at); end > 0 {
			at = end - 1
		} else if prose[at] == ' ' && !isBlank(prose[at+1:at+2]) && !significant().MatchString(prose[at+1:]) {
			pieces, start = append(pieces, prose[start:at]), at+1
		}
	}
	return append(pieces, prose[start:])
}

// fill indents every line but the first as far as lead reaches.
func fill(lead string, pieces []string) (lines []string) {
	line := lead + pieces[0]
	for _, piece := range pieces[1:] {
		if utf8.RuneCountInString(line+" "+piece) <= maxBodyRunes {
			line += " " + piece
			continue
		}
		lines, line = append(lines, strings.TrimRight(line, " \t")), strings.Repeat(" ", min(len(lead), maxBodyRunes/2))+piece
	}
	return append(lines, line)
}
