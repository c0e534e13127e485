package markdown

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/org/autoducks-action/internal/lazy"
)

// Reveal shows each invisible character as <U+200B> and the like. It is for
// diffs, where removing one would hide a change.
func Reveal(text string) string {
	return replaceInvisible(text, func(r rune) string { return fmt.Sprintf("<U+%04X>", r) })
}

func dropInvisible(text string) string {
	return replaceInvisible(text, func(rune) string { return "" })
}

// printable returns valid UTF-8 with one kind of line break and nothing invisible.
func printable(text string) string {
	return dropInvisible(UnixLines(strings.ToValidUTF8(text, "\uFFFD")))
}

func replaceInvisible(text string, with func(rune) string) string {
	var out strings.Builder
	var before rune
	for at := 0; at < len(text); {
		r, n := utf8.DecodeRuneInString(text[at:])
		if r == '🏴' {
			n = max(n, len(regionalFlag().FindString(text[at:])))
		}
		after, _ := utf8.DecodeRuneInString(text[at+n:])
		if isInvisible(r) && !shapesNeighbours(before, r, after) {
			out.WriteString(with(r))
		} else {
			out.WriteString(text[at : at+n])
			before = r
		}
		at += n
	}
	return out.String()
}

// regionalFlag matches England, Scotland and Wales: the only tag sequences that are drawn.
var regionalFlag = lazy.Regexp("^🏴\U000E0067\U000E0062" +
	"(?:\U000E0065\U000E006E\U000E0067|\U000E0073\U000E0063\U000E0074|\U000E0077\U000E006C\U000E0073)\U000E007F")

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point) && !unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// shapesNeighbours reports whether r changes how an emoji or a word is drawn.
func shapesNeighbours(before, r, after rune) bool {
	const nonJoiner, joiner, asText, asEmoji, keycap = 0x200C, 0x200D, 0xFE0E, 0xFE0F, 0x20E3
	switch r {
	case asText, asEmoji:
		return isEmoji(before) || after == keycap && strings.ContainsRune("0123456789#*", before)
	case joiner:
		return (isEmoji(before) || before == asEmoji) && isEmoji(after) || usesJoiners(before)
	case nonJoiner:
		return usesJoiners(before)
	}
	return false
}

func isEmoji(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && (unicode.IsSymbol(r) || strings.ContainsRune("‼⁉ℹ〰〽", r)) ||
		0x1F000 <= r && r <= 0x1FAFF
}

func usesJoiners(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi,
		unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala)
}
