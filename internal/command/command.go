// Package command reads slash commands: /verb [options] [steering text].
package command

// Verb is something that a person can ask for.
type Verb string

// The verbs, by their own names.
const (
	Architect Verb = "architect"
	Engineer  Verb = "engineer"
	Execute   Verb = "execute"
	Fix       Verb = "fix"
	Review    Verb = "review"
	Revert    Verb = "revert"
	Close     Verb = "close"
	// Approve is no command of its own: it names who may release a hold of the merge gates.
	Approve Verb = "approve"
)

// CallsModel reports whether the verb hands text to a model.
func (v Verb) CallsModel() bool { return v != Revert && v != Close && v != Approve }

// Command is one parsed slash command. An option that was not given is zero.
type Command struct {
	Verb     Verb
	Chain    []Verb // what #auto: runs afterwards, in order
	Model    string
	Effort   string
	Turns    int
	Mode     string // "waves" or "sequential"
	Vouch    bool
	Steering string
}

// Verbs is the verb and then its chain.
func (c Command) Verbs() []Verb { return append([]Verb{c.Verb}, c.Chain...) }

// Grammar is how one repository spells its commands.
type Grammar struct {
	Namespace string          // with "quack", commands read /quack execute
	Aliases   map[string]Verb // the repository's own, in lower case
}

// Spell is what a person types to run the verb.
func (g Grammar) Spell(verb Verb) string {
	if g.Namespace == "" {
		return "/" + string(verb)
	}
	return "/" + g.Namespace + " " + string(verb)
}
