package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/check"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/setup"
)

func (s *session) initCommand() *cobra.Command {
	options := setup.Options{Given: setup.Choices{}}
	var yes, asJSON bool
	cmd := &cobra.Command{
		Use: "init", Short: "Write the config, the workflow and the review guidelines", Args: cobra.NoArgs,
		Long: "Write the config, the workflow and the review guidelines at the top of this checkout.\n" +
			"The workflow is fitted to the config, so after changing that, run it again with --force.\n" +
			"It keeps the options that your workflows have. To turn one off, give it as in --app=false --force.\n" +
			"On a terminal where gh is signed in, it then offers to store the secrets and change the settings that are missing.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, kept := range setup.Flags() {
				if flag := cmd.Flags().Lookup(kept.Name); flag.Changed {
					options.Given[flag.Name] = flag.Value.String()
				}
			}
			return s.setUp(cmd.Context(), options, yes, asJSON)
		},
	}
	for _, flag := range setup.Flags() {
		if flag.Default == "false" {
			cmd.Flags().Bool(flag.Name, false, flag.Usage)
		} else {
			cmd.Flags().String(flag.Name, flag.Default, flag.Usage)
		}
	}
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace or remove init's workflows; your config and guidelines always stay")
	cmd.Flags().BoolVar(&yes, "yes", false, "do the missing steps with gh unasked, taking each value from the variable of its name")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the files, the kept options and the remaining steps as JSON")
	return cmd
}

func (s *session) setUp(ctx context.Context, options setup.Options, yes, asJSON bool) error {
	root, err := git.At(s.dir).Open()
	if err != nil {
		return err
	}
	defer root.Close()
	options.DefaultBranch = git.At(s.dir).DefaultBranch(ctx)
	host, repository := git.At(s.dir).Origin(ctx)
	var unknown error
	options.Built, unknown = s.builtFrom(ctx, host)
	result, err := setup.Run(root, options)
	if len(result.Files) == 0 {
		return err
	}
	var steps []setup.Step
	if result.Form.Action == setup.Action && options.Given["action"] == "" {
		steps = append(steps, placeholderStep(options.Built, unknown))
	}
	for _, finding := range check.WorkerCI(root.FS()) {
		steps = append(steps, setup.Step{Text: finding.Where() + ": " + finding.Message + "."})
	}
	steps = append(steps, result.Steps(host, repository)...)
	found, done := s.workerPlanOf(ctx, root, result.Form.Config), []string{}
	if asJSON {
		if yes && err == nil {
			steps, done, err = s.offer(ctx, steps, host, repository, yes)
		}
		return errors.Join(s.out.json(map[string]any{
			"files": result.Files, "kept": result.Kept.Flags(), "action": result.Form.Action, "done": done, "steps": steps,
			"worker": found, "scheduled_jobs": result.ScheduledJobs(),
		}), err)
	}
	if s.showFiles(result); err != nil {
		return err
	}
	s.out.linef("\nThe workflows use %s.\n", result.Form.Action)
	found.show(s.out.linef)
	s.showNotes(result)
	steps, done, err = s.offer(ctx, steps, host, repository, yes)
	if len(done) > 0 {
		s.out.linef("\n%s\n  %s", s.out.paint(bold, "Done:"), strings.Join(done, "\n  "))
	}
	if err != nil && !yes && ctx.Err() == nil { // The files are what was asked for, and the list has the rest.
		s.out.linef("\nNote: %v.", err)
		err = nil
	}
	s.out.linef("\n%s", s.out.paint(bold, "What is left to do:"))
	for i, step := range steps {
		s.out.linef("%d. %s", i+1, step.Text)
	}
	return cmp.Or(ctx.Err(), err)
}

func (s *session) showFiles(result setup.Result) {
	for _, file := range result.Files {
		s.showFile(file)
	}
	if len(result.Kept) > 0 {
		s.out.linef("\nOptions kept from your workflows: %s", strings.Join(result.Kept.Flags(), " "))
	}
	for _, file := range result.Files {
		s.showEdits(file)
	}
}

func (s *session) showNotes(result setup.Result) {
	form := result.Form
	if len(form.CI) == 0 {
		s.out.linef("\nNo CI workflow was found. Once there is one, run this command again with --force, so that its end starts a follow-up.")
	} else {
		s.out.linef("\nCI workflows found: %+q", form.CI)
	}
	if len(form.CI) > 0 && !form.App {
		s.out.linef("With the workflow's own token, each CI run waits for your approval. To walk away, " +
			"run this command again with --app --force, or add the secret AUTODUCKS_GITHUB_TOKEN.")
	}
	if policy := form.Config.Extends; policy != "" {
		s.out.linef("\nThe workflow was made without the policy of %s. If that sets start_label, review.auto, merge.ci_workflows, "+
			"the ready or the hold label, limits.minutes_per_run or a base branch, repeat them in %s and run this command again with --force.",
			policy, config.Path)
	}
	if form.Cache {
		s.out.linef("\nOnce your workflow restores the cache, any workflow that can save one on the default branch, such as CI on a push, " +
			"can run code in the jobs that hold your keys. " +
			"If you do not trust it and all that it runs, see the manual's docs/cache.md before you commit.")
	}
	if result.Merges {
		s.out.linef("\nThe sweep merges ready pull requests without a person, once their CI has passed.")
	}
	if result.Merges && !form.App && len(form.CI) > 0 && form.Config.Merge.UpToDate {
		s.out.linef("It first updates one that is behind its base. Without that secret you must approve the new CI run, " +
			"or turn off merge.up_to_date.")
	}
	s.out.linef("\nWith nothing to do, the schedules start %d jobs a month. A private repository pays a minute or more for each. "+
		"To change that, edit a workflow's schedule; init keeps the edit.", result.ScheduledJobs())
	if result.Merges && result.Form.Config.Discord.ChannelID != "" {
		s.out.linef("Discord needs more jobs than other set-ups, since only a sweep reads a reply there. The usual schedule for it is hourly.")
	}
}

func (s *session) showFile(file setup.File) {
	tint, why := green, ""
	switch {
	case file.Outcome == setup.Updated:
		why = " (added " + strings.Join(file.Added, " and ") + ")"
	case file.Outcome != setup.Kept:
	case file.Policy:
		why = " (yours; delete it to start over)"
	case file.StandsFor != "":
		why = " (yours; it does the work of " + file.StandsFor + ")"
	case file.Unwanted:
		tint, why = yellow, " (--force removes it)"
	default:
		tint, why = yellow, " (it differs; --force replaces it)"
	}
	s.out.linef("%s  %s%s", s.out.column(tint, string(file.Outcome), len(setup.Unchanged)), file.Path, why)
}

// showEdits cannot tell a person's edits from the lines of an earlier release or config, so it shows them all.
func (s *session) showEdits(file setup.File) {
	if file.Edits == "" {
		return
	}
	heading := "These lines of %s were not as init writes them, and are gone. Make again any edit that you still want:"
	if file.Outcome == setup.Kept {
		heading = "These lines of %s are not as init writes them. No workflow that init adds or replaces gets your edits:"
	}
	s.out.linef("\n%s\n%s", s.out.paint(yellow, fmt.Sprintf(heading, file.Path)), strings.TrimSuffix(file.Edits, "\n"))
}
