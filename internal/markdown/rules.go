package markdown

import "strings"

var (
	closingKeyword = lazy(`(?i)((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?:[*_~]*[\s\pZ:][\s\pZ:*_~>\\]*?)??)` +
		`([*_~\[(<\\]*(?:#\d|gh\\?-\d|[\w.\\-]+/[\w.\\-]+#\d|(?:\[[^\[\]\n]*\]\()?(?:https?://|www\.|github\.com/)[^\s/]*(?:/?[^\s/]+){1,3}/(?:issues|pull)/\d))`)
	workflowCommand = lazy(`(?m)^([\t\pZ]*)(::[\w-]+(?: [^\n]*)?::)`)
	dependsOn       = lazy(`(?i)(depends)-(on[*_ \t]*:)`)
	slashCommand    = lazy(`(?m)^([\t\pZ]*)(/[\pL\pN])`)
)

// noClosingKeyword parts a keyword from its reference: "fixes issue #3" closes nothing.
func noClosingKeyword(text string) string {
	pattern := closingKeyword()
	return pattern.ReplaceAllStringFunc(text, func(found string) string {
		keywordEnd := pattern.FindStringSubmatchIndex(found)[3]
		keyword, reference := found[:keywordEnd], found[keywordEnd:]
		if isAlphanumeric(keyword[len(keyword)-1]) {
			if !strings.HasPrefix(reference, "#") {
				return found // one word, as in fixtures/a#1
			}
			keyword += " "
		}
		return keyword + "issue " + noClosingKeyword(reference)
	})
}

// noMachineSyntax breaks what programs look for in raw text, in code as in prose.
func noMachineSyntax(text string) string {
	return noDependsOn(noWorkflowCommand(noMarker(text)))
}

func noMarker(text string) string { return strings.ReplaceAll(text, "<!--", `<!\--`) }

func noWorkflowCommand(text string) string {
	text = strings.ReplaceAll(text, "##[", `##\[`)
	return workflowCommand().ReplaceAllString(text, `$1\$2`)
}

// noDependsOn swaps in a non-breaking hyphen.
func noDependsOn(text string) string { return dependsOn().ReplaceAllString(text, "$1\u2011$2") }

func noSlashCommand(text string) string { return slashCommand().ReplaceAllString(text, `$1\$2`) }

// pings reports whether the @ at text[at] starts a mention, as it does not in an e-mail address.
func pings(text string, at int) bool {
	return at+1 < len(text) && isAlphanumeric(text[at+1]) && (at == 0 || !isAlphanumeric(text[at-1]))
}
