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
	if err := d.Grammar.AddAlias(name, verb); err != nil {
		n.failf("%v", err)
	}
}

// shellAgents are keys of per_agent in the shell version. Each is ignored, unless a verb here has that name.
const shellAgents = "rework defer resolve product triage merge update agent"

func (d *draft) perAgent() shape {
	var keys []key
	for _, verb := range append(command.All(), command.Approve) {
		for _, name := range verb.PerAgentNames() {
			access := new(Access)
			keys = append(keys, key{name: name, shape: strict(accessKeys(access)...).then(func(n node) { d.addAccess(n, verb, *access) })})
		}
	}
	for name := range strings.FieldsSeq(shellAgents) {
		if !slices.ContainsFunc(keys, func(k key) bool { return k.name == name }) {
			keys = append(keys, key{name: name, shape: shared()})
		}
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
