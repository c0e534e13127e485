package content

import (
	"slices"
	"strings"
)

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
	explanation = anyOf(`(?:(\w\()|(?i:reason|skip|ignore)\s*[=:]|\b(?:skip|pending|x?it) )\s*(?:"[^"]*"|'[^']*')`, `"[^" ]* [^"]*"`,
		`'[^' ]* [^']*'`)
	annotationsName = anyOf(`\A[\w.]*`)
	condition       = anyOf(`\A\s*(?:\} else )?(?:if|unless|elif|elsif|case)\b`)
	layout          = strings.NewReplacer(" ", "", "\t", "", "\n", "", "'", `"`, ",", "", ";", "")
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
func (v *view) findEarlyReturns(unowned string) {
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
