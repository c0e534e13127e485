package markdown

import (
	"slices"
	"strings"
)

// A fence is the opening line of a code block. The zero value is no fence.
type fence struct{ indent, marks, lang string }

func opensFence(line string) fence {
	rest := strings.TrimLeft(line, " \t")
	n := max(runAt(rest, '`'), runAt(rest, '~'))
	if n < 3 || rest[0] == '`' && strings.Contains(rest[n:], "`") {
		return fence{}
	}
	lang, _, _ := strings.Cut(strings.TrimSpace(rest[n:]), " ")
	return fence{line[:len(line)-len(rest)], rest[:n], lang}
}

func (f fence) closedBy(line string) bool {
	rest := strings.TrimLeft(line, " \t")
	n := runAt(rest, f.marks[0])
	return n >= len(f.marks) && len(line)-len(rest) < len(f.indent)+4 && isBlank(rest[n:])
}

// backticks lists where a line's runs of backticks start, by their length.
type backticks map[int][]int

func indexBackticks(line string) backticks {
	runs := backticks{}
	for at := 0; at < len(line); at++ {
		if n := runAt(line[at:], '`'); n > 0 {
			runs[n] = append(runs[n], at)
			at += n
		}
	}
	return runs
}

// spanEnd returns the end of the code span that opens at line[at], or 0 if none opens or nothing closes it.
func (b backticks) spanEnd(line string, at int) int {
	n := runAt(line[at:], '`')
	if i, _ := slices.BinarySearch(b[n], at+n); i < len(b[n]) {
		return b[n][i] + n
	}
	return 0
}

// runAt counts how often c repeats at the start of text.
func runAt(text string, c byte) int {
	n := 0
	for n < len(text) && text[n] == c {
		n++
	}
	return n
}

func longestRun(text string, c byte) int {
	longest := 0
	for at := 0; at < len(text); at++ {
		n := runAt(text[at:], c)
		longest, at = max(longest, n), at+n
	}
	return longest
}

// escapePipes keeps text in its table cell. A pipe after any backslash is safe already.
func escapePipes(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, `\|`, "|"), "|", `\|`)
}

// UnixLines ends each line with \n alone.
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func isBlank(line string) bool { return strings.Trim(line, " \t\r\n") == "" }

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
