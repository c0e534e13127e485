package eval

import (
	"fmt"
	"os"
	"testing"

	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestTheMarginsAreThoseOfTheTextbook(t *testing.T) {
	for counts, want := range map[[2]int]string{
		{0, 10}: "0.000 0.278", {7, 10}: "0.397 0.892", {10, 10}: "0.722 1.000", {81, 263}: "0.255 0.366", {0, 0}: "0.000 1.000",
	} {
		rate := wilson(counts[0], counts[1])
		testkit.Equal(t, fmt.Sprint(counts), fmt.Sprintf("%.3f %.3f", rate.Low, rate.High), want)
	}
	for split, want := range map[[2]int]string{{0, 0}: "1.000", {6, 0}: "0.031", {2, 8}: "0.109", {3, 3}: "1.000"} {
		testkit.Equal(t, fmt.Sprint(split), fmt.Sprintf("%.3f", signTest(split[0], split[1])), want)
	}
}

func TestOnlyFinishedAttemptsCountInTheRatesAndAllInTheSpend(t *testing.T) {
	score := scoreOf(Setup{}, []*Row{
		{Result: RightAndMerged, Solved: true, USD: 1, Seconds: 10}, {Result: RightButHeld, Solved: true, USD: 2, LostUSD: 4, Seconds: 30},
		{Result: Stopped, USD: 8}, {Result: Unfinished, USD: 16}, {Result: Unjudged, Merged: true, USD: 32},
	})
	sums := fmt.Sprint(score.Solved.Count, score.Finished, score.SolvedUSD, score.SolvedSeconds, score.USD)
	testkit.Equal(t, "the score", sums, "2 3 1.5 20 63")
}

// A later release must open this folder, and find it under the same name.
func TestVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir+"/"+Folder, os.DirFS("testdata/v1")))
	report, err := Stored(Options{Checkout: git.Checkout(dir), Tasks: 10})
	testkit.Must(t, err)
	task, row := report.Tasks[0], report.Rows[0]
	testkit.Equal(t, "the task", fmt.Sprint(task.Source(), task.Checks, task.Failing), "issue #7[{tests make test}] [TestDouble]")
	testkit.Equal(t, "the row", fmt.Sprint(row.Merged, row.USD, row.LostUSD, row.Seconds), "true 0.5 0.25 61.5")
	testkit.Equal(t, "the result", row.Result, WrongButMerged)
}
