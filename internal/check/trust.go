package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
)

// accessBlock is `security`, or one verb's entry in it, as it is written.
type accessBlock struct {
	config.Access
	path []any
}

func (r *repository) accessBlocks() []accessBlock {
	blocks := []accessBlock{{r.config.Security.Global, []any{"security"}}}
	for _, verb := range r.config.Security.Verbs() {
		if own, given := r.config.Security.PerAgent[verb]; given {
			blocks = append(blocks, accessBlock{own, []any{"security", "per_agent", cmp.Or(verb.AgentName(), string(verb))}})
		}
	}
	return blocks
}

func (r *repository) placeIn(block accessBlock, list string, index int) Place {
	return r.placeOf(slices.Concat(block.path, []any{list, index})...)
}

// team is a GitHub team that the config or CODEOWNERS names.
type team struct {
	name   string // org/slug
	place  Place
	denied bool
}

// teams lists the teams that decide who is trusted, with those on a deny list first.
func (r *repository) teams() []team {
	var denied, trusted []team
	for _, block := range r.accessBlocks() {
		for i, name := range block.Deny {
			denied = append(denied, team{name, r.placeIn(block, "deny", i), true})
		}
		for i, name := range block.Allow {
			trusted = append(trusted, team{name, r.placeIn(block, "allow", i), false})
		}
	}
	if path := r.firstCodeowners(codeowners.Paths()...); r.config.Security.Codeowners {
		file, _ := codeowners.Parse(r.codeowners[path]) // Its own rule reports an error.
		for _, name := range file.Owners() {
			trusted = append(trusted, team{name, Place{File: path}, false})
		}
	}
	return slices.DeleteFunc(append(denied, trusted...), func(t team) bool { return !strings.Contains(t.name, "/") })
}

func (r *repository) firstCodeowners(paths ...string) string {
	for _, path := range paths {
		if _, exists := r.codeowners[path]; exists {
			return path
		}
	}
	return ""
}

func strangersAreNotTrusted(r *repository, report reporter) {
	const fix = "remove it, and name the people whom you trust in `allow`"
	for _, block := range r.accessBlocks() {
		for i, association := range block.Associations {
			switch place := r.placeIn(block, "trusted_associations", i); association {
			case "NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR":
				report(Error, place, "anyone with a GitHub account can be %s, and so spend your budget; %s", association, fix)
			case "CONTRIBUTOR":
				report(Warning, place, "one merged typo fix makes anyone a CONTRIBUTOR; %s", fix)
			case "MANNEQUIN":
				report(Warning, place, "a MANNEQUIN stands in for an imported author, whom nobody has vetted; %s", fix)
			}
		}
	}
}

func someoneCanRunEachVerb(r *repository, report reporter) {
	security, place := r.config.Security, r.placeOf("security", "trusted_associations")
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
			report(Warning, r.placeOf("security", "per_agent", verb),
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

// teamsHaveAnOrgToken wants the token in every step, because each one judges people for itself.
func teamsHaveAnOrgToken(r *repository, report reporter) {
	teams := r.teams()
	if len(teams) == 0 {
		return
	}
	level, effect := Warning, "its members are not trusted"
	if teams[0].denied {
		level, effect = Error, "everyone is refused, as the team is on a deny list"
	}
	for _, s := range r.steps.in(writingModes...) {
		if !s.HasInput("org-token") && !s.hasVariable("AUTODUCKS_ORG_TOKEN") && s.mayUseWorkflowToken() {
			report(level, s.Get("with").Place, "the workflow's token cannot see the team @%s, so %s; "+
				"add `org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}`", teams[0].name, effect)
		}
	}
}

// codeownersMeansWhatItSays applies without security.codeowners too: the file also picks reviewers.
func codeownersMeansWhatItSays(r *repository, report reporter) {
	ours, githubs := r.firstCodeowners(codeowners.Paths()...), r.firstCodeowners(".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
	grantsTrust, serious := r.config.Security.Codeowners, Warning
	if grantsTrust {
		serious = Error
	}
	if ours == "" && grantsTrust {
		report(Warning, r.placeOf("security", "codeowners"),
			"there is no CODEOWNERS file where GitHub looks; add .github/CODEOWNERS, spelled just so")
	}
	if ours != githubs {
		report(serious, Place{File: ours}, "the action reads this file, but GitHub reads %s; keep one, in .github/", githubs)
	}
	for path := range r.codeowners {
		if path != ours && path != githubs {
			report(Warning, Place{File: path}, "this file is never read, because %s comes first; join the two", githubs)
		}
	}
	file, err := codeowners.Parse(r.codeowners[ours])
	if err != nil {
		report(serious, Place{File: ours}, "%v", err)
	}
	for _, bad := range file.BadLines {
		report(Warning, Place{File: ours, Line: bad.Number}, "this line is skipped: %s", bad.Reason)
	}
}
