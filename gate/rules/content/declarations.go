package content

import (
	"sort"
	"strings"
)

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
