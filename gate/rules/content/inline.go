package content

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// InlineTests is how a language keeps tests inside its source files.
type InlineTests struct {
	// Split returns a file's code without its tests, and its tests alone.
	Split func(text string) (code, tests string)
	// WithTestsOf returns the file code with its own tests replaced by those of other, another version of the same file.
	WithTestsOf func(code, other string) string
	// AlwaysRun says that the language's usual runner runs them in every file that is compiled.
	AlwaysRun bool
}

// InlineTestsOf is nil for a language that has none.
func InlineTestsOf(path string) *InlineTests {
	switch extension(path) {
	case "rs":
		return &InlineTests{splitRust, withRustTestsOf, true}
	case "py":
		return &InlineTests{splitDoctests, withDoctestsOf, false}
	}
	return nil
}

// splitRust takes the examples in doc comments for tests too.
func splitRust(text string) (code, tests string) {
	var halves [2]strings.Builder
	split(parseRust(text), &halves[0], &halves[1])
	return halves[0].String(), halves[1].String()
}

func withRustTestsOf(code, other string) string {
	merged := withTests(parseRust(code), parseRust(other))
	if code != "" && !strings.HasSuffix(code, "\n") {
		return strings.TrimSuffix(merged, "\n")
	}
	return merged
}

// A part is an item, a comment or a gap. Its text is that of its docs, head, body and tail.
type part struct {
	docs, body      []part // only a mod, an impl or a trait has a body
	head, tail      string
	signature, name string
	test, gap       bool
	inner           bool // it is about what encloses it, and so must come before any item
}

func split(parts []part, code, tests *strings.Builder) {
	for _, p := range parts {
		if !p.test {
			split(p.docs, code, tests)
			code.WriteString(p.head)
			split(p.body, code, tests)
			code.WriteString(p.tail)
		} else if !p.gap {
			tests.WriteString(p.head)
		}
	}
}

// withTests puts each of their tests after the code that it follows in theirs, or last if it is last there.
func withTests(ours, theirs []part) string {
	if len(ours)+len(theirs) == 0 {
		return ""
	}
	ours = slices.DeleteFunc(slices.Clone(ours), func(p part) bool { return p.test })
	pairs, twins, before := pair(ours, theirs), make([]part, len(ours)), make([][]string, len(ours)+1)
	at, firstItem, lastCode := 0, 0, -1
	for i, p := range ours {
		if p.inner {
			firstItem = i + 1
		}
	}
	for i, p := range theirs {
		if !p.test {
			lastCode = i
		}
	}
	for i, p := range theirs {
		if j, ok := pairs[i]; ok {
			twins[j], at = p, j+1
			continue
		}
		if i > lastCode {
			at = len(ours)
		} else if !p.inner {
			at = max(at, firstItem)
		}
		before[at] = append(before[at], testsAlone(p))
	}
	var text []string
	for i, p := range ours {
		text = append(append(text, before[i]...), withTests(p.docs, twins[i].docs), p.head, withTests(p.body, twins[i].body), p.tail)
	}
	return strings.Join(append(text, before[len(ours)]...), "")
}

// pair finds which of ours each of theirs is: by its text, or else by its signature, or else by its name.
func pair(ours, theirs []part) map[int]int {
	pairs, taken := map[int]int{}, map[int]bool{}
	for level := range 3 {
		key := func(p part) string { return [...]string{p.name + p.head, p.signature, p.name}[level] }
		free := map[string][]int{}
		for j, p := range ours {
			if !taken[j] {
				free[key(p)] = append(free[key(p)], j)
			}
		}
		for i, p := range theirs {
			if _, done := pairs[i]; !done && !p.test && key(p) != "" && len(free[key(p)]) > 0 {
				pairs[i], free[key(p)] = free[key(p)][0], free[key(p)][1:]
				taken[pairs[i]] = true
			}
		}
	}
	return pairs
}

