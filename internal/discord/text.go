package discord

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

const maxText = 2000

// Escape returns text as one line that Discord shows as it is: no formatting, link, mention or emoji.
// Keep the result out of a masked link, whose text shows the backslashes.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			r = ' '
		case strings.ContainsRune("\\*_~`|<>[]()#-:@", r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fit cuts text to Discord's limit. It counts UTF-16 units, the strictest reading of "character".
func fit(text string) string {
	units, cut := 0, 0
	for i, r := range text {
		if units < maxText {
			cut = i
		}
		if units += utf16.RuneLen(r); units > maxText {
			return text[:cut] + "…"
		}
	}
	return text
}
