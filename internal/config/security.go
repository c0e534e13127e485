package config

import (
	"maps"
	"slices"

	"github.com/org/autoducks-action/internal/command"
)

// The associations that access to the repository can stand in for.
const (
	Owner        = "OWNER"
	Member       = "MEMBER"
	Collaborator = "COLLABORATOR"
)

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
