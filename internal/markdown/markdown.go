// Package markdown keeps text from users and from the model as text, wherever
// it is written: in comments, tables, commit messages and prompts.
package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/org/autoducks-action/internal/lazy"
)

var breaksShown = strings.NewReplacer("\n", "<U+000A>", "\r", "<U+000D>", "\t", "<U+0009>")

// Code returns text as one code span that is safe in a table cell. Control and
// invisible characters are shown as Reveal shows them.
func Code(text string) string {
	text = breaksShown.Replace(Reveal(text))
	text = escapePipes(noMachineSyntax(strings.ToValidUTF8(text, "\uFFFD")))
	ticks := strings.Repeat("`", longestRun(text, '`')+1)
	switch {
	case text == "":
		text = " "
	case strings.Trim(text, "` ") != text && strings.Trim(text, " ") != "":
		text = " " + text + " " // Markdown takes one space off each end
	}
	return ticks + text + ticks
}

// Block returns text as a fenced code block that the text cannot close. It must
// start a line, and it ends without a line break.
func Block(lang, text string) string {
	text = strings.ToValidUTF8(Reveal(UnixLines(text)), "\uFFFD")
	return noMachineSyntax(fenced(lang, text))
}

func fenced(lang, text string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	fence := strings.Repeat("`", max(3, longestRun(text, '`')+1))
	return fence + highlightOnly(lang) + "\n" + text + fence
}

var languageName = lazy.Regexp(`^[\w+#.-]{1,24}$`)

// highlightOnly drops a language that GitHub would draw instead of showing its text.
func highlightOnly(lang string) string {
	switch strings.ToLower(lang) {
	case "mermaid", "math", "geojson", "topojson", "stl":
		return ""
	}
	return languageName().FindString(lang)
}

// Table lays out cells that are safe already, such as those of Line and Code.
// Short rows are padded. It ends with a line break.
func Table(header []string, rows [][]string) string {
	var out strings.Builder
	writeRow := func(cells []string) {
		out.WriteString("| " + strings.Join(cells, " | ") + " |")
		out.WriteString(strings.Repeat(" |", max(0, len(header)-len(cells))) + "\n")
	}
	writeRow(header)
	out.WriteString("|" + strings.Repeat(" --- |", len(header)) + "\n")
	for _, row := range rows {
		writeRow(row)
	}
	return out.String()
}

const cutNote = "… (cut)"

// Cut returns text if it fits in maxBytes, and otherwise its start with a note
// that it was cut. It leaves no code block or span open, so inert text stays inert.
func Cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	for room := maxBytes - len(cutNote); room >= 0; {
		for room > 0 && !utf8.RuneStart(text[room]) {
			room--
		}
		cut := closeCode(text[:room]) + cutNote
		if len(cut) <= maxBytes {
			return cut
		}
		// Shortening by a share as well bounds the rounds when fences are huge.
		room -= max(len(cut)-maxBytes, (maxBytes-room)/2)
	}
	return "..."[:max(0, min(3, maxBytes))]
}

// closeCode closes the block, or drops the span, that the end of text is inside.
func closeCode(text string) string {
	var open fence
	last, lastIsFence := "", false
	for line := range strings.SplitSeq(text, "\n") {
		last, lastIsFence = line, open.marks != ""
		if !lastIsFence {
			open = opensFence(line)
		} else if open.closedBy(line) {
			open = fence{}
		}
	}
	switch {
	case open.marks != "":
		return strings.TrimSuffix(text, "\n") + "\n" + open.indent + open.marks + "\n"
	case lastIsFence:
		return text + "\n"
	}
	runs := indexBackticks(last)
	for at := 0; at < len(last); at++ {
		if last[at] == '`' {
			end := runs.spanEnd(last, at)
			if end == 0 {
				return text[:len(text)-len(last)+at]
			}
			at = end - 1
		}
	}
	return text
}
