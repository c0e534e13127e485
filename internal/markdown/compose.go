package markdown

import (
	"fmt"
	"slices"
	"strings"
)

// Paragraphs joins the parts that are not empty.
func Paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		kept = append(kept, strings.Trim(part, "\n"))
	}
	return strings.Join(slices.DeleteFunc(kept, func(part string) bool { return part == "" }), "\n\n")
}

// Folded hides the parts until the reader clicks the summary.
func Folded(summary string, parts ...string) string {
	return Paragraphs("<details><summary>"+summary+"</summary>", Paragraphs(parts...), "</details>")
}

// Bullets is a list with one line for each item.
func Bullets[Item any](items []Item, render func(Item) string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + render(item) + "\n")
	}
	return list.String()
}

// Quote is Inert, as a block quote.
func Quote(text string) string { return "> " + strings.ReplaceAll(Inert(text), "\n", "\n> ") }

const maxTitleRunes = 72

// Title makes one short, harmless line of anyone's words, for a commit, an issue or a pull request.
func Title(text string) string {
	return Plain(fmt.Sprintf("%.*s", maxTitleRunes, strings.Join(strings.Fields(text), " ")))
}

// Count is a number and its noun, such as "2 branches".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
