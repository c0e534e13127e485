package check

import (
	"maps"
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

type access int

const (
	none access = iota
	read
	write
)

func (a access) String() string { return [...]string{"none", "read", "write"}[a] }

func accessOf(text string) access {
	return map[string]access{"read": read, "read-all": read, "write": write, "write-all": write}[text]
}

// permissions are by scope.
type permissions map[string]access

func (p permissions) add(more permissions) {
	for scope, level := range more {
		p[scope] = max(p[scope], level)
	}
}

func permissionsFitTheJob(r *repository, report reporter) {
	for j := range r.jobs() {
		if !j.Has(allModes()...) {
			continue
		}
		granted := j.Get("permissions")
		if inherited := j.File.Get("permissions"); !granted.Exists() && inherited.Exists() {
			granted = inherited
		}
		needed, useful := permissionsUsed(j, r.config)
		if !granted.Exists() {
			report(Warning, j.Place, "the job %.40q gets the repository's default permissions, which are too few or too many; "+
				"give it a `permissions:` block", j.ID)
			if needed["id-token"] == write && !j.File.StartsOn("workflow_call") { // No default has it.
				report(Error, j.Place, "the job %.40q needs `id-token: write`; add it to its permissions", j.ID)
			}
			continue
		}
		for _, scope := range slices.Sorted(maps.Keys(needed)) {
			if max(accessOf(granted.Text()), accessOf(granted.Get(scope).Text())) < needed[scope] {
				report(Error, granted.Get(scope).Place, "the job %.40q needs `%s: %v`; add it to its permissions", j.ID, scope, needed[scope])
			}
		}
		if accessOf(granted.Text()) != none {
			report(Warning, granted.Place, "%s grants every scope; list those that the job needs", granted.Text())
		}
		for scope, level := range granted.Pairs() {
			// What another step needs is not known.
			if hasOnly(j, allModes()...) && accessOf(level.Text()) > useful[scope] {
				report(Warning, level.Place, "the job %.40q does not need `%.40s: %s`; lower it to %v", j.ID, scope, level.Text(), useful[scope])
			}
		}
	}
}

// permissionsUsed gives what the job cannot do without, and the most that it has a use for.
func permissionsUsed(j *workflow.Job, cfg config.Config) (needed, useful permissions) {
	needed, useful = permissions{}, permissions{}
	for _, s := range j.StepsIn(allModes()...) {
		own := permissionsNeeded(s, cfg)
		if mayFollowUp(s, cfg) {
			readsCI := permissions{"actions": read, "checks": read}
			if useful.add(readsCI); followsUp(j.File) && !s.AnswersDropped() { // Without them, /fix only warns.
				own.add(readsCI)
			}
		}
		if useful.add(own); mayUseWorkflowToken(s) {
			needed.add(own)
		}
		if s.Mode() == workflow.RunAgent && j.File.StartsOn("workflow_dispatch") {
			useful.add(permissions{"actions": read}) // See command.ReadOwnRun.
		}
		if chosen, _ := cloudOf(s); chosen.Federated && callsModel(s, cfg.Grammar) { // An App's token cannot stand in for it.
			needed["id-token"], useful["id-token"] = write, write
		}
		chainsExecute := func(verb command.Verb) bool {
			return verb.CallsModel() && runs(s, cfg.Grammar, verb, command.Execute)
		}
		if s.Mode() == workflow.RunAgent && slices.ContainsFunc(command.All(), chainsExecute) {
			useful.add(permissionsOf(cfg, command.Execute))
		}
	}
	return needed, useful
}

func mayFollowUp(s workflow.Step, cfg config.Config) bool {
	runs := func(verb command.Verb) bool { return s.Mode() == workflow.RunAgent && runs(s, cfg.Grammar, verb) }
	return s.Mode() == workflow.Authorize || !runsOneTask(s) && (runs(command.Fix) || runs(command.Resolve))
}

func permissionsNeeded(s workflow.Step, cfg config.Config) permissions {
	switch {
	case s.Mode() == workflow.GatedMerge:
		needed := permissions{"actions": read, "checks": read, "statuses": read, "contents": write, "issues": write, "pull-requests": write}
		if cfg.Merge.UpToDate && len(cfg.Merge.CIWorkflows) > 0 {
			needed["actions"] = write
		}
		return needed
	case runsOneTask(s):
		return permissions{"contents": write, "issues": read, "pull-requests": write}
	}
	if s.Mode() == workflow.RunAgent {
		return permissionsOf(cfg, verbsOf(s, cfg.Grammar)...)
	}
	return permissionsOf(cfg)
}

func permissionsOf(cfg config.Config, verbs ...command.Verb) permissions {
	needed := permissions{}
	for _, permission := range command.Permissions(len(cfg.Merge.CIWorkflows) > 0, verbs...) {
		needed[permission.Scope] = accessOf(permission.Level)
	}
	return needed
}
