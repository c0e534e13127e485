package markdown

import (
	"slices"
	"strings"
	"testing"
)

func TestImports(t *testing.T) {
	text := "@a.md\r\nSee @../b.md, **@c.md** and (@my\\ notes.md#part).\nme@host.test `x @no` <!-- @no -->\n\n```\n@no\n```\n\n    @no\n- @d"
	if got := strings.Join(Imports(text), "|"); got != "a.md|../b.md|c.md|my notes.md|d" {
		t.Error(got)
	}
}

func TestPictures(t *testing.T) {
	text := "![x](a \"t\") [link](no) `![x](no)` <IMG width=1 src='b'> ![x][r]\r\n\r\n<p>\n<img\nsrc=\"d?e&amp;f\" />\n</p>\n\n" +
		"```\n<img src=no>\n```\n<video src=no>\n\n![Uploading…]()\n\n[r]: c"
	if got := strings.Join(Pictures(text), "|"); got != "a|b|c|d?e&f" {
		t.Error(got)
	}
}

func TestClosedByTakesOnlyWhatAKeywordCloses(t *testing.T) {
	const text = "See #1. Fixes #2, closes: acme/pond#3 and resolves https://github.com/acme/pond/issues/4.\n" +
		"Fixes other/pond#5, `fixes #6` <!-- Closes #7 -->"
	if got := ClosedBy(text, "https://github.com/acme/pond"); !slices.Equal(got, []int{2, 3, 4}) {
		t.Error(got)
	}
}
