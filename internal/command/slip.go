package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/org/autoducks-action/internal/markdown"
)

const help = "help"

// A Slip is a comment that is no command, though it was meant for the action.
type Slip struct {
	Meant Verb // empty in a call for help
	Late  bool // the command is right, but does not start the comment
}

// SlipIn is for a comment that Parse does not take. A misspelt word counts only if it is all that the comment says,
// since "/running late" is no command.
func (g Grammar) SlipIn(comment string) (Slip, bool) {
	comment = markdown.UnixLines(comment)
	if _, _, found := g.cutMention(comment); found {
		return Slip{}, true
	}
	if word, rest, slashed := g.cutSlashed(opening(comment)); slashed {
		_, steering, _ := g.readOptions(Execute, rest, true)
		word = strings.ToLower(strings.TrimRight(word, ".,:;!?"))
		if verb, known := g.Lookup(word); known { // Only punctuation spoilt it.
			return Slip{Meant: verb}, true
		}
		meant, near := NearMiss(word, g.words())
		if verb, _ := g.Lookup(meant); steering == "" && (near || word == help || word == "" && g.Namespace != "") {
			return Slip{Meant: verb}, true
		}
	}
	for line := range strings.Lines(markdown.Spoken(comment)) {
		if verb, _, found := g.cutVerb(strings.TrimLeftFunc(line, isBlank)); found {
			return Slip{Meant: verb, Late: true}, true
		}
	}
	return Slip{}, false
}

// words lists all that name a verb.
func (g Grammar) words() []string {
	words := slices.Sorted(maps.Keys(g.Aliases))
	for _, verb := range All() {
		words = append(words, verb.Names()...)
	}
	return words
}

// Advice says what to type, in Markdown that quotes no input.
func (g Grammar) Advice(slip Slip, onPull bool) string {
	switch spelled := markdown.Code(g.Spell(slip.Meant)); {
	case slip.Meant == "" || onPull && !slip.Meant.OnPulls():
	case slip.Late:
		return "Nothing was started, since a command must begin its comment. Comment " + spelled + ", with any other text after it."
	default:
		return "Nothing was started. If you meant " + spelled + ", comment that."
	}
	here := verbsWhere(func(verb Verb) bool { return !onPull || verb.OnPulls() })
	return markdown.Paragraphs("Begin a comment with one of these commands, or ask a question after `@"+Name+"`:",
		markdown.Bullets(here, func(verb Verb) string { return markdown.Code(g.Spell(verb)) + ": " + verb.row().summary }))
}

// NearMiss finds the name that a word is probably a slip for.
func NearMiss(word string, names []string) (string, bool) {
	plain := strings.NewReplacer("_", "", "-", "", " ", "")
	typed := plain.Replace(strings.ToLower(word))
	for _, name := range names {
		meant := plain.Replace(strings.ToLower(name))
		slips := 1
		if len(meant) > 6 || sameLetters(typed, meant) { // Two swapped letters count as two edits.
			slips = 2
		}
		if len(typed) <= len(meant)+slips && levenshtein.ComputeDistance(typed, meant) <= slips {
			return name, true
		}
	}
	return "", false
}

func sameLetters(a, b string) bool {
	return len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
