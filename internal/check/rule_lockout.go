package check

import (
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
)

func someoneCanRunEachVerb(r *repository, report reporter) {
	security, place := r.config.Security, r.configKeys.place("security", "trusted_associations")
	admitsSomeone := func(verb command.Verb) bool {
		access := security.For(verb)
		notDenied := func(name string) bool { return !slices.Contains(access.Deny, name) }
		return security.Codeowners || len(access.Associations) > 0 || slices.ContainsFunc(access.Allow, notDenied)
	}
	if !slices.ContainsFunc(command.All(), admitsSomeone) {
		report(Error, place, "nobody can run any command; add an association to `trusted_associations` or a login to `allow`")
		return
	}
	for _, verb := range append(command.All(), command.Approve) {
		switch {
		case admitsSomeone(verb):
		case security.PerAgent[verb].Associations != nil:
			report(Warning, r.configKeys.place("security", "per_agent", verb),
				"nobody is trusted for %s; unless it is meant to be off, add an association or a login", verb)
		default:
			report(Warning, place, "nobody is trusted for %s; give it an entry in `per_agent`", verb)
		}
	}
	mayBeAnOrganization := r.settings == nil || r.settings.err != nil || r.settings.Organization
	ownersOnly := slices.Equal(security.Global.Associations, []string{config.Owner}) && len(security.Global.Allow) == 0
	if mayBeAnOrganization && ownersOnly && !security.Codeowners {
		report(Warning, place, "an organization's repository has no OWNER, so there this locks out all but its admins; "+
			"add MEMBER or COLLABORATOR, or name people in `allow`")
	}
}
