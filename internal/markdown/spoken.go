package markdown

import (
	"github.com/yuin/goldmark/ast"
)

// Spoken is what the author says in their own voice. Quotes, code and HTML become NUL bytes, so every offset stays the same.
// A text that would be slow to parse says nothing.
func Spoken(text string) string {
	if slowToParse(text) {
		return ""
	}
	said := []byte(text)
	mute := func(e extent) { clear(said[e.start:e.end]) }
	quotes := 0
	_ = ast.Walk(parse(text), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := node.(type) {
		case *ast.Blockquote:
			quotes += map[bool]int{true: 1, false: -1}[entering]
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			mute(linesOf(n))
		case *ast.HTMLBlock:
			if mute(linesOf(n)); n.HasClosure() {
				mute(extent{n.ClosureLine.Start, n.ClosureLine.Stop})
			}
		case *ast.RawHTML:
			mute(extent{n.Segments.At(0).Start, n.Segments.At(n.Segments.Len() - 1).Stop})
		case *ast.Text:
			if quotes > 0 || n.Parent().Kind() == ast.KindCodeSpan {
				mute(extent{n.Segment.Start, n.Segment.Stop})
			}
		}
		return ast.WalkContinue, nil
	})
	return string(said)
}
