package step

import (
	"context"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

// Replay is how a step on an old commit differs from a real one. It also takes nothing of another commit from the cache.
type Replay struct {
	MaxUSD float64
	Ended  error // The step sets it to the error that its command ended with.
}

// narrow also dispatches no CI, since the old commit need not have today's workflows.
func (r *Replay) narrow(cfg *config.Config) {
	if r != nil {
		cfg.Limits.USDPerRun, cfg.Merge.CIWorkflows = min(cfg.Limits.USDPerRun, r.MaxUSD), nil
	}
}

// CheckKeys says what the runner lacks to call the command's models.
func CheckKeys(runner Runner, cfg config.Config, asked command.Command) error {
	s, err := newStep(runner)
	if err != nil {
		return err
	}
	return s.worker.CheckKeys(cfg.EnginesFor(asked))
}

// Examine has a fix's tests judge another patch, in the sandboxes that a command on this runner would get.
func Examine(ctx context.Context, runner Runner, cfg config.Config, defaultBranch string, exam agent.Exam) (_ agent.Verdict, err error) {
	s, err := newStep(runner)
	if err == nil {
		s.github.Redactor = s.redactor
		s.repo, err = github.Open(s.github)
	}
	if err != nil {
		return agent.Verdict{}, err
	}
	factory := s.newFactory(cfg, defaultBranch)
	defer factory.Close()
	return agent.Examine(ctx, s.onlyGit(), factory, cfg, s.worker.Cache.Branch, exam)
}
