// Package command reads commands: /verb [options] [steering text], or the same after a mention of the action.
package command

import (
	"slices"
	"strconv"
	"strings"
)

// Command is one parsed slash command. An option that was not given is zero.
type Command struct {
	Verb     Verb
	Chain    []Verb // what #auto: runs afterwards, in order
	Engine   string
	Model    string
	Effort   string
	Turns    int
	Mode     string // "waves" or "sequential"
	Base     string // the branch that the work starts from and goes to
	Vouch    bool
	Thread   bool // the vouch is also for the author's comments
	Steering string

	Agent        string // the name after /agent, in lower case
	OnlyComments bool   // that agent's file says that it pushes nothing

	ByMention   bool // it was given after an @, and not with a slash
	NamesNoVerb bool // so it is a question
}

// Verbs is the verb and then its chain.
func (c Command) Verbs() []Verb {
	if c.Agent != "" {
		c.Verb = AgentNamed(c.Agent)
	}
	return append([]Verb{c.Verb}, c.Chain...)
}

// Corrects reports whether the command asks for the work to be other than it is. Until that is done, the work must not be merged.
func (c Command) Corrects() bool {
	return c.Verb == Fix || c.Agent != "" && !c.OnlyComments || c.Steering != "" && slices.Contains(c.Verbs(), Execute)
}

// MayBeARequest holds for a mention with neither a verb nor a question mark. Its place may give it a better meaning than /ask.
func (c Command) MayBeARequest() bool { return c.NamesNoVerb && !strings.Contains(c.Steering, "?") }

// OnlyTalks reports whether the command leaves the work where it is, whatever it finds.
func (c Command) OnlyTalks() bool {
	return len(c.Chain) == 0 && (c.OnlyComments || slices.Contains([]Verb{Ask, Review, Defer}, c.Verb))
}

// Options is what a person types after the verb to give the command's options and its chain again. A vouch is never repeated.
func (c Command) Options() (typed string) {
	turns := strings.TrimPrefix(strconv.Itoa(c.Turns), "0")
	for _, option := range [][2]string{
		{"engine", c.Engine}, {"model", c.Model}, {"effort", c.Effort}, {"turns", turns}, {"mode", c.Mode}, {"base", c.Base},
		{"#auto", strings.Join(words(c.Chain), "+")},
	} {
		if option[1] != "" {
			typed += " " + option[0] + ":" + option[1]
		}
	}
	return typed
}

// JoinedVerbs is the authorize step's chain output, such as architect+engineer.
func (c Command) JoinedVerbs() string { return strings.Join(words(c.Verbs()), "+") }

func words(verbs []Verb) (names []string) {
	for _, verb := range verbs {
		names = append(names, string(verb.Plain()))
	}
	return names
}
