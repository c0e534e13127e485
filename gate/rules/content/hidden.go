package content

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A setting is where text stands. Typesetting that is ordinary in prose can disguise code.
type setting bool

const (
	inCode  setting = false
	inProse setting = true
)

const (
	prose = "md markdown rst adoc txt tex csv tsv svg snap golden out log ansi stdout stderr srt vtt " +
		"po pot xlf xliff arb ftl resx strings stringsdict xcstrings"
	translatable = "json yml yaml toml xml properties ini"
)

var translations = anyOf(`(?i)(?:^|[/_.-])(?:locales?|i18n|l10n|intl|langs?|languages?|translations?|messages|strings)[/_.-]`)

func settingOf(name string) setting {
	return setting(oneOf(prose, extension(name)) || oneOf(translatable, extension(name)) && translations.matches(name))
}

func isDirectional(r rune) bool { return r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069 }

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\f'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// isShaped reports a visible character of a script, or an emoji, that joiners and selectors have a use in.
func isShaped(r rune) bool {
	return r >= 0x590 && r != utf8.RuneError && !isInvisible(r) && !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Z)
}

func isRightToLeft(r rune) bool {
	return r >= 0x590 && !isInvisible(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko,
		unicode.Adlam)
}

// flag is the emoji of a region such as Scotland, the one ordinary use of tag characters.
var flag = anyOf(`\x{1f3f4}[\x{e0061}-\x{e007a}]{2}[\x{e0030}-\x{e0039}\x{e0061}-\x{e007a}]{1,4}\x{e007f}`)

// hiddenIn finds the first character of a line that a reader would not see and that ordinary writing does not explain.
func hiddenIn(line string, where setting) (hidden rune, found bool) {
	if !strings.ContainsFunc(line, isInvisible) {
		return 0, false
	}
	line = flag().ReplaceAllString(line, "🏴")
	rightToLeft := strings.ContainsFunc(line, isRightToLeft)
	var last rune // the last visible one
	run := 0
	for at, r := range line {
		if !isInvisible(r) {
			last, run = r, 0
			continue
		}
		run++
		next, _ := utf8.DecodeRuneInString(line[at+utf8.RuneLen(r):])
		var ordinary bool
		switch {
		case r == 0x202d || r == 0x202e || r >= 0xe0000 && r <= 0xe007f: // overrides and tags
		case run > 4: // Enough of them in a row can carry a message.
		case unicode.Is(unicode.Variation_Selector, r):
			ordinary = run == 1 && (last >= utf8.RuneSelf || next == 0x20e3 || where == inProse)
		case where == inProse:
			ordinary = true
		case r == 0x200e || r == 0x200f || r == 0x61c: // marks of direction
			ordinary = rightToLeft
		case r >= 0x200b && r <= 0x200d || r == 0x2060 || r == 0x180e: // joiners and breaks
			ordinary = run <= 2 && (isShaped(last) || isShaped(next))
		}
		if !ordinary {
			return r, true
		}
	}
	return 0, false
}
