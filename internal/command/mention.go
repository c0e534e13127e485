package command

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
)

// Name is what people can call the action after an @, whatever its login.
const Name = "autoducks"

var (
	mention         = lazy.Regexp(`(?i)(?:^|[\s(\x{a0}\x{feff}\x{200b}])(@([a-z\d-]+)(?:\[bot\])?)([\w/]?)`)
	endsASentence   = lazy.Regexp(`(?i)(?:^|[\n.!?,:;]|\b(?:hey|hi|please))[\s\x{a0}\x{feff}\x{200b}]*$`)
	politeBeginning = lazy.Regexp(`(?i)^[\s\x{a0},:]*(?:(?:can|could|would) you\s+)?(?:please,?\s+)?`)
)

// As is the grammar of an action with that login. Only an App's name is its own: a personal token's is also a person's.
func (g Grammar) As(login string) Grammar {
	if app, isBot := strings.CutSuffix(login, "[bot]"); isBot && app != "github-actions" {
		g.App = app
	}
	return g
}

// Mentions reports whether the comment may mention anyone. One that starts with an HTML comment, as the action's own do, does not count.
func Mentions(comment string) bool {
	return !strings.HasPrefix(comment, "<!--") && strings.Contains(comment, "@") && mention().MatchString(comment)
}

// cutMention splits a comment at the first mention of the action outside quotes and code.
func (g Grammar) cutMention(comment string) (before, after string, found bool) {
	find := func(text string) []int {
		for _, at := range mention().FindAllStringSubmatchIndex(text, -1) {
			if name := text[at[4]:at[5]]; at[6] == at[7] && (strings.EqualFold(name, Name) || strings.EqualFold(name, g.App)) {
				return at
			}
		}
		return nil
	}
	if !Mentions(comment) || find(comment) == nil { // Most comments need no parsing.
		return "", "", false
	}
	at := find(markdown.Spoken(comment))
	if at == nil {
		return "", "", false
	}
	return comment[:at[2]], comment[at[3]:], true
}

// parseMention takes a verb only where the mention begins a sentence, so that "Should @autoducks close this?" closes nothing.
func (g Grammar) parseMention(comment string) (Command, error) {
	before, after, found := g.cutMention(comment)
	if !found {
		return Command{}, ErrNotACommand
	}
	line, below, _ := strings.Cut(politeBeginning().ReplaceAllString(after, ""), "\n")
	word, rest := cutWord(line)
	rest += "\n" + below
	word = strings.TrimRight(strings.TrimPrefix(word, "/"), ".,:!")
	if verb, known := g.Lookup(word); known && endsASentence().MatchString(before) {
		command, err := g.parseAfter(verb, rest)
		if before = strings.TrimFunc(before, isBlank); err == nil && before != "" {
			command.Steering = strings.TrimSpace(before + "\n" + command.Steering)
		}
		command.ByMention = true
		return command, err
	}
	if strings.TrimFunc(before+rest, isBlank) == "" && (word == "" || strings.EqualFold(word, help)) {
		return Command{}, ErrNotACommand // SlipIn takes it for a call for help.
	}
	return Command{Verb: Ask, Steering: strings.TrimFunc(comment, isBlank), ByMention: true, NamesNoVerb: true}, nil
}
