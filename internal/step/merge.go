package step

import (
	"context"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
)

func (s *step) gatedMerge(ctx context.Context) (actions.Result, int, error) {
	nothing := actions.Result{Outputs: gate.Report{}.Outputs()}
	settings, err := s.repo.Settings(ctx)
	if err != nil {
		return nothing, ExitFailed, err
	}
	cfg, err := config.Load(ctx, s.repo, s.log)
	if err != nil {
		return nothing, ExitFailed, err
	}
	report, err := gate.Sweep(ctx, s.repo, s.log, gate.Options{
		Config: cfg, DefaultBranch: settings.DefaultBranch, Approvers: authorize.NewTrust(s.repo, cfg, s.log),
		PullRequest: s.pullRequest, DryRun: s.dryRun, RunID: s.runID, WorkflowRef: s.workflowRef,
	})
	return actions.Result{Outputs: report.Outputs(), Summary: report.Summary()}, report.ExitCode(), err
}
