package content

import (
	"fmt"
	"slices"
	"strings"
)

// A tally is what one side of a change has of tests.
type tally struct {
	assertions, runs []sighting
	markers          []marked
	declarations     []declaration
	words            map[string]int
}

// A sighting is something in a file. Two with one key are the same thing, wherever they stand.
type sighting struct {
	path, text, key string
	line            int
}

type marked struct {
	sighting
	reason string
	owner  string // the test's name if named, or else the hunk
	named  bool
}

// A declaration has its name for a key.
type declaration struct {
	sighting
	at            int
	body          string // its first line
	test, asserts bool
}

func (s sighting) finding(reason string) Finding {
	return Finding{Tests, s.path, s.line, reason + ": " + quote(s.text)}
}

func (t *tally) add(more tally) {
	t.assertions = append(t.assertions, more.assertions...)
	t.runs = append(t.runs, more.runs...)
	t.markers = append(t.markers, more.markers...)
	t.declarations = append(t.declarations, more.declarations...)
	if t.words == nil {
		t.words = map[string]int{}
	}
	for word, count := range more.words {
		t.words[word] += count
	}
}

func (t *tally) tests(onlyWithoutAssertions bool) []sighting {
	var tests []sighting
	for _, d := range t.declarations {
		if d.test && (!onlyWithoutAssertions || !d.asserts) {
			tests = append(tests, d.sighting)
		}
	}
	return tests
}

// keys are equal for two tallies between which the rule has nothing to find.
func (t *tally) keys() (keys []string) {
	for _, s := range slices.Concat(t.assertions, t.tests(false)) {
		keys = append(keys, s.key)
	}
	for _, m := range t.markers {
		keys = append(keys, m.owner, m.key)
	}
	return keys
}

// A scanner reads one side of one file.
type scanner struct {
	*language
	path        string
	testFile    bool
	uncollected bool // a new file that no runner collects
}

// A view is a scanned excerpt.
type view struct {
	tally
	masked
	excerpt
	scanner
	lineAtHead func(at int) int
	hasTests   bool
	guessed    bool // it was taken for tests on a mere sign
	inStrings  int  // how much that looks like tests was taken to be inside long strings
}

// scan tallies an excerpt. What it finds Before has no line at the head, so it is put where the hunk is there.
func (s scanner) scan(e excerpt, side Side, headLine int, whole bool, index int) view {
	if s.language == nil {
		return view{}
	}
	e = e.plain(s.language)
	v := view{masked: mask(e.text, s.spans, e.first > 1), excerpt: e, scanner: s, lineAtHead: e.line}
	if side == Before && whole {
		v.lineAtHead = func(int) int { return 0 }
	} else if side == Before {
		v.lineAtHead = func(at int) int { return headLine + min(e.line(at)-e.first, 3) }
	}
	unowned := ""
	if !whole {
		unowned = fmt.Sprint(s.path, index)
	}
	from := v.testsBegin()
	v.hasTests = from < len(e.text)
	v.code = strings.Repeat(" ", from) + v.code[from:]
	if v.hasTests {
		v.findDeclarations()
		v.findAssertions()
		v.findMarkers(unowned)
		v.findEarlyReturns(unowned)
	}
	v.findInComments()
	return v
}

func (v *view) testsBegin() int {
	if v.testFile {
		return 0
	}
	if v.inline != nil {
		if match := v.inline().FindStringIndex(v.code); match != nil {
			return match[0]
		}
	}
	if v.guessed = v.first > 1 && (v.mayBeInline.matches(v.code) || v.mayBeInline.matches(v.long)); v.guessed {
		return 0
	}
	return len(v.code)
}

// sight describes the line that has an offset.
func (v *view) sight(at int) sighting {
	start := at - len(lastLine(behind(v.text, at)))
	text := v.text[start : at+len(firstLine(ahead(v.text, at)))]
	return sighting{path: v.path, text: text, key: strings.TrimSpace(text), line: v.lineAtHead(at)}
}

// skipBlanks moves past the space that a match may begin with.
func (v *view) skipBlanks(match []int) int {
	return match[1] - len(strings.TrimLeft(v.text[match[0]:match[1]], blank))
}

func isWordLetter(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r > 127
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordLetter(r) })
}

// findInComments applies the patterns for doctests and directives.
func (v *view) findInComments() {
	if !v.testFile && !v.doctests {
		return
	}
	each := func(p pattern, do func(sighting)) {
		for _, match := range p.all(v.text) {
			if at := v.skipBlanks(match); v.docsInStrings || v.code[at] != '~' {
				do(v.sight(at))
			}
		}
	}
	each(v.docAsserts, func(s sighting) { v.assertions = append(v.assertions, s) })
	each(v.language.runs, func(s sighting) { v.runs = append(v.runs, s) })
	for _, m := range v.docMarkers {
		each(m.finds, func(s sighting) {
			v.markers = append(v.markers, marked{sighting: s, reason: m.reason, owner: v.path})
		})
	}
}
