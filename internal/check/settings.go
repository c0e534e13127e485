package check

import (
	"context"
	"errors"
	"strings"

	"github.com/org/autoducks-action/internal/github"
)

// GitHub is what the check asks about the repository. All of it is reading.
type GitHub interface {
	Settings(ctx context.Context) (github.Settings, error)
	ActionsMayCreatePulls(ctx context.Context) (bool, error)
	MergeMethods(ctx context.Context) (map[string]bool, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	BranchRules(ctx context.Context, branch string) (github.BranchRules, error)
	FindTeam(ctx context.Context, org, slug string) error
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
