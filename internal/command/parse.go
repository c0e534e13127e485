package command

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
)

// ErrNotACommand is Parse's answer to an ordinary comment.
var ErrNotACommand = errors.New("the comment does not start with a command")

// Possible reports whether the comment could be a command in any grammar.
func Possible(comment string) bool {
	return IsSlashed(comment) || Mentions(comment)
}

// IsSlashed reports whether the comment starts as a command does, whichever tool it is for.
func IsSlashed(comment string) bool {
	first, _ := cutWord(opening(comment))
	name, slashed := strings.CutPrefix(first, "/")
	return slashed && IsWord(name)
}

var slashedLine = lazy.Regexp(`(?m)(?:^|\r)[\s\x{a0}\x{feff}\x{200b}]*/[\pL\d_-]+(?:[\s\x{a0}.,:;!?]|$)`)

// MayBeForUs also holds for a comment that could be a slip in any grammar.
func MayBeForUs(comment string) bool {
	return Possible(comment) || !strings.HasPrefix(comment, "<!--") && slashedLine().MatchString(comment)
}

// opening is the comment from its first word on, or "" if GitHub shows that word as indented code.
func opening(comment string) string {
	text := strings.TrimLeftFunc(comment, isBlank)
	blanks := comment[:len(comment)-len(text)]
	indent := blanks[strings.LastIndexAny(blanks, "\r\n")+1:]
	if strings.HasPrefix(indent, "    ") || strings.HasPrefix(strings.TrimLeft(indent, " "), "\t") {
		return ""
	}
	return text
}

// IsWord reports whether the text can be a namespace or an alias.
func IsWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
}

// Parse reads a comment. The error is ErrNotACommand, or else it is about an option: then
// the command holds its verb alone, and the error lists the good values and quotes no input.
func (g Grammar) Parse(comment string) (Command, error) {
	comment = markdown.UnixLines(comment)
	line, below, _ := strings.Cut(opening(comment), "\n")
	if verb, line, found := g.cutVerb(line); found {
		return g.parseAfter(verb, line+"\n"+below)
	}
	return g.parseMention(comment)
}

// parseAfter reads what follows the verb.
func (g Grammar) parseAfter(verb Verb, text string) (Command, error) {
	line, below, _ := strings.Cut(text, "\n")
	var agent string
	if verb == Agent {
		agent, line = g.cutAgentName(line)
	}
	command, steering, err := g.readOptions(verb, line, true)
	if steering != "" { // In a sentence, "high" or "haiku" is just a word.
		command, steering, err = g.readOptions(verb, line, false)
	}
	if err = cmp.Or(err, CheckPair(command.Engine, command.Model)); err != nil {
		return Command{Verb: verb}, err
	}
	command.Agent, command.Steering = agent, strings.TrimFunc(steering+"\n"+below, isBlank)
	return command, nil
}

func (g Grammar) cutVerb(line string) (verb Verb, rest string, found bool) {
	word, rest, slashed := g.cutSlashed(line)
	verb, found = g.Lookup(word)
	return verb, rest, slashed && found
}

// cutSlashed splits off the word in the place of a verb, if the text starts as our commands do.
func (g Grammar) cutSlashed(text string) (word, rest string, slashed bool) {
	first, rest := cutWord(text)
	if word, slashed = strings.CutPrefix(first, "/"); g.Namespace != "" {
		slashed = slashed && strings.EqualFold(word, g.Namespace)
		word, rest = cutWord(rest)
	}
	return word, rest, slashed
}

// cutAgentName takes out the first word that is no option. One that cannot be a folder's name gives "", so no name leaves the folder.
func (g Grammar) cutAgentName(line string) (name, others string) {
	_, rest, _ := g.readOptions(Agent, line, false)
	name, after := cutWord(rest)
	if name = strings.ToLower(strings.TrimRight(name, ":,.")); !IsAgentName(name) {
		name = ""
	}
	return name, line[:len(line)-len(rest)] + after
}

const maxAgentName = 64

// IsAgentName reports whether the text can name one of the repository's agents, and so its folder.
func IsAgentName(text string) bool {
	return text != "" && len(text) <= maxAgentName && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// cutWord splits off the first word and the blanks after it.
func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, isBlank)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeftFunc(text[end:], isBlank)
}

// isBlank includes what pasting leaves behind unseen: a byte order mark or a zero-width space.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }
