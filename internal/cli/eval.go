package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/eval"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/workflow"
)

const maxTitle = 60

func (s *session) evalCommand() *cobra.Command {
	options := eval.Options{Checkout: git.At(s.dir), Env: s.env, Progress: func(format string, args ...any) {
		fmt.Fprintln(s.stderr, printable(s.redactor.String(fmt.Sprintf(format, args...))))
	}}
	var repository string
	var list, stored, asJSON, asCSV bool
	command := &cobra.Command{
		Use: "eval", Short: "Measure what it would have done with your last fixes, and at what cost", Args: cobra.NoArgs,
		Long: "Replay recent fixes through the real /execute and the real gates, against a fake GitHub, and judge each result\n" +
			"with the tests that people wrote. Results are kept in " + eval.Folder + "/, and the same command goes on where it stopped.",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !list && !stored && !(options.Budget > 0 && options.Budget <= math.MaxInt32) {
				return errors.New("give --budget, the most that the whole run may spend in US dollars, such as --budget 20; --list costs nothing")
			} else if options.Tasks < 1 {
				return errors.New("--tasks takes a number above 0")
			}
			if event := s.env["GITHUB_EVENT_NAME"]; event != "" { // Nothing here asks who started the run.
				if err := step.OnlyWritersStart(workflow.Eval, event); err != nil {
					return err
				}
			}
			if s.token() != "" {
				options.GitHub = func() (*github.Repo, error) { return s.openRepo(cmd.Context(), repository) }
			}
			var report eval.Report
			if list {
				options.Budget = 0
			}
			if stored {
				report, err = eval.Stored(options)
			} else {
				report, err = eval.Run(cmd.Context(), options)
			}
			if list {
				report.Rows, report.Scores, report.Comparison = nil, nil, nil
			}
			switch {
			case len(report.Tasks) == 0:
			case asJSON:
				return errors.Join(err, s.out.json(report))
			case asCSV:
				return errors.Join(err, csv.NewWriter(s.out).WriteAll(evalRows(report)))
			default:
				text := describeEval(report)
				s.out.linef("%s", text)
				err = errors.Join(err, s.env.Publish(actions.Result{Summary: markdown.Block("text", text)}, s.redactor))
			}
			return err
		},
	}
	flags := command.Flags()
	flags.Float64Var(&options.Budget, "budget", 0, "the most that the whole run may spend, in US `dollars`, also across restarts")
	flags.IntVar(&options.Tasks, "tasks", 10, "how many fixes to replay")
	flags.StringSliceVar(&options.Only, "only", nil, "replay just this `commit`; may be repeated")
	flags.StringSliceVar(&options.Models, "model", nil, "use this `model`; give two to compare them")
	flags.StringArrayVar(&options.Configs, "config", nil, "use this `file` as the config; give two to compare them")
	flags.StringVar(&repository, "repo", "", repoUsage)
	flags.BoolVar(&list, "list", false, "only find the tasks, which runs their tests and calls no model")
	flags.BoolVar(&stored, "report", false, "only print the results so far")
	flags.BoolVar(&asJSON, "json", false, "print the tasks, the rows and the sums as JSON")
	flags.BoolVar(&asCSV, "csv", false, "print the rows as CSV")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	command.MarkFlagsMutuallyExclusive("list", "report")
	return command
}

func describeEval(report eval.Report) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells ...string) { fmt.Fprintln(table, strings.Join(cells, "\t")) }
	title := func(text string) string { return printable(fmt.Sprintf("%.*s", maxTitle, text)) }
	if len(report.Rows) == 0 {
		line("Commit", "Text from", "Failing on its parent", "Task")
		for _, task := range report.Tasks {
			line(task.Commit[:7], task.Source(), markdown.Count(len(task.Failing), "test"), title(task.Title))
		}
	} else {
		line("Commit", "Text from", "Set-up", "Result", "Cost", "Time", "Task")
		for _, row := range report.Rows {
			line(row.Commit[:7], row.Source, row.Setup, string(row.Result), dollars(row.USD), eval.Duration(row.Seconds), title(row.Title))
		}
		line()
		for _, cells := range scoreTable(report.Scores) {
			line(cells...)
		}
		line("\nA range in brackets holds the true rate with 95% confidence. The gates were told that CI passed.")
		line("Each task's change.patch and story.md are in a folder such as " + report.Rows[0].Folder + ".")
	}
	if c := report.Comparison; c != nil {
		verdict := map[bool]string{true: "That is more than chance", false: "That could be chance"}[c.Chance < 0.05]
		line(fmt.Sprintf("\nTasks that only one solved: %d for %s, %d for %s. %s (p = %.2g).",
			c.Only[0], report.Scores[0].Setup, c.Only[1], report.Scores[1].Setup, verdict, c.Chance))
	}
	for _, note := range report.Notes {
		line("\n" + printable(note))
	}
	_ = table.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

// scoreTable has a column for each set-up.
func scoreTable(scores []eval.Score) [][]string {
	table := [][]string{
		{""}, {"Solved"}, {"  and would have merged"}, {"  right but held"}, {"Wrong but would have merged"}, {"Wrong and held"},
		{"No change"}, {"Stopped by a limit"}, {"Not finished, and not counted"}, {"A solved task (median)"}, {"Spent in all"},
	}
	for _, score := range scores {
		count := func(result eval.Result) string { return strconv.Itoa(score.Results[result]) }
		rate := func(r eval.Rate) string {
			return fmt.Sprintf("%d of %d (%.0f%% to %.0f%%)", r.Count, score.Finished, 100*r.Low, 100*r.High)
		}
		solved := "none"
		if score.Solved.Count > 0 {
			solved = dollars(score.SolvedUSD) + ", " + eval.Duration(score.SolvedSeconds)
		}
		for i, cell := range []string{
			score.Setup, rate(score.Solved), count(eval.RightAndMerged), count(eval.RightButHeld), rate(score.WrongButMerged),
			count(eval.WrongAndHeld), count(eval.NoChange), count(eval.Stopped),
			strconv.Itoa(score.Results[eval.Unfinished] + score.Results[eval.Unjudged]), solved, dollars(score.USD),
		} {
			table[i] = append(table[i], cell)
		}
	}
	return table
}

func dollars(usd float64) string { return fmt.Sprintf("$%.2f", usd) }

func evalRows(report eval.Report) [][]string {
	rows := [][]string{{"commit", "title", "source", "setup", "result", "solved", "merged", "outcome", "usd", "seconds", "folder"}}
	for _, row := range report.Rows {
		rows = append(rows, []string{
			row.Commit, textCell(row.Title), row.Source, textCell(row.Setup), string(row.Result), strconv.FormatBool(row.Solved),
			strconv.FormatBool(row.Merged), row.Outcome, fmt.Sprintf("%.4f", row.USD), fmt.Sprintf("%.1f", row.Seconds), row.Folder,
		})
	}
	if len(report.Rows) == 0 {
		for _, task := range report.Tasks {
			rows = append(rows, append([]string{task.Commit, textCell(task.Title), task.Source()}, make([]string, len(rows[0])-3)...))
		}
	}
	return rows
}
