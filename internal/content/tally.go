package content

import (
	"fmt"
	"slices"
	"sort"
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
		d := declaration{sighting: v.sight(match[name]), at: match[name]}
		d.key = strings.Trim(v.text[match[name]:match[name+1]], "'\"`")
		d.test = !v.uncollected && v.isTest.matches(v.heading(match))
		_, below, _ := strings.Cut(ahead(v.uncomment, match[1]), "\n")
		if body := strings.TrimSpace(firstLine(strings.TrimLeft(below, blank+"{"))); len(body) > 4 {
			d.body = body
		}
		v.declarations = append(v.declarations, d)
	}
}

// heading is a declaration's line with the attributes above it. Comments are blank, except in PHP, whose @test is one.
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
	if v.language == &php {
		text = v.text
	}
	return text[from : match[1]+len(firstLine(ahead(text, match[1])))]
}

// declarationAfter gives the index of the first declaration past an offset.
func (v *view) declarationAfter(at int) int {
	return sort.Search(len(v.declarations), func(i int) bool { return v.declarations[i].at > at })
}

var notAnAssertion = anyOf(`(?:\b(?:import|use|using|def|func|function|fn|fun|void)\b[^(){};:=]*|\bfrom .*)\z`)

func (v *view) findAssertions() {
	for _, match := range v.asserts.all(v.code) {
		at := v.skipBlanks(match)
		if notAnAssertion.matches(lastLine(v.code[max(0, at-80):at])) || v.cannotFail(at, match[1]) {
			continue
		}
		v.assertions = append(v.assertions, v.sight(at))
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

func (v *view) findMarkers(unowned string) {
	for _, m := range slices.Concat(v.language.markers, commonMarkers) {
		for _, match := range m.finds.all(v.code) {
			v.mark(m.reason, v.skipBlanks(match), match[1], unowned)
		}
		v.inStrings += len(m.finds.all(v.long))
	}
}

var (
	// explanation is a string that gives a reason or a name. Any other may be part of a condition.
	explanation = anyOf(`(?:\w\(|(?i:reason|skip|ignore)\s*[=:]|\b(?:skip|pending|x?it) )\s*(?:"[^"]*"|'[^']*')`, `"[^" ]* [^"]*"`, `'[^' ]* [^']*'`)
	condition   = anyOf(`\A\s*(?:\} else )?(?:if|unless|elif|elsif|case)\b`)
	layout      = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "'", `"`, ",", "", ";", "")
)

// mark keys a marker by what it does and when, so its reason may be reworded, but its condition may not be widened.
func (v *view) mark(reason string, from, to int, unowned string) {
	m := marked{sighting: v.sight(from), reason: reason, owner: unowned}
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
	m.key = explanation().ReplaceAllString(v.uncomment[start:max(end, to)], "")
	if above := lastLine(strings.TrimRight(behind(v.uncomment, start), blank+"{")); condition.matches(above) {
		m.key = above + m.key
	}
	m.key = layout.Replace(m.key)
	v.tally.markers = append(v.tally.markers, m)
}

var (
	returns     = anyOf(`(?:^|[{;])[ \t]*(return\b|next[ \t\r]*$)`)
	endsBlock   = anyOf(`\A(?:[})\]#.?:&|+]|(?:case|default|end|else|elsif|when|rescue|ensure|function|async function|fn|yield|static|void)\b|\w+:\s*$)`)
	firstReturn = anyOf(`\A[^\n]*\n[\s{]*(if\b[^\n{]*?\s*\{?\s*\b` + bareReturn + `|(?:return|next) (?:if|unless)\b)`)
)

// findEarlyReturns finds a return with more of its block after it, and a test that begins by returning on some condition.
func (v *view) findEarlyReturns(unowned string) {
	for _, match := range returns.all(v.code) {
		end, ended := statementEnd(v.code, match[2])
		rest := ahead(v.code, end)
		next := strings.TrimLeft(rest, blank+";")
		if !ended || next == "" || endsBlock.matches(firstLine(next)) {
			continue
		}
		gap, line := rest[:len(rest)-len(next)], lastLine(behind(v.code, match[2]))
		sameLine, opensBlock := !strings.Contains(gap, "\n"), strings.HasSuffix(strings.TrimSpace(line), "{")
		if sameLine || opensBlock || indentOf(lastLine(gap)) == indentOf(line) {
			v.mark(exits, match[2], match[3], unowned)
		}
	}
	for _, d := range v.declarations {
		if !d.test {
			continue
		}
		if match := firstReturn().FindStringSubmatchIndex(ahead(v.code, d.at)); match != nil {
			v.mark(exits, d.at+match[2], d.at+match[3], unowned)
		}
	}
}

// findInComments applies the patterns for doctests and directives.
func (v *view) findInComments() {
	each := func(p pattern, do func(sighting)) {
		for _, match := range p.all(v.text) {
			// Only Python keeps them in strings.
			if at := v.skipBlanks(match); v.language == &python || v.code[at] != '~' && v.code[match[1]-1] != '~' || v.language == &kotlin {
				do(v.sight(at))
			}
		}
	}
	each(v.docAsserts, func(s sighting) { v.assertions = append(v.assertions, s) })
	each(v.language.runs, func(s sighting) { v.tally.runs = append(v.tally.runs, s) })
	if !v.testFile && v.language != &python && v.language != &rust {
		return
	}
	for _, m := range v.docMarkers {
		each(m.finds, func(s sighting) {
			v.tally.markers = append(v.tally.markers, marked{sighting: s, reason: m.reason, owner: v.path})
		})
	}
}
