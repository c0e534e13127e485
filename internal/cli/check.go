package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/step"
)

type checkFlags struct {
	repo            string
	offline, asJSON bool
}

// checkReport is the JSON form too.
type checkReport struct {
	Findings []check.Finding `json:"findings"`
	Errors   int             `json:"errors"`
	Warnings int             `json:"warnings"`
	Settings string          `json:"settings"`         // which repository's were checked, or why none were
	Worker   *workerPlan     `json:"worker,omitempty"` // nil if the config has mistakes
}

func (s *session) checkCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use: "check", Short: "Find mistakes in the config, the workflows and the repository's settings", Args: cobra.NoArgs,
		Long: "Find mistakes in this checkout's config and workflows. With a token in GH_TOKEN or GITHUB_TOKEN,\n" +
			"also look the action up and read the repository's settings. It exits 1 on an error, and 0 on warnings.",
		RunE: func(cmd *cobra.Command, _ []string) error { return s.check(cmd.Context(), flags) },
	}
	command.Flags().StringVar(&flags.repo, "repo", "", repoUsage)
	command.Flags().BoolVar(&flags.offline, "offline", false, "make no request, even with a token")
	command.Flags().BoolVar(&flags.asJSON, "json", false, "print the findings as JSON")
	command.MarkFlagsMutuallyExclusive("repo", "offline")
	return command
}

func (s *session) check(ctx context.Context, flags checkFlags) error {
	root, err := git.At(s.dir).Open()
	if err != nil {
		return err
	}
	defer root.Close()
	var api check.GitHub
	report := checkReport{Settings: "not checked: --offline"}
	if !flags.offline {
		if repo, err := s.openRepo(ctx, flags.repo); err == nil {
			api, report.Settings = repo, "asked of "+printable(repo.FullName())
		} else if flags.repo != "" {
			return err
		} else {
			report.Settings = "not checked: " + err.Error()
		}
	}
	if report.Findings = check.Run(ctx, root.FS(), api); api == nil {
		report.Findings = append(report.Findings, check.Unresolved(root.FS())...)
	}
	if file, err := config.Read(root.FS()); err == nil {
		report.Worker = new(s.workerPlanOf(ctx, root, file.Config))
	}
	count := map[check.Level]int{}
	for _, finding := range report.Findings {
		count[finding.Level]++
	}
	report.Errors, report.Warnings = count[check.Error], count[check.Warning]
	if err := s.showCheck(report, flags.asJSON); err != nil || report.Errors == 0 {
		return err
	}
	return exitCode(step.ExitFailed)
}

func (s *session) showCheck(report checkReport, asJSON bool) error {
	if asJSON {
		document, err := json.MarshalIndent(report, "", "  ")
		// A runner takes ##[ for a command anywhere in a line. The escape leaves the JSON's meaning as it is.
		s.out.linef("%s", strings.ReplaceAll(string(document), "##[", `##\u005b`))
		return err
	}
	say, show := s.out.linef, s.showFinding
	if s.env["GITHUB_ACTIONS"] == "true" {
		log := actions.NewLog(s.out, s.redactor)
		say, show = log.Infof, func(f check.Finding) {
			log.Annotate(actions.Annotation{
				Level: string(f.Level), File: f.File, Line: f.Line, Column: f.Column, Title: "autoducks: " + f.Rule, Message: f.Message,
			})
		}
	}
	for _, finding := range report.Findings {
		show(finding)
	}
	if report.Worker != nil {
		report.Worker.show(say)
	}
	say("Errors: %d. Warnings: %d.\nSettings %s.", report.Errors, report.Warnings, report.Settings)
	return nil
}

func (s *session) showFinding(f check.Finding) {
	tint := map[check.Level]colour{check.Error: red, check.Warning: yellow, check.Note: dim}[f.Level]
	s.out.linef("%s: %s: %s %s", s.out.paint(bold, cmp.Or(f.Where(), "repository")),
		s.out.paint(tint, string(f.Level)), f.Message, s.out.paint(dim, "["+f.Rule+"]"))
}
