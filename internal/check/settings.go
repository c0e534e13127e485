package check

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/hub"
)

// GitHub is what the check asks about the repository. All of it is reading.
type GitHub interface {
	Settings(ctx context.Context) (hub.Settings, error)
	ActionsMayCreatePulls(ctx context.Context) (bool, error)
	MergeMethods(ctx context.Context) (map[string]bool, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	BranchRules(ctx context.Context, branch string) (hub.BranchRules, error)
	FindTeam(ctx context.Context, org, slug string) error
}

// maxTeams bounds the requests that a long CODEOWNERS file causes.
const maxTeams = 50

// settings are GitHub's answers. When err is set there are no others.
type settings struct {
	hub.Settings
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

func fetchSettings(ctx context.Context, github GitHub, r *repository) *settings {
	s := &settings{hasBranch: map[string]answer{}, teams: map[string]error{}}
	if s.Settings, s.err = github.Settings(ctx); s.err != nil {
		return s
	}
	s.mayCreatePulls = answerOf(github.ActionsMayCreatePulls(ctx))
	s.allowsMethod = allowsMethod(ctx, github, r.config.Merge.Method)
	defaults := r.config.Defaults
	rules, err := github.BranchRules(ctx, cmp.Or(defaults.IntegrationBranch, defaults.BaseBranch, s.DefaultBranch))
	s.hasMergeQueue, s.requiredChecks = answer{rules.MergeQueue, err}, rules.RequiredChecks
	for _, branch := range append([]string{defaults.BaseBranch, defaults.IntegrationBranch}, defaults.AllowedBases...) {
		if branch != "" {
			tip, err := github.BranchTip(ctx, branch)
			s.hasBranch[branch] = answer{tip != "", err}
		}
	}
	for _, t := range r.teams() {
		if _, asked := s.teams[t.name]; !asked && len(s.teams) < maxTeams {
			org, slug, _ := strings.Cut(t.name, "/")
			s.teams[t.name] = github.FindTeam(ctx, org, slug)
		}
	}
	return s
}

func allowsMethod(ctx context.Context, github GitHub, method string) answer {
	methods, err := github.MergeMethods(ctx)
	allowed, told := methods[method]
	if err == nil && !told {
		err = errors.New("GitHub shows the allowed methods only to a token that can push")
	}
	return answer{allowed, err}
}
