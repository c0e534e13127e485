package step

import (
	"context"
	"os"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/discord"
	"github.com/org/autoducks-action/internal/github"
)

func (s *step) gatedMerge(ctx context.Context) (actions.Result, int, error) {
	event, _ := os.ReadFile(s.eventPath) // Without it, the sweep looks at everything.
	wake, defaultBranch := gate.ReadWake(s.eventName, event)
	cfg, err := config.Load(ctx, s.repo, s.log)
	if err == nil && defaultBranch == "" {
		var settings github.Settings
		settings, err = s.repo.Settings(ctx)
		defaultBranch = settings.DefaultBranch
	}
	if err != nil {
		return actions.Result{Outputs: gate.Failed(err, s.repo).Outputs()}, ExitFailed, err
	}
	report, err := gate.Sweep(ctx, s.repo, s.log, gate.Options{
		Config: cfg, DefaultBranch: defaultBranch, Approvers: authorize.NewTrust(s.repo, cfg, s.log),
		PullRequest: s.pullRequest, Wake: wake, DryRun: s.dryRun, RunID: s.runID, WorkflowRef: s.workflowRef,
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
