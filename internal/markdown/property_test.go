package markdown

import (
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

var (
	gfm          = goldmark.New(goldmark.WithExtensions(extension.GFM))
	renderedCode = regexp.MustCompile(`(?s)<code.*?</code>`)
	renderedTag  = regexp.MustCompile(`<[^>]*>`)
	liveProse    = regexp.MustCompile(`(?i)(?:^|[^a-z0-9])@[a-z0-9]|(?:fixes|close):?\s+(?:#|gh-|o/r#)\d`)
	liveRaw      = regexp.MustCompile(`(?im)<!--|##\[|^\s*::\w+::|depends-on:|\A\s*/\w`)
	livePlain    = regexp.MustCompile(`(?im)\[skip ci\]|^co-authored-by:|[\x00\r\x{200B}]`)
)

func render(t *testing.T, text string) string {
	var out strings.Builder
	if err := gfm.Convert([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func assertInert(t *testing.T, input, output string) {
	t.Helper()
	page := render(t, output+"\n\nAPPENDED")
	prose := html.UnescapeString(renderedTag.ReplaceAllString(renderedCode.ReplaceAllString(page, "\x01"), "\x01"))
	if liveRaw.MatchString(output) || liveProse.MatchString(prose) || !utf8.ValidString(output) ||
		strings.Contains(page, "raw HTML omitted") || strings.Contains(page, "<img") ||
		!strings.HasSuffix(page, "<p>APPENDED</p>\n") {
		t.Fatalf("not inert:\n input %q\noutput %q\n  page %q", input, output, page)
	}
}

func checkProperties(t *testing.T, text string, size int) {
	inert := Inert(text)
	assertInert(t, text, inert)
	assertInert(t, text, Block(text, text))
	assertInert(t, text, "- "+Line(text))

	cut := Cut(inert, size)
	assertInert(t, inert, cut)
	if len(cut) > size {
		t.Fatalf("Cut(%q, %d) = %q", inert, size, cut)
	}

	table := Table([]string{"a", "b", "c"}, [][]string{{Line(text), Code(text), "LAST"}})
	assertInert(t, text, table)
	if !strings.Contains(render(t, table), "</code></td>\n<td>LAST</td>") {
		t.Fatalf("%q left its cell: %q", text, table)
	}

	plain := Plain(text)
	if Plain(plain) != plain || liveProse.MatchString(plain) || livePlain.MatchString(plain) || liveRaw.MatchString(plain) {
		t.Fatalf("Plain(%q) = %q, then %q", text, plain, Plain(plain))
	}

	if visible := Visible(text); len(visible) > len(text) || utf8.ValidString(text) && Reveal(visible) != visible {
		t.Fatalf("Visible(%q) = %q", text, visible)
	}
}

var fragments = []string{
	"`", "`", "``", "```", "~~~", "~", "\n", "\n", "\n\n", "\r", " ", " ", "    ", "\t", "\\", "|", "\n-|-\n", "> ", "- ", "1. ", "*", "_",
	"@", "@octo", "&#64;", "&", "a", "<", ">", "<b>", "<!", "--", "<!--", "-->", "!", "[", "]", "(", ")", "](", "]:", `"`, "![a](b)",
	"http://a.test/", "www.a.test", "fixes", "close: ", "#", "#3", "GH-3", "o/r#3", "/close", "::", "::error::", "##[", ":",
	"Depends-On:", "Co-authored-by:", "[skip ci]", "\u200B", "\u200D", "\uFE0F", "\u00A0", "\x00", "\xff", "é", "❤",
}

func TestOutsideTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var text strings.Builder
		for range 1 + random.IntN(16) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		checkProperties(t, text.String(), random.IntN(60))
	}
}

func FuzzOutsideTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"www.a.test@octo", "a@b.test@octo", "AAA\nA&AA`{@A.00`", "a`b@c.test @octo`",
		"http://a.test/`@octo `", "[a](`) @octo `", "> ```\n@octo", "a|b\n-|-\n`|@octo`", "fix [fixes #3](a.test/o/r/issues/1)",
	} {
		f.Add(seed, uint8(20))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) { checkProperties(t, text, int(size)) })
}
