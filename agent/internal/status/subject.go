package status

import (
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// Subject is the command that a status is about.
type Subject struct {
	Command       command.Command
	Commander     github.User
	Grammar       command.Grammar
	Cause         state.Trigger
	Why           string // Markdown: what a command that nobody typed is for
	Issue         int
	RepositoryURL string
	RunID         int64
}

// Name is the command as this repository spells it.
func (s Subject) Name() string { return s.Grammar.Spell(s.Command.Verbs()[0]) }

// RunURL is the address of the workflow run.
func (s Subject) RunURL() string { return fmt.Sprintf("%s/actions/runs/%d", s.RepositoryURL, s.RunID) }

// spell puts commands in the place of a hint's names. retry is the part of the chain that is left.
func (s Subject) spell(hint outcome.Hint, retry []command.Verb) string {
	names := []string{"{retry}", "`" + s.spellChain(retry) + "`"}
	for _, verb := range command.All() {
		names = append(names, "{"+string(verb)+"}", "`"+s.spellChain([]command.Verb{verb})+"`")
	}
	return strings.NewReplacer(names...).Replace(string(hint))
}

func (s Subject) spellChain(chain []command.Verb) string {
	text := s.Grammar.Spell(chain[0])
	if s.Command.Base != "" && chain[0].CallsModel() { // Until work has begun, nothing else remembers it.
		text += " base:" + s.Command.Base
	}
	separator := " #auto:"
	for _, verb := range chain[1:] {
		text += separator + string(verb)
		separator = "+"
	}
	return text
}
