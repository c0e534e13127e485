package content

import (
	"fmt"
	"slices"
	"sort"
	"strings"
)

// A tally is the tests, assertions and markers on one side of a change.
type tally struct {
	assertions, runs []occurrence
	markers          []marked
	declarations     []declaration
	words            map[string]int
}

// An occurrence is something that was found in a file. Two with the same key are the same thing, even if it has moved.
type occurrence struct {
	path, text, key string
	line            int
}

type marked struct {
	occurrence
	reason string
	owner  string // the test's name if named, or else the hunk
	named  bool
}

// A declaration has its name for a key.
type declaration struct {
	occurrence
	at            int
	body          string // its first line
	test, asserts bool
}

func (s occurrence) finding(reason string) Finding {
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

func (t *tally) tests(onlyWithoutAssertions bool) []occurrence {
	var tests []occurrence
	for _, d := range t.declarations {
		if d.test && (!onlyWithoutAssertions || !d.asserts) {
			tests = append(tests, d.occurrence)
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

// scan tallies an excerpt. What it finds on the Before side has no line at the head, so it gets the line at which the hunk is there.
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
	hunkID := ""
	if !whole {
		hunkID = fmt.Sprint(s.path, index)
	}
	from := v.testsBegin()
	v.hasTests = from < len(e.text)
	v.code = strings.Repeat(" ", from) + v.code[from:]
	if v.hasTests {
		v.findDeclarations()
		v.findAssertions()
		v.findMarkers(hunkID)
		v.findEarlyReturns(hunkID)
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

// occurrenceAt describes the line that has an offset.
func (v *view) occurrenceAt(at int) occurrence {
	start := at - len(lastLine(behind(v.text, at)))
	text := v.text[start : at+len(firstLine(ahead(v.text, at)))]
	return occurrence{path: v.path, text: text, key: strings.TrimSpace(text), line: v.lineAtHead(at)}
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
	each := func(p pattern, do func(occurrence)) {
		for _, match := range p.all(v.text) {
			if at := v.skipBlanks(match); v.docsInStrings || v.code[at] != '~' {
				do(v.occurrenceAt(at))
			}
		}
	}
	each(v.docAsserts, func(s occurrence) { v.assertions = append(v.assertions, s) })
	each(v.language.runs, func(s occurrence) { v.runs = append(v.runs, s) })
	for _, m := range v.docMarkers {
		each(m.finds, func(s occurrence) {
			v.markers = append(v.markers, marked{occurrence: s, reason: m.reason, owner: v.path})
		})
	}
}

func (v *view) findDeclarations() {
	v.words = map[string]int{}
	for _, word := range wordsOf(v.code) {
		v.words[word]++
	}
	for _, match := range v.declares.all(v.code) {
		name := len(match) - 2
		for match[name] < 0 {
			name -= 2
		}
		d := declaration{occurrence: v.occurrenceAt(match[name]), at: match[name]}
		d.key = strings.Trim(v.text[match[name]:match[name+1]], "'\"`")
		d.test = !v.uncollected && v.isTest.matches(v.heading(match))
		_, below, _ := strings.Cut(ahead(v.uncomment, match[1]), "\n")
		if body := strings.TrimSpace(firstLine(strings.TrimLeft(below, blank+"{"))); len(body) > 4 {
			d.body = body
		}
		v.declarations = append(v.declarations, d)
	}
}

// heading is a declaration's line with the attributes above it.
func (v *view) heading(match []int) string {
	lineStart := match[0] - len(lastLine(behind(v.code, match[0])))
	from, depth := lineStart, 0
	for at, limit := lineStart-2, max(0, lineStart-4*reach); at >= limit; at-- {
		if c := v.code[at]; c == ')' || c == ']' {
			depth++
		} else if c == '(' || c == '[' {
			depth--
		}
		if depth > 0 || at > 0 && v.code[at-1] != '\n' {
			continue
		}
		if line := strings.TrimSpace(firstLine(v.code[at:lineStart])); line != "" && !strings.ContainsAny(line[:1], "@#[") {
			break
		}
		from = at
	}
	text := v.code
	if v.attributesInComments {
		text = v.text
	}
	return text[from : match[1]+len(firstLine(ahead(text, match[1])))]
}

// declarationAfter gives the index of the first declaration past an offset.
func (v *view) declarationAfter(at int) int {
	return sort.Search(len(v.declarations), func(i int) bool { return v.declarations[i].at > at })
}

var notAnAssertion = anyOf(`(?:\b(?:import|use|using|def|func|function|fn|fun|void)\b[^(){};:=]*|\bfrom .*)\z`)

// checksNothing matches what is named like an assertion, but is only a setting or a part of an expectation.
var checksNothing = anyOf(`\Aexpect(?:NotToPerform|\.(?:not\.)?(?:any|\w+Containing|stringMatching|closeTo|extend))`)

func (v *view) findAssertions() {
	for _, match := range v.asserts.all(v.code) {
		at := v.skipBlanks(match)
		if notAnAssertion.matches(lastLine(v.code[max(0, at-80):at])) || checksNothing.matches(v.code[at:match[1]]) ||
			v.cannotFail(at, match[1]) {
			continue
		}
		v.assertions = append(v.assertions, v.occurrenceAt(at))
		if i := v.declarationAfter(at); i > 0 {
			v.declarations[i-1].asserts = true
		}
	}
	v.inStrings += len(v.asserts.all(v.long))
}

var (
	// compares are the assertions that look at nothing but their arguments, unlike assertStatus(200).
	compares = anyOf(`(?i)(?:assert|expect|refute|that|true|false|equals?|eq|ne|same|ok|nil|null|none|empty|\bis|noerror)\W*\z`)
	operand  = anyOf("['\"`][\\w~]*['\"`]", `[$\w\x{80}-\x{10ffff}]+`)
	matcher  = anyOf(`\A(?:t|is|not|to|be|eq|eql|equal|Is|To|Equal|EqualTo|(?:to|is|Be)[A-Z]\w*|be_\w+)\z`)
	constant = anyOf("\\A(?:['\"`\\d]|(?i:true|false|nil|null|none|undefined)\\z)")
	orTrue   = anyOf(`(?:\bor|\|\|)\s*(?i:true|1)\b`, `\A\W*(?i:true)\s*(?:or\b|\|\|)`)
)

// cannotFail reports an assertion on constants alone, or one that compares a thing with itself.
func (v *view) cannotFail(from, to int) bool {
	head := strings.TrimRight(v.code[from:to], "([{< \t")
	from += len(head)
	end, ended := statementEnd(v.code, from)
	if !ended || !compares.matches(head[max(0, len(head)-12):]) {
		return false
	}
	var operands []string
	constants := true
	for _, match := range operand.all(v.code[from:end]) {
		if word := v.text[from+match[0] : from+match[1]]; !matcher.matches(word) {
			operands = append(operands, word)
			constants = constants && constant.matches(word) && !strings.Contains(word, "{")
		}
	}
	half := len(operands) / 2
	return half > 0 && slices.Equal(operands[:half], operands[half:]) || len(operands) > 0 && constants || orTrue.matches(v.code[from:end])
}

func (v *view) findMarkers(hunkID string) {
	for _, m := range slices.Concat(v.language.markers, commonMarkers) {
		for _, match := range m.finds.all(v.code) {
			v.mark(m.reason, v.skipBlanks(match), match[1], hunkID)
		}
		v.inStrings += len(m.finds.all(v.long))
	}
}

var (
	// explanation is a string that gives a reason or a name. Any other may be part of a condition.
	explanation = anyOf(`(?:(\w\()|(?i:reason|skip|ignore)\s*[=:]|\b(?:skip|pending|x?it) )\s*(?:"[^"]*"|'[^']*')`, `"[^" ]* [^"]*"`,
		`'[^' ]* [^']*'`)
	annotationsName = anyOf(`\A[\w.]*`)
	condition       = anyOf(`\A\s*(?:\} else )?(?:if|unless|elif|elsif|case)\b`)
	layout          = strings.NewReplacer("_ =", "", " ", "", "\t", "", "\n", "", "'", `"`, ",", "", ";", "")
)

// mark records a marker. Its key is what it does and under which condition, so a change may reword its reason but not widen its condition.
func (v *view) mark(reason string, from, to int, hunkID string) {
	m := marked{occurrence: v.occurrenceAt(from), reason: reason, owner: hunkID}
	start := from - len(lastLine(behind(v.code, from)))
	end, _ := statementEnd(v.code, start)
	line := strings.TrimSpace(v.code[start:to])
	attribute := line != "" && strings.ContainsAny(line[:1], "@#[")
	owner := v.declarationAfter(from + len(firstLine(ahead(v.code, from))))
	if onItsLine := owner > 0 && v.declarations[owner-1].at >= start; onItsLine {
		owner--
		end = v.declarations[owner].at
	} else if !attribute {
		owner--
	}
	if owner >= 0 && owner < len(v.declarations) {
		m.owner, m.named = v.declarations[owner].key, true
	}
	if v.code[from] == '@' { // An annotation is the same on a line of its own and among others.
		start, end = from, to+len(annotationsName().FindString(ahead(v.code, to)))
		if strings.Contains(v.code[from:min(end+1, len(v.code))], "(") {
			end, _ = statementEnd(v.code, from)
		}
	}
	m.key = explanation().ReplaceAllString(v.uncomment[start:max(end, to)], "$1")
	if above := lastLine(strings.TrimRight(behind(v.uncomment, start), blank+"{")); condition.matches(above) {
		m.key = above + m.key
	}
	m.key = strings.ReplaceAll(layout.Replace(m.key), "()", "")
	v.markers = append(v.markers, m)
}

var (
	returns   = anyOf(`(?:^|[{;])[ \t]*(return\b|(?:next|continue|break)[ \t]*(?:;|$))`)
	modifier  = anyOf(`\s(?:if|unless)\b`)
	endsBlock = anyOf(`\A(?:[})\]#.?:&|+]|(?:case|default|end|else|elsif|when|rescue|ensure|function|async function|fn|yield|static|` +
		`void)\b|\w+:\s*$)`)
	firstReturn = anyOf(`\A[^\n]*\n[\s{]*(if\b[^\n{]*?\s*\{?\s*\b` + bareReturn + `|(?:return|next) (?:if|unless)\b)`)
)

// findEarlyReturns finds a return with more of its block after it, and a test that begins by returning on some condition.
func (v *view) findEarlyReturns(hunkID string) {
	for _, match := range returns.all(v.code) {
		end, ended := statementEnd(v.code, match[2])
		rest := ahead(v.code, end)
		next := strings.TrimLeft(rest, blank+";")
		if !ended || next == "" || modifier.matches(v.code[match[2]:end]) || endsBlock.matches(firstLine(next)) {
			continue
		}
		gap, line := rest[:len(rest)-len(next)], lastLine(behind(v.code, match[2]))
		sameLine, opensBlock := !strings.Contains(gap, "\n"), strings.HasSuffix(strings.TrimSpace(line), "{")
		if sameLine || opensBlock || indentOf(lastLine(gap)) == indentOf(line) {
			v.mark(exits, match[2], match[3], hunkID)
		}
	}
	for _, d := range v.declarations {
		if !d.test {
			continue
		}
		if match := firstReturn().FindStringSubmatchIndex(ahead(v.code, d.at)); match != nil {
			v.mark(exits, d.at+match[2], d.at+match[3], hunkID)
		}
	}
}
