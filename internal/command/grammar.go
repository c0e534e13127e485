package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Grammar is how one repository spells its commands.
type Grammar struct {
	Namespace string          // with "quack", commands read /quack execute
	Aliases   map[string]Verb // the repository's own, in lower case
	Bases     []string        // the names and patterns of the branches that base: may name
	App       string          // the name of the App that the action acts as
}

// Lookup finds the verb that a word names, in any letter case. The repository's aliases come first.
func (g Grammar) Lookup(word string) (Verb, bool) {
	word = strings.ToLower(word)
	if verb, known := g.Aliases[word]; known {
		return verb, true
	}
	for _, r := range table {
		if slices.Contains(r.verb.Names(), word) {
			return r.verb, true
		}
	}
	return "", false
}

// reservedWords cannot be an alias for another verb. Never add one: it may already be some repository's alias.
var reservedWords = []string{"architect", "design", "engineer", "tactics", "execute", "run", "work", "fix", "review", "revert", "close"}

// AddAlias gives the verb another word, which is in lower case. The error says what to do.
func (g *Grammar) AddAlias(word string, verb Verb) error {
	if word == "" || word == string(Approve) {
		return fmt.Errorf("%q cannot be an alias; choose another word", word)
	}
	_, isAlias := g.Aliases[word]
	if taken, _ := g.Lookup(word); taken != verb && (isAlias || slices.Contains(reservedWords, word)) {
		return fmt.Errorf("%q already means %s; choose another word", word, taken)
	}
	if g.Aliases == nil {
		g.Aliases = map[string]Verb{}
	}
	g.Aliases[word] = verb
	return nil
}

// Spell is what a person types to run the verb.
func (g Grammar) Spell(verb Verb) string {
	return strings.TrimSpace(g.SpellWord(g.wordFor(verb.Plain())) + " " + verb.AgentName())
}

// SpellWord is what a person types to give the word as a command.
func (g Grammar) SpellWord(word string) string {
	if g.Namespace == "" {
		return "/" + word
	}
	return "/" + g.Namespace + " " + word
}

// wordFor is the verb's own name, unless an alias has taken that and the verb has another word.
func (g Grammar) wordFor(verb Verb) string {
	for _, word := range append(verb.Names(), slices.Sorted(maps.Keys(g.Aliases))...) {
		if meant, _ := g.Lookup(word); meant == verb {
			return word
		}
	}
	return string(verb)
}
