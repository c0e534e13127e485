package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
)

// Name is what people can call the action after an @, whatever its login.
const Name = "autoducks"

var (
	mention = lazy.Regexp(`(?i)(?:^|[\s(*\x{a0}\x{feff}\x{200b}])(@([a-z\d-]+)(?:\[bot\])?)([\w/]?)`)
	// A verb counts only where the mention begins a sentence, so that "Should @autoducks close this?" closes nothing.
	endsASentence       = lazy.Regexp(`(?i)(?:^|[\n.!?,:;]|\b(?:hey|hi|ok|okay|please))[\s\x{a0}\x{feff}\x{200b}]*$`)
	onlyPointsToTheWork = lazy.Regexp(`(?i)^(?:[\s,]+(?:this|it|the|issue|pr|on|work|working|now|please))*\s*(?:[.!].*)?$`)
	politeBeginning     = lazy.Regexp(`(?i)^[\s\x{a0},:*]*(?:(?:can|could|would) you\s+)?(?:please,?\s+)?`)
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
	names, lower := []string{Name, strings.ToLower(cmp.Or(g.App, Name))}, strings.ToLower(comment)
	if !strings.Contains(lower, "@"+names[0]) && !strings.Contains(lower, "@"+names[1]) || !Mentions(comment) { // Most need no parsing.
		return "", "", false
	}
	for _, at := range mention().FindAllStringSubmatchIndex(markdown.Spoken(comment), -1) {
		if at[6] == at[7] && slices.Contains(names, strings.ToLower(comment[at[4]:at[5]])) {
			return comment[:at[2]], comment[at[3]:], true
		}
	}
	return "", "", false
}

// parseMention takes the comment for a question unless a verb follows the mention.
func (g Grammar) parseMention(comment string) (Command, error) {
	before, after, found := g.cutMention(comment)
	if !found {
		return Command{}, ErrNotACommand
	}
	line, below, _ := strings.Cut(politeBeginning().ReplaceAllString(after, ""), "\n")
	typed, rest := cutWord(line)
	word, slashed := strings.CutPrefix(strings.ToLower(strings.TrimRight(typed, ".,:!?")), "/")
	verb, known := g.Lookup(word)
	switch before = strings.TrimRight(before, "*"); {
	case known && (slashed || endsASentence().MatchString(before) && g.meansTheVerb(word, line[len(typed):], typed[len(typed)-1])):
		command, err := g.parseAfter(verb, rest+"\n"+below)
		if before = strings.TrimFunc(before, isBlank); err == nil && before != "" {
			command.Steering = strings.TrimSpace(before + "\n" + command.Steering)
		}
		command.ByMention = true
		return command, err
	case strings.TrimFunc(before+rest+below, isBlank) == "" && (word == "" || word == help || slashed):
		return Command{}, ErrNotACommand // SlipIn takes it for a call for help.
	}
	return Command{Verb: Ask, Steering: strings.TrimFunc(comment, isBlank), ByMention: true, NamesNoVerb: true}, nil
}

// meansTheVerb tells "close this" from "close the file handle", and "design it" from "design looks fine".
// Only a verb that takes steering may be followed by a sentence, and only under its own name or the repository's.
func (g Grammar) meansTheVerb(word, rest string, lastOfWord byte) bool {
	verb, _ := g.Lookup(word)
	_, isAlias := g.Aliases[word]
	switch {
	case verb.CallsModel() && (isAlias || word == string(verb)):
		return true
	case verb == Stop && strings.ContainsRune(".,:!", rune(lastOfWord)):
		return true
	}
	return lastOfWord != '?' && onlyPointsToTheWork().MatchString(rest)
}

// NamesAVerb is false for a comment that is no command, and for a mention that is only taken for a question.
func (g Grammar) NamesAVerb(comment string) bool {
	command, _ := g.Parse(comment)
	return command.Verb != "" && !command.NamesNoVerb
}
