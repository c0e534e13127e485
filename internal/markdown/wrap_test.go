package markdown_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/markdown"
)

func TestACommitsBodyIsWrapped(t *testing.T) {
	words := func(n int) string { return strings.TrimSpace(strings.Repeat("quäck ", n)) }
	url := "https://example.com/" + strings.Repeat("a", 80)
	for name, c := range map[string]struct{ text, want string }{
		"short lines":   {"One.\nTwo.\n\n- three", ""},
		"prose":         {words(14), words(12) + "\n" + words(2)},
		"wrapped wider": {words(13) + "\n" + words(13), words(12) + "\n" + words(12) + "\n" + words(2)},
		"a list":        {"- " + words(13) + "\n  more\n- next", "- " + words(11) + "\n  " + words(2) + " more\n- next"},
		"an address":    {"See " + url + " for more.", "See\n" + url + "\nfor more."},
		"a code span":   {words(11) + " `go test ./...`", words(11) + "\n`go test ./...`"},
		"a code block":  {"```\n" + words(20) + "\n```\n\n    " + words(20), ""},
		"a table":       {"| " + words(20) + " |", ""},
	} {
		if c.want == "" {
			c.want = c.text
		}
		if got := markdown.CommitBody(c.text); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestWrappingMakesNothingThatAProgramReads(t *testing.T) {
	live := regexp.MustCompile(`(?im)^(?:[\w-]+(?: CHANGE)? ?:|[/#\\]|---|::)|fixes\s+#|\[skip\s+ci\]|skip-checks\s*:`)
	for _, bait := range []string{
		"Signed-off-by: Max <max@example.com>", "Autoducks-Task: 3", "Judged-commit: abc", "Key : value", "BREAKING CHANGE: all", "/approve",
		"#12 is next", "---", "::error::x", "fixes #3", "[skip ci]", "skip-checks: true",
	} {
		for width := 40; width < 80; width++ {
			text := "So " + strings.Repeat("x", width) + " y " + bait + " " + strings.Repeat("z", 70)
			got := markdown.CommitBody(text)
			if live.MatchString(got) || strings.ReplaceAll(got, "\n", " ") != markdown.Plain(text) {
				t.Fatalf("%q became\n%s", bait, got)
			}
		}
	}
	if got := markdown.CommitBody("Judged-commit: abc"); live.MatchString(got) {
		t.Error(got)
	}
}
