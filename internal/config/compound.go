package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
)

// This file holds the keys whose parts must agree with one another.

func (d *draft) triggers() shape {
	var keys []key
	for _, verb := range command.All() {
		alias := func(name *string) shape {
			return text(name, commandWord).then(func(n node) { d.addAlias(n, *name, verb) })
		}
		keys = append(keys, key{name: string(verb), shape: list(new([]string), alias)})
	}
	return shared(keys...)
}

func (d *draft) addAlias(n node, name string, verb command.Verb) {
	switch taken, known := d.Grammar.Lookup(name); {
	case name == "" || name == string(command.Approve):
		n.failf("%q cannot be an alias; choose another word", name)
	case known && taken != verb:
		n.failf("%q already means %s; choose another word", name, taken)
	case d.Grammar.Aliases == nil:
		d.Grammar.Aliases = map[string]command.Verb{name: verb}
	default:
		d.Grammar.Aliases[name] = verb
	}
}

func (d *draft) perAgent() shape {
	var keys []key
	entry := func(name string, verb command.Verb) {
		access := new(Access)
		keys = append(keys, key{name: name, shape: strict(accessKeys(access)...).then(func(n node) { d.addAccess(n, verb, *access) })})
	}
	for _, verb := range append(command.All(), command.Approve) {
		entry(string(verb), verb)
	}
	entry("maestro", command.Execute)
	entry("developer", command.Execute)
	entry("reviewer", command.Review)
	for name := range strings.FieldsSeq("rework defer resolve product triage merge update agent") { // Only the shell version has these.
		keys = append(keys, key{name: name, shape: shared()})
	}
	return strict(keys...)
}

// addAccess joins the entries that name one verb. It does not choose between two lists of whom to trust.
func (d *draft) addAccess(n node, verb command.Verb, added Access) {
	agreed := func(earlier, later []string) []string {
		if later == nil {
			return earlier
		}
		if earlier != nil && !slices.Equal(slices.Sorted(slices.Values(earlier)), slices.Sorted(slices.Values(later))) {
			n.failf("differs from an earlier entry that also means %s; keep one, named %q", verb, verb)
		}
		return later
	}
	if d.Security.PerAgent == nil {
		d.Security.PerAgent = map[command.Verb]Access{}
	}
	earlier := d.Security.PerAgent[verb]
	d.Security.PerAgent[verb] = Access{
		agreed(earlier.Associations, added.Associations), agreed(earlier.Allow, added.Allow), slices.Concat(earlier.Deny, added.Deny),
	}
}

func (d *draft) labelsDiffer(n node) {
	ready, hold := d.Merge.ReadyLabel, d.Merge.HoldLabel
	if strings.EqualFold(ready, hold) || strings.EqualFold(ready, CrossRepoLabel) || strings.EqualFold(hold, CrossRepoLabel) {
		n.failf("ready_label, hold_label and %s must be three different labels; rename one", CrossRepoLabel)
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
