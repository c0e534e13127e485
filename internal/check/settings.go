package check

import (
	"context"
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

// GitHub is what the check asks about the repository. All of it is reading.
type GitHub interface {
	Settings(ctx context.Context) (github.Settings, error)
	ActionsMayCreatePulls(ctx context.Context) (bool, error)
	MergeMethods(ctx context.Context) (map[string]bool, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	BranchRules(ctx context.Context, branch string) (github.BranchRules, error)
	FindTeam(ctx context.Context, org, slug string) error
	FindFile(ctx context.Context, repository, ref, path string) error
}

// maxTeams bounds the requests that a long CODEOWNERS file causes.
const maxTeams = 50

// settings are GitHub's answers. When err is set there are no others.
type settings struct {
	github.Settings
	err                          error
	mayCreatePulls, allowsMethod answer
	hasMergeQueue                answer
	requiredChecks               []string // by the base's rulesets
	hasBranch                    map[string]answer
	teams                        map[string]error
}

// answer is yes, no, or why the token was not told.
type answer struct {
	yes bool
	err error
}

func answerOf(yes bool, err error) answer { return answer{yes, err} }

func fetchSettings(ctx context.Context, api GitHub, r *repository) *settings {
	s := &settings{hasBranch: map[string]answer{}, teams: map[string]error{}}
	if s.Settings, s.err = api.Settings(ctx); s.err != nil {
		return s
	}
	s.mayCreatePulls = answerOf(api.ActionsMayCreatePulls(ctx))
	s.allowsMethod = allowsMethod(ctx, api, r.config.Merge.Method)
	rules, err := api.BranchRules(ctx, r.config.Bases(s.DefaultBranch).Target)
	s.hasMergeQueue, s.requiredChecks = answer{rules.MergeQueue, err}, rules.RequiredChecks
	for _, branch := range r.config.Bases("").All() { // The default branch needs no look-up.
		tip, err := api.BranchTip(ctx, branch)
		s.hasBranch[branch] = answer{tip != "", err}
	}
	for _, t := range r.teams() {
		if _, asked := s.teams[t.name]; !asked && len(s.teams) < maxTeams {
			org, slug, _ := strings.Cut(t.name, "/")
			s.teams[t.name] = api.FindTeam(ctx, org, slug)
		}
	}
	return s
}

func allowsMethod(ctx context.Context, api GitHub, method string) answer {
	methods, err := api.MergeMethods(ctx)
	allowed, told := methods[method]
	if err == nil && !told {
		err = errors.New("GitHub shows the allowed methods only to a token that can push")
	}
	return answer{allowed, err}
}

// These are where a repository lets the workflow's token open pull requests, and where it has issues.
const (
	PullsSetting  = "Settings > Actions > General > Allow GitHub Actions to create and approve pull requests"
	IssuesSetting = "Settings > General > Features > Issues"
)

func settingsAllowTheWork(r *repository, report reporter) {
	switch {
	case r.settings == nil:
	case r.settings.err != nil:
		report(Warning, Place{}, "no setting was checked: %v", r.settings.err)
	default:
		if r.settings.NoIssues {
			report(Error, Place{}, "issues are turned off, and the action takes its work from them; turn on %s", IssuesSetting)
		}
		actionsMayCreatePulls(r, report)
		theSweepMayMerge(r, report)
		requiredChecksCanPass(r, report)
		branchesExist(r, report)
		teamsResolve(r, report)
	}
}

func actionsMayCreatePulls(r *repository, report reporter) {
	switch may := r.settings.mayCreatePulls; {
	case may.yes || !r.steps.in(workflow.RunAgent).where(actionStep.mayUseWorkflowToken).exist():
	case may.err != nil:
		report(Note, Place{}, "not checked, as it takes an admin's token: %s (%v)", PullsSetting, may.err)
	default:
		report(Error, Place{}, "the workflow's token may not open pull requests; "+
			"turn on %s, or give the action only a personal or App token", PullsSetting)
	}
}

func theSweepMayMerge(r *repository, report reporter) {
	sweeps := r.steps.in(workflow.GatedMerge)
	if len(sweeps) == 0 {
		return
	}
	if allowed, place := r.settings.allowsMethod, r.placeOf("merge", "method"); allowed.err != nil {
		report(Note, place, "the merge method was not checked: %v", allowed.err)
	} else if !allowed.yes {
		report(Error, place, "the repository does not allow the merge method %q; "+
			"allow it in Settings > General, or change merge.method", r.config.Merge.Method)
	}
	if queue := r.settings.hasMergeQueue; queue.err != nil {
		report(Note, sweeps[0].Place, "not checked for a merge queue: %v", queue.err)
	} else if queue.yes && sweeps[0].mayUseWorkflowToken() {
		report(Warning, sweeps[0].Place, "the base branch requires a merge queue, and with the workflow's token the sweep "+
			"holds every pull request; give it only a personal or App token as `github-token`")
	}
}

func requiredChecksCanPass(r *repository, report reporter) {
	required := r.settings.requiredChecks
	if len(required) > 0 && len(r.config.Merge.CIWorkflows) > 0 &&
		r.steps.in(workflow.RunAgent).where(actionStep.mayUseWorkflowToken).exist() {
		report(Warning, r.placeOf("merge", "ci_workflows"), "the base requires the check %.60q, and GitHub does not count "+
			"the jobs of a dispatched run for that; give the action a personal or App token as `github-token`", required[0])
	}
}

func branchesExist(r *repository, report reporter) {
	judge := func(branch string, place Place, otherwise string) {
		switch exists, asked := r.settings.hasBranch[branch]; {
		case !asked || exists.yes: // A pattern may be for branches that are still to come.
		case exists.err != nil:
			report(Note, place, "the branch was not checked: %v", exists.err)
		default:
			report(Error, place, "the repository has no branch %q; push it, or %s", branch, otherwise)
		}
	}
	defaults := r.config.Defaults
	for key, branch := range map[string]string{"base_branch": defaults.BaseBranch, "integration_branch": defaults.IntegrationBranch} {
		judge(branch, r.placeOf("defaults", key), "remove the key to use "+r.settings.DefaultBranch)
	}
	for i, branch := range defaults.AllowedBases {
		judge(branch, r.placeOf("defaults", "allowed_bases", i), "remove the entry")
	}
}

// teamsResolve only warns, because GitHub answers alike for a team that is missing and one that is hidden.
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
