package content

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const picturesAndFonts = "png apng jpg jpeg gif webp avif heic bmp ico icns cur tif tiff woff woff2 ttf ttc otf eot"

// programsAndArchives are first bytes: ELF, Windows, Mach-O, a Java class, WebAssembly, Dalvik, a script, and then the archives.
var programsAndArchives = []string{
	"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm", "dex\n", "#!", "<?php",
	"PK\x03\x04", "\x1f\x8b", "BZh", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!", "!<arch>",
}

func judgeOpaque(f *file) []Finding {
	if f.Removed {
		return nil
	}
	var findings []Finding
	if hidden, ok := hiddenIn(f.Path, inCode); ok && (f.Added || f.OldPath != "") {
		findings = append(findings, Finding{Opaque, f.Path, 0, "has a hidden character in its name: " + describe(hidden)})
	}
	if f.hunks != nil {
		if last := f.hunks[len(f.hunks)-1][After]; last.first == 1 {
			findings = append(findings, judgeLink(f, last.text)...)
		}
		return append(findings, newHiddenCharacters(f.Path, f.hunks)...)
	}
	text, ok := f.read(After)
	if !ok {
		return append(findings, f.unreadable(Opaque))
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return append(findings, judgeBinary(f, text, at)...)
	}
	findings = append(findings, judgeLink(f, text)...)
	if isPicture(f.Path) || len(newHiddenCharacters(f.Path, []hunk{{After: newExcerpt(text, 1)}})) == 0 {
		return findings
	}
	all, ok := f.whole()
	if !ok {
		return append(findings, f.unreadable(Opaque))
	}
	return append(findings, newHiddenCharacters(f.Path, []hunk{all})...)
}

func isPicture(name string) bool { return OneOf(picturesAndFonts, extension(name)) }

func judgeBinary(f *file, text string, zero int) []Finding {
	found := Finding{Opaque, f.Path, 0, "is a binary that is no picture or font"}
	switch {
	case isPicture(f.Path) && !isProgramOrArchive(text):
		return nil
	case isPicture(f.Path):
		found.Reason = "is named as a picture or a font, but is a program or an archive"
	case languageOf(f.Path) != nil:
		found.Line, found.Reason = 1+strings.Count(text[:zero], "\n"), "has a zero byte, which makes it binary and hides its diff"
	}
	// A binary that only moved, or whose mode changed, brings nothing new, unless it was let in as a picture.
	if !f.Added && extension(f.path(Before)) == extension(f.Path) {
		if old, ok := f.read(Before); ok && old == text {
			return nil
		}
	}
	return []Finding{found}
}

func isProgramOrArchive(text string) bool {
	return slices.ContainsFunc(programsAndArchives, func(start string) bool { return strings.HasPrefix(text, start) }) ||
		len(text) > 257 && strings.HasPrefix(text[257:], "ustar")
}

// newHiddenCharacters finds the lines with a hidden character that the file did not have before.
func newHiddenCharacters(name string, hunks []hunk) []Finding {
	var findings []Finding
	where, had := textKindOf(name), map[string]int{}
	for _, side := range sides {
		for _, h := range hunks {
			number := h[side].first - 1
			for line := range strings.Lines(h[side].text) {
				if number++; number == 1 {
					line = strings.TrimPrefix(line, "\ufeff")
				}
				hidden, ok := hiddenIn(strings.TrimRight(line, "\r\n"), where)
				if !ok {
					continue
				}
				if key := strings.TrimSpace(line); side == Before {
					had[key]++
				} else if had[key]--; had[key] < 0 {
					findings = append(findings, Finding{Opaque, name, number, "has a hidden character: " + describe(hidden)})
				}
			}
		}
	}
	return findings
}

func describe(r rune) string {
	if isDirectional(r) {
		return fmt.Sprintf("%U, which changes the direction of text", r)
	}
	return fmt.Sprintf("%U", r)
}

const (
	maxLinkTarget = 4096
	// maxLinkSteps bounds the requests that one link can cost, and ends a loop of links.
	maxLinkSteps = 64
)

// judgeLink spends a request only on a file whose text could be a link's target:
// one line, which either has no final newline or looks like a path out of the tree.
func judgeLink(f *file, text string) []Finding {
	line, rest, ended := strings.Cut(text, "\n")
	looksOutward := strings.HasPrefix(line, "../") || strings.HasPrefix(line, "/") && strings.Count(line, "/") > 1 &&
		!strings.Contains(line, " ")
	if line == "" || len(line) > maxLinkTarget || rest != "" || ended && !looksOutward || !f.source.isLink(f.Path) ||
		staysInTree(f.source, f.Path, line) {
		return nil
	}
	return []Finding{{Opaque, f.Path, 1, "is a link that leads out of the tree: " + quote(line)}}
}

// staysInTree follows a link one name at a time, as the system would, since ".." after another link goes up from that link's target.
func staysInTree(source *reader, link, target string) bool {
	here, left := link, []string(nil)
	for steps := 0; ; steps++ {
		if target != "" {
			if path.IsAbs(target) || strings.ContainsAny(target, `\:`) {
				return false
			}
			here, left, target = path.Dir(here), append(strings.Split(target, "/"), left...), ""
		}
		if len(left) == 0 {
			return true
		}
		name := left[0]
		if steps > maxLinkSteps || name == ".." && here == "." || strings.EqualFold(name, ".git") {
			return false
		}
		here, left = path.Join(here, name), left[1:]
		if name != ".." && name != "." && name != "" && source.isLink(here) {
			got := source.read(After, here)
			if got.problem != nil {
				return false
			}
			target = got.text
		}
	}
}

// A textKind is code or prose. Invisible characters that are ordinary in prose can disguise code.
type textKind bool

const (
	inCode  textKind = false
	inProse textKind = true
)

const (
	prose = "md markdown rst adoc txt tex csv tsv svg snap golden out log ansi stdout stderr srt vtt " +
		"po pot xlf xliff arb ftl resx strings stringsdict xcstrings"
	translatable = "json yml yaml toml xml properties ini"
)

var translations = anyOf(`(?i)(?:^|[/_.-])(?:locales?|i18n|l10n|intl|langs?|languages?|translations?|messages|strings)[/_.-]`)

func textKindOf(name string) textKind {
	return textKind(OneOf(prose, extension(name)) || OneOf(translatable, extension(name)) && translations.matches(name))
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
func hiddenIn(line string, where textKind) (hidden rune, found bool) {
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
