package config

import (
	"maps"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
)

// The associations that access to the repository can stand in for.
const (
	Owner        = "OWNER"
	Member       = "MEMBER"
	Collaborator = "COLLABORATOR"
)

// IsInsider reports whether GitHub calls the person an owner, a member or a collaborator.
func IsInsider(person github.User) bool {
	return slices.Contains([]string{Owner, Member, Collaborator}, person.Association)
}

// Associations lists every relation to a repository that GitHub reports.
func Associations() []string {
	return []string{Owner, Member, Collaborator, "CONTRIBUTOR", "FIRST_TIME_CONTRIBUTOR", "FIRST_TIMER", "MANNEQUIN", "NONE"}
}

// What may happen to an issue whose author is not trusted.
const (
	AuthorsNeedVouch = "vouch"
	AuthorsDenied    = "deny"
)

// Security says who may run what.
type Security struct {
	Global           Access
	PerAgent         map[command.Verb]Access // a nil list was not given; an empty one is nobody
	Codeowners       bool
	UntrustedAuthors string
	Policy           *Security // what the config extends, or nil; it must admit a person too
}

// Access is three lists. Names are in lower case, as login or org/slug.
type Access struct{ Associations, Allow, Deny []string }

// inherit takes from the policy the lists that the repository left out, and all who are denied.
// A global list of the repository's also replaces the policy's for each verb, or it could not narrow those.
func (s *Security) inherit(policy Security) {
	entries := map[command.Verb]Access{}
	maps.Copy(entries, s.PerAgent)
	for verb, entry := range policy.PerAgent {
		if s.Global.Associations != nil {
			entry.Associations = nil
		}
		if s.Global.Allow != nil {
			entry.Allow = nil
		}
		entries[verb] = entry.under(entries[verb])
	}
	s.Global, s.PerAgent, s.Policy = policy.Global.under(s.Global), entries, &policy
}

// For is the access to one verb. An agent's entry lies over that of the verb agent, which lies over the global one.
func (s Security) For(verb command.Verb) Access {
	access := Access{s.inheritedAssociations(verb), s.Global.Allow, s.Global.Deny}.under(s.PerAgent[verb.Plain()])
	if verb != verb.Plain() {
		return access.under(s.PerAgent[verb])
	}
	return access
}

// Verbs lists all that trust can differ for: the commands, approve, and each agent that has an entry.
func (s Security) Verbs() []command.Verb {
	named := slices.DeleteFunc(slices.Sorted(maps.Keys(s.PerAgent)), func(verb command.Verb) bool { return verb == verb.Plain() })
	return slices.Concat(command.All(), []command.Verb{command.Approve}, named)
}

// under lays a narrower entry over this one: its deny list adds, and its other lists replace.
func (a Access) under(own Access) Access {
	a.Deny = slices.Concat(a.Deny, own.Deny)
	if own.Associations != nil {
		a.Associations = own.Associations
	}
	if own.Allow != nil {
		a.Allow = own.Allow
	}
	return a
}

// inheritedAssociations keeps the verbs that destroy work to owners and members.
func (s Security) inheritedAssociations(verb command.Verb) []string {
	if !verb.MembersOnly() {
		return s.Global.Associations
	}
	return slices.DeleteFunc(slices.Clone(s.Global.Associations), func(name string) bool { return name != Owner && name != Member })
}

func isPerAgentKey(name string) bool {
	return slices.ContainsFunc(append(command.All(), command.Approve), func(verb command.Verb) bool {
		return slices.Contains(verb.PerAgentNames(), name)
	})
}

// perAgent reads security.per_agent. It takes an agent's name only if that agent exists, so a misspelt verb is still a mistake.
func (d *draft) perAgent() shape {
	var keys []key
	var rework *Access
	for _, verb := range append(command.All(), command.Approve) {
		for _, name := range verb.PerAgentNames() {
			add := func(n node, access Access) { d.addAccess(n, verb, access) }
			if name == "rework" { // The shell version has both verbs, so the entries may differ. That of fix then lies over this one.
				add = func(_ node, access Access) { rework = &access }
			}
			keys = append(keys, accessEntry(name, add))
		}
	}
	for _, name := range []string{"product", "triage", "merge", "update"} { // The entries for these verbs of the shell version are ignored.
		keys = append(keys, key{name: name, shape: shared()})
	}
	block := strict(keys...)
	block.schema["additionalProperties"] = strict(accessKeys(new(Access))...).schema
	block.read = func(n node) {
		if strict(append(d.agentEntries(n), keys...)...).read(n); rework != nil {
			d.setAccess(command.Fix, rework.under(d.Security.PerAgent[command.Fix]))
		}
	}
	return block
}

func accessEntry(name string, add func(node, Access)) key {
	access := new(Access)
	return key{name: name, shape: strict(accessKeys(access)...).then(func(n node) { add(n, *access) })}
}

func (d *draft) agentEntries(n node) (keys []key) {
	object, ok := n.value.Value.(*hujson.Object)
	if !ok || d.hasFile == nil {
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

// addAccess joins the entries that name one verb. Two different lists of whom to trust are a mistake.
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
	earlier := d.Security.PerAgent[verb]
	d.setAccess(verb, Access{
		agreed(earlier.Associations, added.Associations), agreed(earlier.Allow, added.Allow), slices.Concat(earlier.Deny, added.Deny),
	})
}

func (d *draft) setAccess(verb command.Verb, access Access) {
	if d.Security.PerAgent == nil {
		d.Security.PerAgent = map[command.Verb]Access{}
	}
	d.Security.PerAgent[verb] = access
}

func accessKeys(access *Access) []key {
	association := func(entry *string) shape { return choice(entry, Associations()...) }
	return []key{
		{"trusted_associations", list(&access.Associations, association), "The relations to the repository that are trusted. `[]` is nobody."},
		{"allow", texts(&access.Allow, accountName), "Logins, bots (`name[bot]`) and teams (`@org/slug`) that are trusted."},
		{"deny", texts(&access.Deny, accountName), "Logins, bots and teams that are refused, whatever else holds."},
	}
}
