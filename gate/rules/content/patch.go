package content

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A hunk is one stretch of a file on each Side. The rules compare what they find on the two sides, so moved code is no finding.
type hunk [2]excerpt

// An excerpt is some lines of a file.
type excerpt struct {
	text   string
	first  int   // the number of its first line
	breaks []int // the offset of each newline
}

func newExcerpt(text string, first int) excerpt {
	e := excerpt{text: text, first: first}
	for at := range len(text) {
		if text[at] == '\n' {
			e.breaks = append(e.breaks, at)
		}
	}
	return e
}

// plain is the excerpt as a compiler reads it, so that no pattern need know of byte order marks, line ends or odd spaces.
// The language may be nil.
func (e excerpt) plain(l *language) excerpt {
	text := strings.ReplaceAll(fromUTF16(e.text), "\r\n", "\n")
	last := '\n'
	return newExcerpt(strings.Map(func(r rune) rune {
		switch {
		case r == '\r' && (l == nil || !l.crIsSpace):
			r = '\n'
		case (r == '\ufeff' || r == '\f') && last == '\n':
			return -1
		case r == '\ufeff' || unicode.IsSpace(r) && r != '\n' && r != '\t':
			r = ' '
		}
		last = r
		return r
	}, text), e.first)
}

// fromUTF16 decodes a text that begins with that encoding's byte order mark.
func fromUTF16(text string) string {
	decoded, _, _ := transform.String(xunicode.BOMOverride(transform.Nop), text) // What is invalid is replaced, and is no error.
	return decoded
}

// line gives the number in the file of the line that has this offset.
func (e excerpt) line(at int) int {
	before, _ := slices.BinarySearch(e.breaks, at)
	return e.first + before
}

var hunkHeader = anyOf(`\A@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@`)

// parsePatch gives nil for a patch that is empty, malformed, or has fewer changed lines than it should.
func parsePatch(patch string, changed int) []hunk {
	type draft struct {
		first [2]int
		text  [2][]byte
	}
	var drafts []draft
	var on []Side // the sides of the last line
	for line := range strings.Lines(patch) {
		if line[0] == '@' {
			header := hunkHeader().FindStringSubmatch(line)
			if header == nil {
				return nil
			}
			before, _ := strconv.Atoi(header[1]) // Nine digits always fit.
			after, _ := strconv.Atoi(header[2])
			drafts, on = append(drafts, draft{first: [2]int{max(before, 1), max(after, 1)}}), nil
			continue
		}
		if drafts == nil {
			return nil
		}
		text := &drafts[len(drafts)-1].text
		switch line[0] {
		case '-':
			on, changed = sides[:1], changed-1
		case '+':
			on, changed = sides[1:], changed-1
		case ' ', '\n':
			on = sides[:]
		case '\\': // No newline at end of file
			for _, side := range on {
				text[side] = text[side][:len(text[side])-1]
			}
			on = nil
		default:
			return nil
		}
		for _, side := range on {
			text[side] = append(append(text[side], strings.TrimSuffix(line[1:], "\n")...), '\n')
		}
	}
	if changed > 0 {
		return nil
	}
	var hunks []hunk
	for _, d := range drafts {
		hunks = append(hunks, hunk{newExcerpt(string(d.text[Before]), d.first[Before]), newExcerpt(string(d.text[After]), d.first[After])})
	}
	return hunks
}

// reach is how far from a match anything looks. It keeps the work linear where a file is one huge line.
const reach = 400

func ahead(text string, at int) string  { return text[at:min(len(text), at+reach)] }
func behind(text string, at int) string { return text[max(0, at-reach):at] }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

const blank = " \t\n"

// statementEnd gives the offset at which the statement that goes on at this one ends, and whether it was seen to end.
func statementEnd(code string, at int) (end int, ended bool) {
	text, depth := ahead(code, at), 0
	for i := range len(text) {
		switch text[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 || depth == 0 && (text[i] == ';' || text[i] == '\n' && !strings.HasPrefix(strings.TrimLeft(text[i:], blank), ".")) {
			return at + i, true
		}
	}
	return at + len(text), depth == 0 && len(text) < reach
}
