package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestHoldExplainsItselfInOneComment(t *testing.T) {
	w := newWorld(t)
	w.ready(risky)
	if code := w.expect(held).ExitCode(); code != 0 {
		t.Errorf("a whole sweep ends with %d for a hold", code)
	}
	contains(t, w.notice(), w.head(1)[:12], "| Cross-repo | ✅", "| Sensitive paths | 🛑", "| Test coverage | 🛑", "| CI | ✅", risky)
	w.expect(held)
	w.wroteNothing()

	w.ci(1, "failure")
	w.Label(1, "tri", "bug") // Any activity brings the whole table up to date.
	w.expect(held)
	contains(t, w.notice(), "| CI | 🛑", "CI / test")

	w.offer(1, w.PushSynthetic(1, fakehub.Modified(harmless)...))
	w.expect(waiting)
	contains(t, w.notice(), "**Waiting.**", "| Sensitive paths | ✅")
	w.ci(1, "success")
	w.expect(merged)
	contains(t, w.notice(), "**Merged.**")
}

func TestHoldIsClearedWhenTheReadyLabelGoes(t *testing.T) {
	w := newWorld(t)
	w.ready(risky)
	w.expect(held)
	w.Unlabel(1, "mia", readyLabel)
	w.expect(skipped)
	contains(t, w.notice(), "not judging")
}

func TestOddFileNamesStayTextAndCauseNoRewrites(t *testing.T) {
	w := newWorld(t)
	paths := []string{"auth/!|\n@mia`.go", "auth/!" + w.token + ".go", "auth/!" + strings.Repeat("long/", 800)}
	for i := range 30 {
		paths = append(paths, fmt.Sprintf("auth/%d.go", i))
	}
	w.ready(paths...)
	w.expect(held, "and 23 more")
	if text := w.notice(); strings.Contains(text, "\n@mia") || strings.Contains(text, w.token) || len(text) > 3000 {
		t.Errorf("the comment is:\n%s", text)
	}
	w.expect(held)
	w.wroteNothing()
}

func TestWaitingForCIIsSilent(t *testing.T) {
	w := newWorld(t)
	w.ci(w.open(fakehub.Pull{}, fakehub.Modified(harmless)...), "")
	w.expect(waiting)
	w.wroteNothing()
}

func TestDryRun(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.ready(risky)
	w.options.DryRun = true
	report := w.expect(passed, "dry run", risky)
	w.wroteNothing()
	if diff := cmp.Diff(map[string]string{"merged": "[]", "held": "[2]", "waiting": "[]", "again-in": ""}, report.Outputs()); diff != "" {
		t.Error(diff)
	}
}

func TestMissingFactNeverMergesAndSparesTheRest(t *testing.T) {
	for _, route := range []string{"pulls/2", "2/files", "2/reviews", "2/events", "2/comments", "HEAD/check-runs", "HEAD/status"} {
		w := newWorld(t)
		for range 3 {
			w.ready(harmless)
		}
		w.Inject(fakehub.Fault{Match: "GET .*/" + strings.ReplaceAll(route, "HEAD", w.head(2)) + "$", Status: 403})
		report, err := w.sweep()
		if err == nil || report.ExitCode() != 1 || report.Outputs()["merged"] != "[1,3]" || w.Pull(2).Merged {
			t.Errorf("without %s: %v\n%s", route, err, report.Summary())
		}
	}
	for _, route := range []string{"/actions/runs", "/rules/", "/permission", "/pulls$"} {
		w := newWorld(t)
		w.relabel(w.ready(harmless), "mia")
		w.Inject(fakehub.Fault{Match: route, Status: 403})
		if report, err := w.sweep(); err == nil || w.Pull(1).Merged || !strings.Contains(report.Summary(), "403") {
			t.Errorf("without %s: %v\n%s", route, err, report.Summary())
		}
	}
}

func TestPlanWithoutRulesets(t *testing.T) {
	w := newWorld(t)
	w.ready(harmless)
	w.Inject(fakehub.Fault{
		Match: "/rules/", Status: 403, Message: "Upgrade to GitHub Pro or make this repository public to enable this feature.",
	})
	w.expect(merged)
}

func TestEveryPageOfFilesIsRead(t *testing.T) {
	w := newWorld(t)
	w.Configure(func(s *fakehub.Settings) { s.MaxPerPage = 2 })
	w.ready("a.go", "b.go", "c.go", "d.go", "z/auth.go")
	w.expect(held, "z/auth.go")
}

func TestCutFileListIsHeldBeyondApproval(t *testing.T) {
	w := newWorld(t)
	var paths []string
	for i := range rules.MaxListedFiles + 1 {
		paths = append(paths, fmt.Sprint(i))
	}
	w.ready(paths...)
	w.approve("mia", "approve untested")
	w.expect(held, "3000 of the 3001")
}

func TestUnreadFilesAreReadInTheNextSweep(t *testing.T) {
	w := newWorld(t)
	w.Label(w.ready(risky), "tri", state.CrossRepoLabel)
	w.Inject(fakehub.Fault{Match: "/files", Status: 403, Times: 1})
	_, _ = w.sweep()
	contains(t, w.notice(), "could not be read")
	w.expect(held, risky)
}

func TestMergesGoOldestFirstInFewRequests(t *testing.T) {
	w := newWorld(t)
	var want, got []int
	for range batchSize + 2 {
		w.SyntheticPull(fakehub.Pull{})
		want = append(want, w.ready(harmless))
	}
	_, err := w.sweep()
	testkit.Must(t, err)
	for _, merge := range w.Merges() {
		got = append(got, merge.Number)
	}
	if requests := len(w.Requests()); !slices.Equal(got, want) || requests > 3+13*len(want)+1 { // The last is for the workflow of CI.
		t.Errorf("merged %v in %d requests, want %v", got, requests, want)
	}
}

func TestExitCodeOfOnePullRequest(t *testing.T) {
	for want, arrange := range map[int]func(*world){
		0:  func(w *world) { w.ready(harmless) },
		1:  func(*world) {},
		11: func(w *world) { w.Label(w.ready(risky), "tri", state.CrossRepoLabel) },
		12: func(w *world) { w.ready(risky) },
		13: func(w *world) { w.open(fakehub.Pull{}, fakehub.File{Path: "cart/total_test.go", Status: "removed"}) },
		14: func(w *world) { w.ci(w.ready(harmless), "failure") },
		15: func(w *world) { w.open(fakehub.Pull{Fork: "eve"}, fakehub.Modified(harmless)...) },
		20: func(w *world) { w.ci(w.ready(harmless), "") },
		21: func(w *world) { w.SyntheticPull(fakehub.Pull{}) },
	} {
		w := newWorld(t)
		other := w.ready(harmless)
		arrange(w)
		w.options.PullRequest = other + 1
		if report, _ := w.sweep(); report.ExitCode() != want || w.Pull(other).Merged {
			t.Errorf("exit %d, want %d\n%s", report.ExitCode(), want, report.Summary())
		}
	}
}
