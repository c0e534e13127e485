package config

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/org/autoducks-action/internal/command"
)

// shellAgents are verbs of the shell version. An unknown key in the entry for one is only a warning, so that its config loads.
const shellAgents = "rework defer resolve product triage merge update agent"

func isFromShell(name string) bool { return slices.Contains(strings.Fields(shellAgents), name) }

func isPerAgentKey(name string) bool {
	return slices.ContainsFunc(append(command.All(), command.Approve), func(verb command.Verb) bool {
		return slices.Contains(verb.PerAgentNames(), name)
	})
}

// perAgent takes the name of one of the repository's agents only if that exists, so that a slip in a verb's name is still a mistake.
func (d *draft) perAgent() shape {
	var keys []key
	var renamed []func(node)
	for _, verb := range append(command.All(), command.Approve) {
		for _, name := range verb.PerAgentNames() {
			add := func(n node, access Access) { d.addAccess(n, verb, access) }
			if isFromShell(name) && name != string(verb) {
				add = func(entry node, access Access) {
					renamed = append(renamed, func(all node) { d.addYielding(node{entry.value, entry.key, all.findings}, verb, access) })
				}
			}
			keys = append(keys, accessEntry(name, add))
		}
	}
	for name := range strings.FieldsSeq(shellAgents) {
		if !isPerAgentKey(name) {
			keys = append(keys, key{name: name, shape: shared()})
		}
	}
	block := strict(keys...)
	block.schema["additionalProperties"] = strict(accessKeys(new(Access))...).schema
	block.read = func(n node) {
		strict(append(d.agentEntries(n), keys...)...).read(n)
		for _, add := range renamed {
			add(n)
		}
	}
	return block
}

func (d *draft) agentEntries(n node) (keys []key) {
	object, ok := n.value.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	for _, member := range object.Members {
		literal, _ := member.Name.Value.(hujson.Literal)
		if name := literal.String(); command.IsAgentName(name) && !isPerAgentKey(name) && d.hasFile(AgentPath(name)) {
			keys = append(keys, accessEntry(name, func(n node, access Access) { d.addAccess(n, command.AgentNamed(name), access) }))
		}
	}
	return keys
}

func accessEntry(name string, add func(node, Access)) key {
	access := new(Access)
	return key{name: name, shape: block(!isFromShell(name), accessKeys(access)).then(func(n node) { add(n, *access) })}
}

// addYielding is addAccess for an entry that once did nothing: its deny list adds, and its other lists give way to the verb's own.
func (d *draft) addYielding(n node, verb command.Verb, added Access) {
	own := d.Security.PerAgent[verb]
	n.leniently(func(n node) { d.addAccess(n, verb, added) }) // This warns where the two differ.
	d.Security.PerAgent[verb] = added.under(own)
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
