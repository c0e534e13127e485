// Package command reads slash commands: /verb [options] [steering text].
package command

import (
	"slices"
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

// JoinedVerbs is the gate's chain output, such as architect+engineer.
func (c Command) JoinedVerbs() string { return strings.Join(words(c.Verbs()), "+") }

func words(verbs []Verb) (names []string) {
	for _, verb := range verbs {
		names = append(names, string(verb.Plain()))
	}
	return names
}
