package content

import "strings"

// A span is one kind of comment or string.
type span struct {
	open, close string // a close of "\n" is the end of the line
	comment     bool
	lines       bool // may run over several lines
	escapes     bool // a backslash takes the next character
	nests       bool
	// If set, opening must match where open stands. If it has a group, that is added to close, as for a here-document.
	opening pattern
	after   pattern // if set, must match the code before it on its line
}

var (
	slashComment = span{open: "//", close: "\n", comment: true}
	hashComment  = span{open: "#", close: "\n", comment: true}
	blockComment = span{open: "/*", close: "*/", comment: true, lines: true}
	nestComment  = span{open: "/*", close: "*/", comment: true, lines: true, nests: true}
	doubleQuoted = span{open: `"`, close: `"`, escapes: true}
	singleQuoted = span{open: `'`, close: `'`, escapes: true}
	tripleQuoted = span{open: `"""`, close: `"""`, escapes: true, lines: true}
	regexLiteral = span{open: "/", close: "/", escapes: true, after: anyOf(`(?:[(,=:\[!&|?{;~]|\breturn|\bmatch|=>)\s*\z`)}
)

// masked is a text with its comments and strings blanked, at the same offsets.
type masked struct {
	code       string // comments are spaces, and a string's inside is tildes unless it is one short word
	uncomment  string // only comments are blanked
	long       string // the strings that run over several lines
	start, end string // what closes the span that the text begins inside, and the one it ends inside
}

var (
	oneWord = anyOf(`\A\w{1,24}\z`)
	// A quote that is the same at both ends is taken to close a string if nothing asks for a value before it and only punctuation follows.
	wantsValue  = anyOf(`(?:[=(,:\[{+]|\breturn|[\s(=][rbfu]{1,2})\s*\z`)
	endsOperand = anyOf(`\A[ \t]*(?:$|[),;\]}.])`)
)

// mask finds comments and strings. A text from the middle of a file may begin inside one, which can only be guessed.
func mask(text string, spans []span, fromMiddle bool) masked {
	code, uncomment := []byte(text), []byte(text)
	var m masked
	var long strings.Builder
	hide := func(s span, from, inside, outside, to int) {
		if s.comment {
			fill(code[from:to], ' ')
			fill(uncomment[from:to], ' ')
			return
		}
		if strings.Contains(text[inside:outside], "\n") {
			long.WriteString(text[inside:outside] + "\n")
		}
		if outside-inside > 24 || !oneWord.matches(text[inside:outside]) {
			fill(code[inside:outside], '~')
		}
	}
	for at := 0; at < len(text); {
		s, inside := spanAt(text, at, spans)
		if inside == at {
			if stray, ok := closerAt(text[at:], spans); fromMiddle && ok {
				copy(uncomment, text[:at])
				hide(stray, 0, 0, at, at+len(stray.close))
				m.start, fromMiddle = stray.close, false
				at++
			} else if text[at] == '\\' {
				at++
			}
			at++
			continue
		}
		outside, closed := s.end(text, inside)
		if !closed && !s.lines && !s.comment { // An apostrophe in markup, say.
			at = inside
			continue
		}
		if s.lines && fromMiddle && strings.Contains(text[inside:outside], "\n") {
			fromMiddle = false
			if s.open == s.close && !wantsValue.matches(behind(text, at)) && endsOperand.matches(ahead(text, inside)) {
				copy(uncomment, text[:at])
				hide(s, 0, 0, at, inside)
				m.start, at = s.close, inside
				continue
			}
		}
		to := outside
		if closed && s.close != "\n" {
			to += len(s.close)
		} else if s.lines {
			m.end = s.close
		}
		hide(s, at, inside, outside, to)
		at = to
	}
	m.code, m.uncomment, m.long = string(code), string(uncomment), long.String()
	return m
}

func fill(text []byte, with byte) {
	for i := range text {
		if text[i] != '\n' {
			text[i] = with
		}
	}
}

// spanAt gives the span that opens at an offset and where its inside begins, which is the same offset if none does.
func spanAt(text string, at int, spans []span) (found span, inside int) {
	for i := range spans {
		s := &spans[i]
		if text[at] != s.open[0] || !strings.HasPrefix(text[at:], s.open) {
			continue
		}
		if s.after != nil && !s.after.matches(lastLine(text[max(0, at-16):at])) {
			continue
		}
		if s.opening == nil {
			return *s, at + len(s.open)
		}
		if match := s.opening().FindStringSubmatch(ahead(text, at)); match != nil {
			found = *s
			found.close += strings.Join(match[1:], "")
			return found, at + len(match[0])
		}
	}
	return span{}, at
}

// closerAt finds the end of a block comment that was not seen to open.
func closerAt(text string, spans []span) (span, bool) {
	for i := range spans {
		if s := &spans[i]; s.comment && s.lines && strings.HasPrefix(text, s.close) {
			return *s, true
		}
	}
	return span{}, false
}

// end gives the offset at which the inside of a span ends. A here-document ends only at the start of a line.
func (s span) end(text string, at int) (outside int, closed bool) {
	depth := 0
	for ; at < len(text); at++ {
		switch rest := text[at:]; {
		case strings.HasPrefix(rest, s.close) && (!strings.HasPrefix(s.open, "<<") || strings.TrimSpace(lastLine(behind(text, at))) == ""):
			if depth == 0 {
				return at, true
			}
			depth--
		case s.nests && strings.HasPrefix(rest, s.open):
			depth++
			at += len(s.open) - 1
		case s.escapes && rest[0] == '\\':
			at++
		case !s.lines && rest[0] == '\n':
			return at, false
		}
	}
	return len(text), false
}