// testsAlone keeps the tests of a part that the other version lacks, so that none passes by being left out.
func testsAlone(p part) string {
	if p.test {
		return p.head
	}
	docs, body := withTests(nil, p.docs), withTests(nil, p.body)
	if docs != "" && !p.inner { // A doc comment must be on something.
		docs += fmt.Sprintf("#[cfg(doctest)]\nfn example_%x() {}\n", crc32.ChecksumIEEE([]byte(docs+p.head)))
	}
	if body != "" && (strings.HasPrefix(p.name, "mod ") || slices.ContainsFunc(p.body, func(p part) bool { return p.test })) {
		body = p.head + body + p.tail
	}
	return docs + body
}

const (
	inComment  = "\x00"
	maxNesting = 16
	forTests   = `\[cfg\((?:all\((?:` + argument + `,)*)?(?:doc)?test[,)]`
)

var (
	character = anyOf(`\A'(?:\\.[^'\n]*|[^'\\])'`)
	// These two see attributes without their spaces.
	marksTest     = anyOf(rustTest, `#\[bench\]`, `#`+forTests)
	marksAllTests = anyOf(`\A#!` + forTests)

	needsSemicolon = anyOf(`\A(?:pub\s*(?:\([^)]*\))?\s*)?(?:use|static|type|const\s+\w+\s*:)`)
	itemName       = anyOf(`\b(?:(?:fn|struct|enum|trait|type|mod)\s+\w+|(?:const|static)\s+\w+\s*:|impl\b[^{]*)`)
	bounds         = anyOf(`<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>`, `\bwhere\b.*`)
	hasItems       = anyOf(`\A(?:mod|impl|trait)\b`)
	innerDoc       = anyOf(`\A\s*/[/*]!`)
	codeFence      = anyOf("\\A\\s*//[/!]\\s*(```+|~~~+)(.*)")
	runsAsTest     = anyOf(`\A(?:rust|should_panic|no_run|compile_fail|test_harness|edition\d+|E\d+|[,\s])*\z`)
)

// parseRust adds a missing last line feed, so that any part can follow any other.
func parseRust(text string) []part {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	// Unlike mask, this hides characters such as '{' and the line feeds in comments, since a file is cut at what remains.
	code := []byte(text)
	for at := 0; at < len(text); {
		to, with := at, "~"
		if text[at] == '\'' {
			to += len(character().FindString(text[at:min(at+16, len(text))]))
		} else if s, inside := spanAt(text, at, rust.spans); inside > at {
			outside, _ := s.end(text, inside)
			if to = min(outside+len(strings.TrimSpace(s.close)), len(text)); s.comment {
				with = inComment
			}
		}
		copy(code[at:], strings.Repeat(with, to-at))
		at = max(to, at+1)
	}
	return parseItems(text, string(code), 0)
}

func parseItems(text, code string, depth int) (parts []part) {
	for at := 0; at < len(text); {
		p, size := parseItem(text[at:], code[at:], depth)
		if p.inner && marksAllTests.matches(p.signature) {
			return []part{{head: text, test: true}}
		}
		parts, at = append(parts, p), at+size
	}
	return shareGaps(parts)
}

// commentsAt finds the lines of comment that start a text. They are loose unless they stand on an item, as a doc comment always does.
func commentsAt(text, code string) (lines []string, size int, loose bool) {
	isDoc := false
	for masked := range strings.Lines(code) {
		line := text[size : size+len(masked)]
		if size > 0 && (strings.TrimSpace(masked) == "" && !isDoc || innerDoc.matches(line) != innerDoc.matches(lines[0])) {
			break
		}
		if strings.Trim(masked, " \t\r\n"+inComment) != "" {
			return lines, size, false
		}
		lines, size, isDoc = append(lines, line), size+len(line), isDoc || strings.HasPrefix(strings.TrimSpace(line), "///")
	}
	return lines, size, true
}

