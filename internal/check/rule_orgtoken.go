package check

// teamsHaveAnOrgToken goes step by step, as every mode judges people for itself.
func teamsHaveAnOrgToken(r *repository, report reporter) {
	teams := r.teams()
	if len(teams) == 0 {
		return
	}
	level, effect := Warning, "its members are not trusted"
	if teams[0].denied {
		level, effect = Error, "everyone is refused, as the team is on a deny list"
	}
	for _, s := range r.steps(allModes()...) {
		if s.Input("org-token").Text() == "" && !hasVariable(s, "AUTODUCKS_ORG_TOKEN") && mayUseWorkflowToken(s) {
			report(level, s.Get("with").Place, "the workflow's token cannot see the team @%s, so %s; "+
				"add `org-token: ${{ secrets.AUTODUCKS_ORG_TOKEN }}`", teams[0].name, effect)
		}
	}
}
