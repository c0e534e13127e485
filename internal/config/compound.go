package config

import (
	"cmp"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/state"
)

// This file holds the keys whose parts must agree with one another.

func (d *draft) triggers() shape {
	var keys []key
	var later []func()
	for _, verb := range command.All() {
		aliases := list(new([]string), func(name *string) shape {
			return text(name, commandWord).then(func(n node) { d.addAlias(n, *name, verb) })
		})
		for _, name := range verb.ConfigNames() {
			read := aliases
			if isFromShell(name) { // It was ignored once, so it yields to the other keys, and its mistakes only warn.
				read.read = func(n node) { later = append(later, func() { n.leniently(aliases.read) }) }
			}
			keys = append(keys, key{name: name, shape: read})
		}
	}
	return shared(keys...).then(func(node) {
		for _, read := range later {
			read()
		}
	})
}

func (d *draft) addAlias(n node, name string, verb command.Verb) {
	if err := d.Grammar.AddAlias(name, verb); err != nil {
		n.failf("%v", err)
	}
}

func (d *draft) labelsDiffer(n node) {
	ready, hold := d.Merge.ReadyLabel, d.Merge.HoldLabel
	if strings.EqualFold(ready, hold) || strings.EqualFold(ready, state.CrossRepoLabel) || strings.EqualFold(hold, state.CrossRepoLabel) {
		n.failf("ready_label, hold_label and %s must be three different labels; rename one", state.CrossRepoLabel)
	}
}

func checkCommand(entry *Check) shape {
	return shared(
		key{name: "name", shape: text(&entry.Name, anyText)},
		key{name: "run", shape: text(&entry.Run, anyText)},
	).then(func(n node) {
		if entry.Run == "" {
			n.failf(`has no command; add "run"`)
		}
		entry.Name = cmp.Or(entry.Name, entry.Run)
	})
}
