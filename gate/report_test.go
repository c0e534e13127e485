package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestOfflineAndDryRunGiveTheSameData(t *testing.T) {
	w := newWorld(t)
	want := []rules.Result{
		{Gate: "Cross-repo", Outcome: "pass"},
		{Gate: "Sensitive paths", Outcome: "hold", Causes: []rules.ResultCause{{Items: []string{risky}, Approval: "approve"}}},
		{Gate: "Test coverage", Outcome: "hold", Causes: []rules.ResultCause{{Items: []string{risky}, Approval: "approve untested"}}},
	}
	wording := cmpopts.IgnoreFields(rules.ResultCause{}, "Reason", "Remedy")
	offline := rules.JudgeChange(t.Context(), w.options.Config, rules.Files{{Path: harmless, Additions: 1}, {Path: risky, Additions: 1}}, nil)
	if diff := cmp.Diff(want, offline.Results(), wording); diff != "" || offline.ExitCode() != 12 {
		t.Error(diff)
	}

	w.ready(harmless, risky)
	w.approve("mia", "")
	w.SyntheticPull(fakehub.Pull{Labels: []string{readyLabel}, Draft: true})
	w.options.DryRun = true
	report, err := w.sweep()
	testkit.Must(t, err)
	want[1].Outcome, want[1].Causes[0].Released = "approved", true
	gates, _ := report.Gates(1)
	want = append(want, rules.Result{Gate: "CI", Outcome: "pass"}, rules.Result{Gate: "Pull request", Outcome: "pass"})
	if diff := cmp.Diff(want, gates, wording); diff != "" {
		t.Error(diff)
	}
	if got, whyNot := report.Gates(2); got != nil || whyNot != "It is a draft." {
		t.Errorf("got %v, %q", got, whyNot)
	}
}

// Scripts read the exit codes, and the bits are stored in the comments of open pull requests.
func TestReleasedExitCodesAndBitsKeepTheirMeaning(t *testing.T) {
	for _, released := range []struct {
		name     rules.Gate
		exitCode int
		bit      uint
	}{
		{"Cross-repo", 11, 1}, {"Sensitive paths", 12, 2}, {"Test coverage", 13, 4}, {"CI", 14, 8}, {"Pull request", 15, 16},
		{"Content", 16, 32},
	} {
		hold := rules.Verdict{Causes: []rules.Cause{{Gate: released.name}}}
		if code, bit := hold.ExitCode(), bitsOfHolds(hold); code != released.exitCode || bit != released.bit {
			t.Errorf("%+v: got the exit code %d and the bit %d", released, code, bit)
		}
		want := "[" + string(released.name) + "] Unchanged; its comment has the details."
		if got := describeCached(state.HoldCache{Gates: released.bit}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachGateHasAnExitCodeOfItsOwn(t *testing.T) {
	codes := []int{0, exitError, ExitWaiting, exitSkipped}
	for _, gate := range rules.Gates() {
		code := rules.Verdict{Causes: []rules.Cause{{Gate: gate}}}.ExitCode()
		if slices.Contains(codes, code) {
			t.Errorf("%s has the exit code %d", gate, code)
		}
		codes = append(codes, code)
	}
}

func TestAnExplanationHasOnlyWhatApplies(t *testing.T) {
	fork := []rules.Cause{{Gate: rules.PullGate, Reason: "It is a fork"}}
	for _, v := range []rules.Verdict{{}, {Causes: fork}, {Released: fork}} {
		text, applies := explanation(v), len(v.Causes)+len(v.Released) > 0
		if strings.Contains(text, "| Pull request |") != applies || strings.Contains(text, "What to do") {
			t.Errorf("%+v:\n%s", v, text)
		}
	}
}
