package step

import (
	"context"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/discord"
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
		Discord: s.discord(cfg.Discord), RepositoryURL: s.repositoryURL,
	})
	return actions.Result{Outputs: report.Outputs(), Summary: report.Summary()}, report.ExitCode(), err
}

// discord is nil unless there are both a token and a channel.
func (s *step) discord(settings config.Discord) gate.Discord {
	switch {
	case s.discordToken != "" && settings.ChannelID != "":
		return discord.Open(discord.Options{
			APIURL: s.discordURL, Token: s.discordToken, ChannelID: settings.ChannelID, Timeout: s.github.Timeout, Redactor: s.redactor,
		})
	case s.discordToken != "":
		s.log.Warnf("Discord is off: discord-token is set, but %s has no discord.channelId.", config.Path)
	case settings.ChannelID != "":
		s.log.Warnf("Discord is off: discord.channelId is set, but the discord-token input is empty.")
	}
	return nil
}
