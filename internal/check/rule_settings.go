package check

import (
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

// PullsSetting is where a repository lets the workflow's token open pull requests.
const PullsSetting = "Settings > Actions > General > Allow GitHub Actions to create and approve pull requests"

func settingsAllowTheWork(r *repository, report reporter) {
	switch {
	case r.settings == nil:
	case r.settings.err != nil:
		report(Warning, Place{}, "no setting was checked: %v", r.settings.err)
	default:
		actionsMayCreatePulls(r, report)
		theSweepMayMerge(r, report)
		requiredChecksCanPass(r, report)
		branchesExist(r, report)
		teamsResolve(r, report)
	}
}

func actionsMayCreatePulls(r *repository, report reporter) {
	switch may := r.settings.mayCreatePulls; {
	case may.yes || !slices.ContainsFunc(r.steps(workflow.RunAgent), mayUseWorkflowToken):
	case may.err != nil:
		report(Note, Place{}, "not checked, as it takes an admin's token: %s (%v)", PullsSetting, may.err)
	default:
		report(Error, Place{}, "the workflow's token may not open pull requests; "+
			"turn on %s, or give the action only a personal or App token", PullsSetting)
	}
}

func theSweepMayMerge(r *repository, report reporter) {
	sweeps := r.steps(workflow.GatedMerge)
	if len(sweeps) == 0 {
		return
	}
	if allowed, place := r.settings.allowsMethod, r.configKeys.place("merge", "method"); allowed.err != nil {
		report(Note, place, "the merge method was not checked: %v", allowed.err)
	} else if !allowed.yes {
		report(Error, place, "the repository does not allow the merge method %q; "+
			"allow it in Settings > General, or change merge.method", r.config.Merge.Method)
	}
	if queue := r.settings.hasMergeQueue; queue.err != nil {
		report(Note, sweeps[0].Place, "not checked for a merge queue: %v", queue.err)
	} else if queue.yes && mayUseWorkflowToken(sweeps[0]) {
		report(Warning, sweeps[0].Place, "the base branch requires a merge queue, and with the workflow's token the sweep "+
			"holds every pull request; give it only a personal or App token as `github-token`")
	}
}

func requiredChecksCanPass(r *repository, report reporter) {
	required := r.settings.requiredChecks
	if len(required) > 0 && len(r.config.Merge.CIWorkflows) > 0 && slices.ContainsFunc(r.steps(workflow.RunAgent), mayUseWorkflowToken) {
		report(Warning, r.configKeys.place("merge", "ci_workflows"), "the base requires the check %.60q, and GitHub does not count "+
			"the jobs of a dispatched run for that; give the action a personal or App token as `github-token`", required[0])
	}
}

func branchesExist(r *repository, report reporter) {
	judge := func(branch string, place Place, otherwise string) {
		switch exists := r.settings.hasBranch[branch]; {
		case branch == "" || exists.yes:
		case exists.err != nil:
			report(Note, place, "the branch was not checked: %v", exists.err)
		default:
			report(Error, place, "the repository has no branch %q; push it, or %s", branch, otherwise)
		}
	}
	defaults := r.config.Defaults
	for key, branch := range map[string]string{"base_branch": defaults.BaseBranch, "integration_branch": defaults.IntegrationBranch} {
		judge(branch, r.configKeys.place("defaults", key), "remove the key to use "+r.settings.DefaultBranch)
	}
	for i, branch := range defaults.AllowedBases {
		judge(branch, r.configKeys.place("defaults", "allowed_bases", i), "remove the entry")
	}
}

// teamsResolve only warns: GitHub answers alike for a team that is missing and one that is hidden.
func teamsResolve(r *repository, report reporter) {
	for _, t := range r.teams() {
		switch err, asked := r.settings.teams[t.name]; {
		case !asked:
			report(Note, Place{File: t.place.File}, "only the first %d teams were looked up", maxTeams)
		case github.IsNotFound(err):
			report(Warning, t.place, "the team @%s does not exist, or this token cannot see it; "+
				"check its name, and run again with a read:org token in AUTODUCKS_ORG_TOKEN", t.name)
		case err != nil:
			report(Note, t.place, "the team was not checked: %v", err)
		}
	}
}
