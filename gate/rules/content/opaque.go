package content

import (
	"fmt"
	"strings"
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

func isPicture(name string) bool { return oneOf(picturesAndFonts, extension(name)) }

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
	for _, start := range programsAndArchives {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return len(text) > 257 && strings.HasPrefix(text[257:], "ustar")
}

// newHiddenCharacters gives the lines with one that the file did not have before.
func newHiddenCharacters(name string, hunks []hunk) []Finding {
	var findings []Finding
	where, had := settingOf(name), map[string]int{}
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
