package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/step"
)

func (s *session) explainPaths(ctx context.Context, cfg config.Config, paths []string, asJSON bool) error {
	var files rules.Files
	for _, name := range paths {
		if name = path.Clean("/" + name)[1:]; name == "" {
			return errors.New("--paths takes the names of files, from the top of the repository")
		}
		files = append(files, github.ChangedFile{Path: name, Additions: 1})
	}
	judged := rules.JudgeChange(ctx, cfg, files, nil)
	results, code := judged.Results(), judged.ExitCode()
	verdict := "Held until someone approves."
	if code == step.ExitOK {
		verdict = "These paths would be merged, if CI passes."
	}
	return s.printGates(results, verdict, code, asJSON)
}

// explainPull is a dry run of the sweep, with the default branch's config.
func (s *session) explainPull(ctx context.Context, name, actionLogin string, number int, asJSON bool) error {
	if number <= 0 {
		return errors.New("--pull-request takes the number of a pull request")
	}
	repo, err := s.openRepo(ctx, name)
	if err != nil {
		return err
	}
	log := actions.NewLog(io.Discard, s.redactor)
	settings, err := repo.Settings(ctx)
	if err != nil {
		return err
	}
	cfg, err := config.Load(ctx, repo, log)
	if err != nil {
		return err
	}
	report, err := gate.Sweep(ctx, actingAs{repo, actionLogin}, log, gate.Options{
		Config: cfg, DefaultBranch: settings.DefaultBranch, Approvers: authorize.NewTrust(repo, cfg, log), PullRequest: number, DryRun: true,
	})
	if err != nil {
		return err
	}
	results, verdict := report.Gates(number)
	if verdict == "" {
		verdict = cmp.Or(map[int]string{step.ExitOK: "It would be merged."}[report.ExitCode()],
			"It would not be merged now. Approvals on Discord are not read here.")
	}
	return s.printGates(results, verdict, report.ExitCode(), asJSON)
}

// actingAs sees the repository as the action does, which knows its own labels and comments by its login and not the user's.
type actingAs struct {
	gate.GitHub
	login string
}

func (a actingAs) Login(context.Context) (string, error) { return a.login, nil }

func (s *session) printGates(results []rules.Result, verdict string, code int, asJSON bool) error {
	if asJSON {
		if err := s.out.json(map[string]any{"gates": append([]rules.Result{}, results...), "verdict": verdict}); err != nil {
			return err
		}
		return exitCode(code)
	}
	colours := map[string]colour{"hold": red, "wait": yellow}
	for _, result := range results {
		s.out.linef("%s%s", s.out.paint(cmp.Or(colours[result.Outcome], green), fmt.Sprintf("%-10s", result.Outcome)), result.Gate)
		for _, cause := range result.Causes {
			s.out.linef("%10s%s", "", printable(cause.Reason))
			for _, item := range cause.Items {
				s.out.linef("%12s%s", "", printable(item))
			}
			if cause.Approval != "" && !cause.Released {
				s.out.linef("%10s%s", "", s.out.paint(dim, "released by: "+cause.Approval))
			} else if cause.Remedy != "" {
				s.out.linef("%10s%s", "", s.out.paint(dim, cause.Remedy))
			}
		}
	}
	s.out.linef("\n%s", printable(verdict))
	return exitCode(code)
}

// printable keeps a file's or a check's name from steering the terminal.
func printable(text string) string {
	for _, r := range text {
		if !strconv.IsPrint(r) {
			return strconv.Quote(text)
		}
	}
	return text
}
