package config

import (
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
}

// Access is three lists. Names are in lower case, as login or org/slug.
type Access struct{ Associations, Allow, Deny []string }

// For is the access to one verb: its own deny list adds to the global one, and its other lists replace theirs.
func (s Security) For(verb command.Verb) Access {
	own := s.PerAgent[verb]
	access := Access{s.inheritedAssociations(verb), s.Global.Allow, slices.Concat(s.Global.Deny, own.Deny)}
	if own.Associations != nil {
		access.Associations = own.Associations
	}
	if own.Allow != nil {
		access.Allow = own.Allow
	}
	return access
}

// inheritedAssociations keeps the verbs that destroy work to owners and members.
func (s Security) inheritedAssociations(verb command.Verb) []string {
	if !verb.MembersOnly() {
		return s.Global.Associations
	}
	return slices.DeleteFunc(slices.Clone(s.Global.Associations), func(name string) bool { return name != Owner && name != Member })
}
