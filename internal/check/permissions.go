package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

// levelOf is "read", "write" or "". As strings, a higher level sorts after a lower one.
func levelOf(granted workflow.Node) string {
	if level := strings.TrimSuffix(granted.Text(), "-all"); level == "read" || level == "write" {
		return level
	}
	return ""
}

func permissionsFitTheJob(r *repository, report reporter) {
	for _, j := range r.jobs {
		steps := r.steps.in(writingModes...).where(func(s actionStep) bool { return s.Job == j })
		if !steps.exist() {
			continue
		}
		granted := j.Get("permissions")
		if inherited := j.File.Get("permissions"); !granted.Exists() && inherited.Exists() {
			granted = inherited
		}
		needed, useful := r.permissionsUsed(steps)
		if !granted.Exists() {
			report(Warning, j.Place, "the job %.40q gets the repository's default permissions, which are too few or too many; "+
				"give it a `permissions:` block", j.ID)
			if needed["id-token"] != "" && !j.File.StartsOn("workflow_call") { // The defaults never include it.
				report(Error, j.Place, "the job %.40q needs `id-token: write`; add it to its permissions", j.ID)
			}
			continue
		}
		for _, scope := range slices.Sorted(maps.Keys(needed)) {
			if max(levelOf(granted), levelOf(granted.Get(scope))) < needed[scope] {
				report(Error, granted.Get(scope).Place, "the job %.40q needs `%s: %s`; add it to its permissions", j.ID, scope, needed[scope])
			}
		}
		if levelOf(granted) != "" {
			report(Warning, granted.Place, "%s grants every scope; list those that the job needs", granted.Text())
		}
		for scope, level := range granted.Pairs() {
			if hasOnly(j, writingModes...) && levelOf(level) > useful[scope] { // What a step of another action needs is not known.
				report(Warning, level.Place, "the job %.40q does not need `%.40s: %s`; lower it to %s",
					j.ID, scope, level.Text(), cmp.Or(useful[scope], "none"))
			}
		}
	}
}

// permissionsUsed gives, by scope, the level that the steps cannot do without and the highest that they have a use for.
func (r *repository) permissionsUsed(steps actionSteps) (needed, useful map[string]string) {
	var must, may []command.Permission
	for _, s := range steps {
		own := r.permissionsNeeded(s)
		if may = append(may, own...); s.mayUseWorkflowToken() {
			must = append(must, own...)
		}
		if s.mayFollowUp() {
			may = append(may, command.CIPermissions()...)
		}
		if s.mode != workflow.RunAgent {
			continue
		}
		if s.Job.File.StartsOn("workflow_dispatch") {
			may = append(may, command.ReadOwnRun())
		}
		if chosen, _ := s.cloud(); chosen.Federated && s.callsModel() { // The job needs it even if the step acts as an App.
			must = append(must, command.SignIn(chosen.Title))
		}
		chainsExecute := func(verb command.Verb) bool {
			return verb.CallsModel() && mayRun(s.Step, r.config.Grammar, command.Command{Verb: verb, Chain: []command.Verb{command.Execute}})
		}
		if slices.ContainsFunc(command.All(), chainsExecute) {
			may = append(may, r.config.Permissions(command.Execute)...)
		}
	}
	return command.Levels(must), command.Levels(must, may)
}

// permissionsNeeded are those of whichever token the step acts with.
func (r *repository) permissionsNeeded(s actionStep) (needed []command.Permission) {
	switch {
	case s.mode == workflow.GatedMerge && r.config.Merge.UpToDate && len(r.config.Merge.CIWorkflows) > 0:
		return append(command.SweepPermissions(), command.StartCI())
	case s.mode == workflow.GatedMerge:
		return command.SweepPermissions()
	case s.runsOneTask():
		needed = command.TaskPermissions()
	case s.mode == workflow.RunAgent:
		needed = r.config.Permissions(s.verbs...)
	default:
		needed = command.BasePermissions()
	}
	// A typed /fix only warns when it cannot read CI, but a follow-up cannot start.
	if s.mayFollowUp() && !s.AnswersDropped() && r.followsUp(s.Job.File) {
		needed = append(needed, command.CIPermissions()...)
	}
	return needed
}
