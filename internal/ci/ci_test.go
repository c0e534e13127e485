package ci

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/github"
)

func TestTheNewestOfAJobCountsInAnyOrder(t *testing.T) {
	older, newer := github.CheckRun{ID: 1, Name: "test"}, github.CheckRun{ID: 2, Name: "test"}
	for _, listed := range [][]github.CheckRun{{older, newer}, {newer, older}} {
		if got := newestOfEachName(listed, nil); len(got) != 1 || got[0].ID != newer.ID {
			t.Errorf("of %+v, got %+v", listed, got)
		}
	}
}

func TestFailingListsOnlyFailuresThatCount(t *testing.T) {
	facts := Facts{
		Runs: []github.WorkflowRun{
			{ID: 1, SuiteID: 1, WorkflowID: 1, Name: "CI", State: "cancelled"},
			{ID: 2, SuiteID: 2, WorkflowID: 1, Name: "CI", State: "failure"},
			{ID: 3, SuiteID: 3, WorkflowID: 2, Name: "Docs", State: "startup_failure"},
		},
		Checks: []github.CheckRun{
			{ID: 10, SuiteID: 1, Name: "lint", State: "failure"},
			{ID: 11, SuiteID: 1, Name: "test (matrix)", State: "cancelled"},
			{ID: 20, SuiteID: 2, Name: "lint", State: "success"},
			{ID: 21, SuiteID: 2, Name: "test (linux)", State: "timed_out", Summary: "too slow"},
			{ID: 22, SuiteID: 2, Name: "flaky", State: "failure"},
			{ID: 23, SuiteID: 2, Name: "build", State: "in_progress"},
		},
		Statuses: []github.CommitStatus{{Name: "vercel", State: "error"}, {Name: "coverage", State: "success"}},
	}
	policy := Policy{Ignored: []string{"flaky", "vercel"}, Required: []string{"vercel"}}
	job := Check{Kind: CheckRun, Workflow: "CI", Name: "test (linux)", State: "timed_out", Summary: "too slow", JobID: 21, RunID: 2}
	run := Check{Kind: WorkflowRun, Workflow: "Docs", State: "startup_failure", RunID: 3}
	status := Check{Kind: CommitStatus, Name: "vercel", State: "error"}
	if got, want := facts.Failing(policy), []Check{job, run, status}; !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
	facts.Runs, job.Workflow, job.RunID = nil, "", 0
	if got, want := facts.Failing(policy), []Check{job, status}; !slices.Equal(got, want) {
		t.Errorf("without the runs: got %#v, want %#v", got, want)
	}
}

type files map[string]string

func (f files) File(_ context.Context, path string) ([]byte, error) { return []byte(f[path]), nil }

// Follow-ups and updates compare the names of checks across commits, and a run-name differs on each.
func TestASuccessGoesByItsWorkflowsName(t *testing.T) {
	const path = ".github/workflows/ci.yml"
	facts, err := NewReader(files{path: "name: CI"}).LearnFailures(t.Context(), Facts{
		Runs:   []github.WorkflowRun{{ID: 1, SuiteID: 1, Name: "Test 0123abc", Titled: true, Path: path, State: "success"}},
		Checks: []github.CheckRun{{ID: 10, SuiteID: 1, Name: "test", State: "success"}},
	}, Policy{})
	if got := fmt.Sprint(facts.Judge(Policy{}).Checks[Succeeded]); err != nil || got != "[CI / test]" {
		t.Errorf("got %s, %v", got, err)
	}
}
