package prompt

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func matrixOf(conclusion, log string) (jobs []fakehub.CheckRun) {
	for i := range 25 {
		jobs = append(jobs, fakehub.CheckRun{Name: fmt.Sprintf("test (%02d)", i), Conclusion: conclusion, Log: log, Took: time.Minute})
	}
	return jobs
}

func TestFailuresAreRankedBeforeTheyAreCut(t *testing.T) {
	const stopped = "##[error]The operation was canceled.\n"
	cancelled := func(more ...fakehub.CheckRun) []fakehub.CheckRun {
		return append(matrixOf("cancelled", "NOISE\n"+stopped), more...)
	}
	failed := fakehub.CheckRun{Name: "test (98)", Conclusion: "failure", Log: "BROKE\n" + exitLine}
	hung := fakehub.CheckRun{
		Name: "test (99)", Conclusion: "cancelled", Log: "HUNG\n" + stopped, Took: time.Hour,
		Notes: []string{"The job has exceeded the maximum execution time of 1h0m0s"},
	}
	for name, c := range map[string]struct {
		jobs []fakehub.CheckRun
		want []string
	}{
		"behind cancelled jobs": {cancelled(failed), []string{"BROKE", "(And 6 more.)"}},
		"out of time":           {cancelled(failed, hung), []string{"BROKE", "test (99): timed_out", "HUNG"}},
		"cancelled, but not by its matrix": {
			[]fakehub.CheckRun{failed, {Name: "e2e", Conclusion: "cancelled", Log: "HUNG\n" + stopped}}, []string{"HUNG"},
		},
		"behind a red matrix": {
			append(matrixOf("failure", exitLine), fakehub.CheckRun{Name: "vet", Conclusion: "failure", Log: "BROKE\n" + exitLine}),
			[]string{"BROKE"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			told, _ := toldOf(t, reader, fakehub.WorkflowRun{Jobs: c.jobs})
			testkit.Says(t, told, c.want...)
			testkit.NeverSays(t, told, "NOISE")
		})
	}
}

func otherApps(fake *fakehub.Hub) {
	fake.AddStatus(fake.Head("main"), fakehub.Status{Context: "jenkins", State: "error", Description: "SAID by a status"})
	fake.AddCheckRun(fake.Head("main"), fakehub.CheckRun{
		Name: "scan", App: "scanner", Suite: 999_999, Conclusion: "failure", Title: "SAID in a title", Summary: "SAID in a summary",
		Text: "SAID in a text " + logSecret + strings.Repeat(" x", 30_000), Notes: []string{"SAID on a line " + strings.Repeat(logSecret, 3000)},
	})
}

func TestOtherAppsReportsAreGivenBoundedAndRedacted(t *testing.T) {
	told, _ := toldOf(t, reader, failedWith(fakehub.CheckRun{Log: exitLine}), otherApps)
	testkit.Says(t, told, "by a status", "in a title", "in a summary", "in a text ***", "a.go:1: SAID on a line ***")
	if strings.Contains(told, "pond-") || len(told) > 2*maxSaidBytes+500 {
		t.Errorf("%d bytes: %.300s", len(told), told)
	}
}

func TestAReportThatMayQuoteAStrangerStaysOut(t *testing.T) {
	withoutRuns := fakehub.Token{Permissions: map[string]string{"contents": "read", "checks": "read", "statuses": "read"}}
	for name, c := range map[string]struct {
		token fakehub.Token
		run   fakehub.WorkflowRun
		given bool
	}{
		"a trusted person's run":  {reader, fakehub.WorkflowRun{Actor: "olive"}, true},
		"a fork's pull request":   {reader, fakehub.WorkflowRun{ForkOwner: "eve"}, false},
		"a second pull request":   {reader, fakehub.WorkflowRun{Actor: "eve"}, false},
		"a review":                {reader, fakehub.WorkflowRun{Actor: "eve", Event: "pull_request_review"}, false},
		"a review that woke us":   {reader, fakehub.WorkflowRun{Actor: "eve", Event: "pull_request_review", Name: "ducks"}, true},
		"a pull request that did": {reader, fakehub.WorkflowRun{Actor: "eve", Name: "ducks"}, false},
		"runs that are unknown":   {withoutRuns, fakehub.WorkflowRun{}, false},
	} {
		told, _ := toldOf(t, c.token, c.run, otherApps)
		if strings.Contains(told, "SAID") != c.given || !strings.Contains(told, "scan: failure") {
			t.Errorf("%s: %.500s", name, told)
		}
	}
}
