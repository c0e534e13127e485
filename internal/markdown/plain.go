package markdown

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	skipMark = lazy.Regexp(`(?i)\[(\s*(?:(?:skip|no)[\s_-]*(?:ci|actions)|(?:ci|actions)[\s_-]*skip)\s*)\]`)
	trailer  = lazy.Regexp(`(?im)^([\t\pZ]*(?:[a-z][\w-]*-(?:by|to|with)|on-behalf-of|change-id|depends-on|` +
		`judged-commit|autoducks[\w-]*))[ \t]*:`)
	skipKey = lazy.Regexp(`(?i)(skip-checks)[ \t]*:`)
)

// Plain makes text safe as a commit message or a title, where Markdown's escapes
// mean nothing. The result cannot close an issue, ping, skip CI or carry a
// trailer that GitHub acts on. Line breaks and tabs stay. Plain is idempotent.
func Plain(text string) string {
	text = noTrailer(noSkipCI(noPing(printable(text))))
	return noSlashCommand(noMachineSyntax(noClosingKeyword(text)))
}

func noPing(text string) string {
	var out strings.Builder
	for at := range len(text) {
		out.WriteByte(text[at])
		if text[at] == '@' && pings(text, at, false) {
			out.WriteByte(' ')
		}
	}
	return out.String()
}

func noSkipCI(text string) string {
	return skipKey().ReplaceAllString(skipMark().ReplaceAllString(text, "($1)"), "$1 -")
}

func noTrailer(text string) string { return trailer().ReplaceAllString(text, "$1 -") }
