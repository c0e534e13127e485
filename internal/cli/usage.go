package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/ledger"
	"github.com/org/autoducks-action/internal/markdown"
)

const longestBar = 24

func (s *session) usageCommand() *cobra.Command {
	var repository string
	var days int
	var asJSON, asCSV bool
	command := &cobra.Command{
		Use: "usage", Short: "Show what was spent, by day, person and verb, and what came of it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if days < 1 || days > 3660 {
				return errors.New("--days must be from 1 to 3660")
			}
			repo, err := s.openRepo(cmd.Context(), repository)
			if err != nil {
				return err
			}
			usage, err := ledger.UsageSince(cmd.Context(), repo, time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-days))
			if errors.Is(err, ledger.ErrNoLedger) { // A repository that the token cannot see seems to have none.
				if _, unseen := repo.Settings(cmd.Context()); github.IsNotFound(unseen) {
					err = fmt.Errorf("%w; check its name, and that the token may read it", unseen)
				}
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return s.out.json(usage)
			case asCSV:
				return csv.NewWriter(s.out).WriteAll(rowsOf(usage))
			}
			s.printUsage(usage)
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&repository, "repo", "", repoUsage)
	flags.IntVar(&days, "days", 30, "how many days to show, today included, in UTC")
	flags.BoolVar(&asJSON, "json", false, "print the sums and every job as JSON")
	flags.BoolVar(&asCSV, "csv", false, "print a row for each job as CSV")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}

func (s *session) printUsage(usage ledger.Usage) {
	headline := fmt.Sprintf("$%.2f in %s since %s (UTC)", usage.USD, markdown.Count(len(usage.Jobs), "job"), usage.Since)
	s.out.linef("%s", s.out.paint(bold, headline))
	if usage.UnsettledUSD > 0 {
		s.out.linef("$%.2f of it is reserved by jobs that are running or died.", usage.UnsettledUSD)
	}
	if len(usage.Jobs) == 0 {
		return
	}
	s.printChart("By day", usage.ByDay)
	s.printChart("By person", usage.ByPerson)
	s.printChart("By verb", usage.ByVerb)
	s.printChart("What came of it", usage.ByResult)
	if usage.USDPerMerged == nil {
		s.out.linef("\nNothing has merged.")
	} else {
		merged := markdown.Count(usage.Merged, "merged pull request")
		s.out.linef("\nA merged change cost $%.2f: all the spend, over %s.", *usage.USDPerMerged, merged)
		s.out.linef("Reverted: %d of %d%s.", usage.Reverted, usage.Merged, inBrackets(usage.RevertedPulls))
	}
	if usage.CommitsUnread {
		s.out.linef("The token may not read the repository's contents, so a revert by `git revert` is not counted.")
	}
}

func inBrackets(pulls []int) string {
	var names []string
	for _, number := range pulls {
		names = append(names, fmt.Sprint("#", number))
	}
	if names == nil {
		return ""
	}
	return " (" + strings.Join(names, ", ") + ")"
}

func (s *session) printChart(title string, sums []ledger.Sum) {
	width, most := 15, 0.0
	for _, sum := range sums {
		width, most = max(width, len(sum.Name)), max(most, sum.USD)
	}
	s.out.linef("\n%s", s.out.paint(bold, title))
	for _, sum := range sums {
		bar := s.out.paint(green, strings.Repeat("█", int(math.Ceil(sum.USD/most*longestBar))))
		s.out.linef("  %-*s %9s %9s  %s", width, sum.Name, fmt.Sprintf("$%.2f", sum.USD), markdown.Count(sum.Jobs, "job"), bar)
	}
}

func rowsOf(usage ledger.Usage) [][]string {
	rows := [][]string{{"day", "person", "verb", "on", "pull_request", "result", "usd", "settled"}}
	for _, job := range usage.Jobs {
		var pull string
		if job.Pull != 0 {
			pull = strconv.Itoa(job.Pull)
		}
		rows = append(rows, []string{
			job.Day, textCell(job.Person), textCell(job.Verb), strconv.Itoa(job.On), pull, job.Result,
			fmt.Sprintf("%.4f", job.USD), strconv.FormatBool(job.Settled),
		})
	}
	return rows
}

// textCell keeps a spreadsheet from taking a name for a formula or a number.
func textCell(text string) string {
	if strings.IndexFunc(text, unicode.IsLetter) != 0 {
		return "'" + text
	}
	return text
}