func parseItem(text, code string, depth int) (p part, size int) {
	if size = lineEnd(code, 0); size > 0 && !strings.Contains(code[:size], inComment) {
		return part{head: text[:size], gap: true}, size
	}
	comments, from, loose := commentsAt(text, code)
	if p.docs = parseDocs(comments); loose {
		if p.name, p.inner = comments[0], innerDoc.matches(comments[0]); p.inner {
			p.name = "//!"
		}
		return p, from
	}
	start := skipSpace(code, from)
	if p.inner = strings.HasPrefix(code[start:], "#!["); p.inner {
		size = lineEnd(code, closer(code, start+2))
		p.head, p.signature = text[from:size], withoutSpaces(code[start:size])
		return p, size
	}
	for strings.HasPrefix(code[start:], "#[") {
		start = skipSpace(code, closer(code, start+1))
	}
	open, end := itemEnd(code, start)
	size = lineEnd(code, end)
	if marksTest.matches(withoutSpaces(code[from:start])) {
		return part{head: text[:size], test: true}, size
	}
	p.head, p.signature = text[from:size], strings.Join(strings.Fields(code[start:open]), " ")
	p.name = strings.TrimSpace(bounds().ReplaceAllString(itemName().FindString(p.signature), ""))
	if hasItems.matches(p.name) && open < end-1 && code[open] == '{' && code[end-1] == '}' && depth < maxNesting {
		inside := lineEnd(code[:end], open+1)
		outside := max(inside, len(strings.TrimRight(code[:end-1], " \t")))
		p.head, p.body, p.tail = text[from:inside], parseItems(text[inside:outside], code[inside:outside], depth+1), text[outside:size]
	}
	return p, size
}

// parseDocs makes a part of each line of prose, and of each fenced block.
func parseDocs(lines []string) (parts []part) {
	for i := 0; i < len(lines); i++ {
		p := part{head: lines[i], gap: strings.Trim(lines[i], "/! \t\r\n") == ""}
		if fence := codeFence().FindStringSubmatch(lines[i]); fence != nil {
			from := i
			for i++; i < len(lines)-1 && !strings.HasPrefix(strings.TrimLeft(lines[i], "/! \t"), fence[1]); {
				i++
			}
			p.head, p.test = strings.Join(lines[from:min(i+1, len(lines))], ""), runsAsTest.matches(fence[2])
		}
		parts = append(parts, p)
	}
	return shareGaps(parts)
}

// shareGaps gives tests the blank lines that came with them, and names each other gap after the code that it follows.
func shareGaps(parts []part) []part {
	last := ""
	var to int
	for from := 0; from < len(parts); from = to + 1 {
		first, final := -1, -1 // the tests among the parts that lie between two pieces of code
		for to = from; to < len(parts) && (parts[to].test || parts[to].gap); to++ {
			if parts[to].gap {
				parts[to].name = "after " + last
			} else if final = to; first < 0 {
				first = to
			}
		}
		switch {
		case first < 0:
		case from == 0 && first == 0:
			final = to - 1
		case final < to-1 || to == len(parts):
			first = from
		}
		for i := first; i >= 0 && i <= final; i++ {
			parts[i].test = true
		}
		if to < len(parts) {
			if last = parts[to].name; last == "" {
				last = parts[to].head
			}
		}
	}
	return parts
}

// itemEnd finds where an item's braces open, or else its semicolon, and where it ends.
func itemEnd(code string, start int) (open, end int) {
	for at := start; at < len(code); at++ {
		switch code[at] {
		case ';':
			return at, at + 1
		case '(', '[', '{':
			end = closer(code, at)
			next := code[skipSpace(code, end):]
			if code[at] == '{' && !strings.ContainsAny(next[:min(1, len(next))], ";,>") &&
				!needsSemicolon.matches(code[start:min(at, start+200)]) {
				return at, end
			}
			at = end - 1
		}
	}
	return len(code), len(code)
}

// closer gives the offset after the bracket that closes the one at an offset.
func closer(code string, at int) int {
	for depth := 0; at < len(code); at++ {
		switch code[at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(code)
}

// lineEnd goes past the rest of a line that holds no more code.
func lineEnd(code string, at int) int {
	if rest := strings.TrimLeft(code[at:], " \t\r"+inComment); strings.HasPrefix(rest, "\n") {
		return len(code) - len(rest) + 1
	}
	return at
}

func skipSpace(code string, at int) int {
	return len(code) - len(strings.TrimLeft(code[at:], " \t\r\n"+inComment))
}

func withoutSpaces(code string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(code, inComment, "")), "")
}
