package command

import (
	"slices"
)

// Permission is one line of a job's `permissions:`.
type Permission struct{ Scope, Level, Reason string }

var (
	push           = Permission{"contents", "write", "push the branch, and mark a draft ready"}
	deleteBranches = Permission{"contents", "write", "delete the branches"}
	readChecks     = Permission{"checks", "read", "CI's check runs"}
	readStatuses   = Permission{"statuses", "read", "CI's commit statuses"}
)

// BasePermissions are what the gate and every verb need.
func BasePermissions() []Permission {
	return []Permission{
		{"contents", "read", "the config, CODEOWNERS and the code"},
		{"issues", "write", "answer, label and edit issues"},
		{"pull-requests", "write", "answer, label and review pull requests"},
	}
}

// Permissions is the least that one job needs to run any of the verbs.
func Permissions(hasCIWorkflows bool, verbs ...Verb) []Permission {
	all := BasePermissions()
	for _, verb := range verbs {
		needs := slices.Clone(verb.row().permissions)
		if hasCIWorkflows && verb.row().startsCI {
			needs = append(needs, StartCI())
		}
		for _, need := range needs {
			if at := slices.IndexFunc(all, func(p Permission) bool { return p.Scope == need.Scope }); at < 0 {
				all = append(all, need)
			} else if need.Level == "write" {
				all[at] = need
			}
		}
	}
	return all
}

// CIPermissions let the gate see which follow-up is due, and let /fix and /resolve see why.
func CIPermissions() []Permission {
	return []Permission{readChecks, {"actions", "read", "CI's workflow runs and logs"}}
}

// ReadOwnRun lets a command from Run workflow learn when it was given, and so whether a stop came after it.
func ReadOwnRun() Permission {
	return Permission{"actions", "read", "notice a stop that came while a run started by hand waited"}
}

// SweepPermissions are what gated-merge needs, unless it must start CI itself.
func SweepPermissions() []Permission {
	return append(append(BasePermissions(), CIPermissions()...), readStatuses, Permission{"contents", "write", "merge"})
}

// ReadsCI reports whether the verb has a use for CIPermissions.
func (v Verb) ReadsCI() bool { return v == Fix || v == Resolve }

// Levels is the highest level that the lists give each scope.
func Levels(lists ...[]Permission) map[string]string {
	levels := map[string]string{}
	for _, list := range lists {
		for _, p := range list {
			levels[p.Scope] = max(levels[p.Scope], p.Level) // "write" sorts after "read".
		}
	}
	return levels
}

// TaskPermissions are what a job of a matrix needs to do one task of a plan.
func TaskPermissions() []Permission {
	return []Permission{
		{"contents", "write", "push the task's commit"},
		{"issues", "read", "the task, and its share of the budget"},
		{"pull-requests", "write", "take the ready label off before a push"},
	}
}

// SignIn lets a job sign in to a cloud with its OIDC token.
func SignIn(cloud string) Permission { return Permission{"id-token", "write", "sign in to " + cloud} }

// StartCI lets a job dispatch the workflows in merge.ci_workflows.
func StartCI() Permission {
	return Permission{"actions", "write", "start the workflows in merge.ci_workflows"}
}

// StartNext lets the workflow's last job dispatch a pass or a sweep.
func StartNext() Permission {
	return Permission{"actions", "write", "start the work that is due next"}
}

// Job is a set of permissions and secrets, which the workflow has one job for. Its name is the gate's job output.
type Job string

// The jobs. Workflows name them, so they never change.
const (
	Advise  Job = "advise"   // calls a model, and cannot push
	Develop Job = "develop"  // calls a model, and pushes
	CleanUp Job = "clean-up" // has no model key
)

// Verbs lists those that run in the job when nothing is chained to them.
func (j Job) Verbs() []Verb { return verbsWhere(func(v Verb) bool { return v.Job() == j }) }

// Job is where the verb runs when nothing is chained to it.
func (v Verb) Job() Job { return Command{Verb: v}.Job() }

// Job is where the command runs, with its whole chain. It is empty if there is no command.
func (c Command) Job() Job {
	pushes := func(p Permission) bool { return p.Scope == push.Scope && p.Level == push.Level }
	verbs := c.Verbs()
	if c.OnlyComments {
		verbs = c.Chain
	}
	switch {
	case c.Verb == "":
		return ""
	case !c.Verb.CallsModel():
		return CleanUp
	case slices.ContainsFunc(Permissions(false, verbs...), pushes):
		return Develop
	}
	return Advise
}
