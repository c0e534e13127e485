package content

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

// docstring matches the start of a Python file or the header of a definition, and then any docstring.
var docstring = lazy.Regexp(`(?m)((^[ \t]*(?:async )?(?:def|class) \w+)(?:.*\n[ \t)])*?.*?:[ \t]*(?:#.*)?\r?\n(?:\s*#.*\n)*|` +
	`\A(?:\s*#.*\n)*)(\s*[rRuU]?(?:"""(?:"?"?[^"])*"""|'''(?:'?'?[^'])*''')[ \t]*(?:#.*)?\r?\n)?`)

// replaceDocstrings tells definitions of one name and indent apart by their order. One without a docstring has "".
func replaceDocstrings(text string, with func(of, doc string) string) string {
	const start = "#\n" // It gives the module a match of its own, even where a definition comes first.
	text = start + text
	var replaced strings.Builder
	seen, end := map[string]int{}, 0
	for _, at := range docstring().FindAllStringSubmatchIndex(text, -1) {
		name := text[max(at[4], 0):max(at[5], 0)]
		seen[name]++
		replaced.WriteString(text[end:at[3]] + with(fmt.Sprint(name, " ", seen[name]), text[at[3]:at[1]]))
		end = at[1]
	}
	return replaced.String()[len(start):] + text[end:]
}

func hasDoctest(doc string) bool { return strings.Contains(doc, ">>> ") }

// splitDoctests takes a whole docstring for a test if it has an example.
func splitDoctests(text string) (code, tests string) {
	code = replaceDocstrings(text, func(_, doc string) string {
		if !hasDoctest(doc) {
			return doc
		}
		tests += doc
		return ""
	})
	return code, tests
}

// withDoctestsOf leaves a docstring alone if the other version lacks its definition, since a body may have nothing else.
// Examples whose definition only the other version has get an empty one, so that none passes by being left out.
func withDoctestsOf(code, other string) string {
	theirs := map[string]string{}
	replaceDocstrings(other, func(of, doc string) string {
		theirs[of] = doc
		return ""
	})
	code = replaceDocstrings(code, func(of, doc string) string {
		their, defined := theirs[of]
		if delete(theirs, of); defined && (hasDoctest(their) || hasDoctest(doc)) {
			return their
		}
		return doc
	})
	maps.DeleteFunc(theirs, func(_, doc string) bool { return !hasDoctest(doc) })
	for i, of := range slices.Sorted(maps.Keys(theirs)) {
		words := strings.Fields(of)
		code += fmt.Sprintf("\ndef examples_of_%s_%d():\n%s", words[len(words)-2], i+1, theirs[of])
	}
	return code
}
