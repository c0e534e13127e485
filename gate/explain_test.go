package gate

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/org/autoducks-action/internal/fakehub"
)

func TestOfflineAndDryRunGiveTheSameData(t *testing.T) {
	w := newWorld(t)
	want := []Result{
		{Gate: "Cross-repo", Outcome: "pass"},
		{Gate: "Sensitive paths", Outcome: "hold", Causes: []Cause{{Items: []string{risky}, Approval: "approve"}}},
		{Gate: "Test coverage", Outcome: "hold", Causes: []Cause{{Items: []string{risky}, Approval: "approve untested"}}},
	}
	wording := cmpopts.IgnoreFields(Cause{}, "Reason", "Remedy")
	got, exitCode := JudgePaths(w.options.Config, []string{harmless, risky})
	if diff := cmp.Diff(want, got, wording); diff != "" || exitCode != 12 {
		t.Error(diff)
	}

	w.ready(harmless, risky)
	w.approve("mia", "")
	w.SyntheticPull(fakehub.Pull{Labels: []string{readyLabel}, Draft: true})
	w.options.DryRun = true
	report, err := w.sweep()
	must(t, err)
	want[1].Outcome, want[1].Causes[0].Released = "approved", true
	gates, _ := report.Gates(1)
	want = append(want, Result{Gate: "CI", Outcome: "pass"}, Result{Gate: "Pull request", Outcome: "pass"})
	if diff := cmp.Diff(want, gates, wording); diff != "" {
		t.Error(diff)
	}
	if got, whyNot := report.Gates(2); got != nil || whyNot != "It is a draft." {
		t.Errorf("got %v, %q", got, whyNot)
	}
}
