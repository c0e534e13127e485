package step

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/worker"
	"github.com/org/autoducks-action/internal/workflow"
)

// OnlyWritersStart refuses an event that a stranger can cause. The others are also those whose runs GitHub lets save a cache.
func OnlyWritersStart(mode workflow.Mode, event string) error {
	if slices.Contains([]string{"push", "schedule", "workflow_dispatch"}, event) {
		return nil
	}
	return fmt.Errorf("%s runs only on a push, a schedule or a workflow_dispatch, which no stranger can start; "+
		"take %s out of the workflow's `on:`", mode, event)
}

func (s *step) fillCache(ctx context.Context) (actions.Result, int, error) {
	changed, err := s.fill(ctx)
	result := actions.Result{Outputs: map[string]string{"cache-changed": strconv.FormatBool(changed)}}
	if changed {
		result.Summary = "The cache has new entries."
	} else if err == nil {
		result.Summary = "Nothing was added to the cache."
	}
	return result, ExitOK, err
}

func (s *step) fill(ctx context.Context) (changed bool, err error) {
	if err := OnlyWritersStart(s.mode, s.eventName); err != nil {
		return false, err
	}
	s.repo.OutlastFaults(time.Time{}, s.log.Infof)
	settings, err := s.repo.Settings(ctx)
	if err != nil {
		return false, err
	}
	cfg, err := config.Load(ctx, s.repo, s.log)
	if err != nil || s.dryRun {
		return false, err
	}
	factory := s.newFactory(cfg, settings.DefaultBranch)
	defer factory.Close()
	return agent.FillCache(ctx, s.onlyGit(), factory, cfg, s.worker.Cache.Branch)
}

// onlyGit is for a dispatcher that fetches, and has no client of GitHub's API.
func (s *step) onlyGit() agent.Options {
	return agent.Options{
		Log: s.log, Redactor: s.redactor, RepositoryURL: s.repositoryURL,
		Token: s.repo.Token, GitEnv: worker.NetworkEnv(s.worker.Env), GitStall: 3 * s.github.Timeout,
	}
}

func (s *step) newFactory(cfg config.Config, defaultBranch string) *worker.Factory {
	s.worker.Cache = worker.CacheOptions{
		Dir: s.cacheDir, RunnerFolders: s.runnerFolders, Repository: s.github.Repository, Branch: cfg.Bases(defaultBranch).Start,
		NoOtherCommit: s.runner.Replay != nil,
	}
	return worker.NewFactory(s.worker, cfg)
}
