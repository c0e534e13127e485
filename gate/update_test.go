package gate

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const app = "ducks[bot]"

// newAppWorld has a token after whose acts CI starts by itself.
func newAppWorld(t testing.TB) *world {
	w := newWorld(t)
	w.app, w.login, w.token = app, app, w.AddToken(fakehub.Token{Login: app, Permissions: map[string]string{
		"actions": "read", "checks": "read", "statuses": "read", "contents": "write", "issues": "write", "pull-requests": "write",
	}})
	return w
}

func newFreshWorld(t *testing.T) *world {
	w := newAppWorld(t)
	w.options.Config.Merge.UpToDate = true
	return w
}

// updates sweeps, and checks whose branches GitHub was asked to update.
func (w *world) updates(want ...string) {
	w.t.Helper()
	_, err := w.sweep()
	testkit.Must(w.t, err)
	var got []string
	for _, request := range w.Writes() {
		if rest, is := strings.CutSuffix(request.Path, "/update-branch"); is {
			got = append(got, rest[strings.LastIndex(rest, "/")+1:])
			contains(w.t, request.Body, "expected_head_sha")
		}
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("updated %v, want %v\n%s", got, want, w.log.String())
	}
}

func (w *world) hasMerged(want ...int) {
	w.t.Helper()
	var got []int
	for _, merge := range w.Merges() {
		got = append(got, merge.Number)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("merged %v, want %v\n%s", got, want, w.log.String())
	}
}

func TestEachPullRequestInALineCostsOneRunOfCI(t *testing.T) {
	w := newFreshWorld(t)
	for range 3 {
		w.ready(harmless)
	}
	w.updates("2")
	w.hasMerged(1)
	w.updates()
	newcomer := w.ready(harmless) // It is up to date, and would undo the run of #2.
	w.updates()
	w.options.PullRequest = newcomer
	w.updates()
	w.options.PullRequest = 0
	w.hasMerged(1)
	w.ci(2, "success")
	w.updates("3")
	w.ci(3, "success")
	w.updates("4")
	w.ci(4, "success")
	w.updates()
	w.hasMerged(1, 2, 3, 4)
}

func TestATurnEnds(t *testing.T) {
	for name, end := range map[string]func(*world){
		"CI fails":           func(w *world) { w.ci(1, "failure") },
		"CI hangs":           func(w *world) { w.ci(1, ""); w.later = rules.UpdateDelay; w.updates(); w.later = firstTurn },
		"CI awaits approval": func(w *world) { w.ci(1, "action_required"); w.updates(); w.later = rules.UpdateDelay },
		"CI never starts":    func(w *world) { w.updates(); w.later = rules.UpdateDelay },
		"someone pushes":     func(w *world) { w.push(1, harmless) },
		"the label is gone":  func(w *world) { w.Unlabel(1, "mia", readyLabel) },
		"the base moves":     func(w *world) { w.ci(1, "success"); w.PushToBase("main", "b.go") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newFreshWorld(t)
			w.ready(harmless)
			w.ready(harmless)
			w.PushToBase("main", "a.go")
			w.updates("1")
			end(w)
			w.updates("2")
			w.hasMerged()
		})
	}
}

func TestAnUpdateThatNeverComesKeepsNobodyWaitingForLong(t *testing.T) {
	w := newFreshWorld(t)
	w.Configure(func(s *fakehub.Settings) { s.SlowUpdates = true })
	w.ready(harmless)
	w.PushToBase("main", "a.go")
	w.updates("1")
	w.ready(harmless)
	w.updates("1")
	w.hasMerged()
	w.later = rules.UpdateDelay
	w.updates("1")
	w.hasMerged(2)
}

func TestAnApprovalCarriesOverUpdatesOfRealCommits(t *testing.T) {
	const tail = "c\nd\ne\nf\ng\nh\ni\nj\n"
	for name, test := range map[string]struct {
		base string
		want rules.Outcome
	}{
		"the base shifts its lines":      {"new\na\nb\n" + tail + "k\n", merged},
		"the base changes a line nearby": {"a\nb\n" + strings.Replace(tail, "h", "H", 1) + "k\n", held},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFreshWorld(t)
			testkit.Must(t, w.SetFile(risky, "a\nb\n"+tail+"k\n"))
			_, err := w.OpenPull(fakehub.Pull{Author: app}, fakehub.Put(risky, "a\nb\n"+tail+"K\n"),
				fakehub.Put("logo.png", "\x89PNG\r\n\x1a\n\x00"))
			testkit.Must(t, err)
			w.offer(1, w.head(1))
			w.Comment(1, "mia", "/approve "+w.head(1)+" untested")
			for _, file := range [][2]string{{"README.md", "Lake\n"}, {risky, test.base}} {
				w.ci(1, "success")
				testkit.Must(t, w.SetFile(file[0], file[1]))
				w.updates("1")
			}
			w.ci(1, "success")
			w.expect(test.want)
		})
	}
}

func TestAHoldAfterAnUpdateIsCheapToKeep(t *testing.T) {
	w := newFreshWorld(t)
	w.ready(risky)
	w.Review(1, fakehub.Review{Author: "mia", State: "APPROVED", Body: "approve untested"})
	w.PushToBase("main", "a.go")
	w.updates("1")
	w.ci(1, "failure")
	w.expect(held, "Failed")
	w.expect(held, "Unchanged")
	w.wroteNothing()
	w.ci(1, "success")
	w.expect(merged, "Approved by `mia`")
}

func TestARefusedUpdateHoldsAndGivesWay(t *testing.T) {
	for want, arrange := range map[string]func(*world){
		"The base has changed a workflow": func(w *world) { w.ready(harmless); w.PushToBase("main", ".github/workflows/ci.yml") },
		"may not push to the fork": func(w *world) {
			w.ci(w.open(fakehub.Pull{Fork: "sam"}, fakehub.Modified(harmless)...), "success")
			w.Review(1, fakehub.Review{Author: "mia", State: "APPROVED"})
			w.PushToBase("main", "a.go")
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newFreshWorld(t)
			arrange(w)
			w.ready(harmless)
			w.expect(held, "refused to update")
			contains(t, w.Comments(1)[1].Body, want)
			w.hasMerged(2)
			w.updates("1")
			w.expect(held, "Unchanged")
			w.wroteNothing()
		})
	}
}

func TestTheQuickestCheckDoesNotPassForCIAfterAnUpdate(t *testing.T) {
	w := newFreshWorld(t)
	w.options.Config.Merge.AllowNoChecks = true
	w.ready(harmless)
	w.PushToBase("main", "a.go")
	w.expect(waiting, "not started since", "CI / test")
	w.later = time.Hour
	w.expect(waiting, "not started since")
	w.later = 0
	w.AddStatus(w.head(1), fakehub.Status{Context: "licence", State: "success"})
	w.expect(waiting, "not started since")
	w.later = time.Hour
	w.expect(merged)
}

func TestCIAfterAnUpdateWithTheWorkflowsToken(t *testing.T) {
	for _, listed := range [][]string{nil, {"CI.yml"}} {
		w := newWorld(t)
		w.options.Config.Merge.UpToDate, w.options.Config.Merge.CIWorkflows = true, listed
		w.ready(harmless)
		w.PushToBase("main", "a.go")
		w.expect(waiting)
		if said := strings.Contains(w.Comments(1)[0].Body, "does not start by itself"); said != (listed == nil) {
			t.Errorf("with %v it says:\n%s", listed, w.Comments(1)[0].Body)
		}
		w.AddWorkflowRun(w.head(1), fakehub.WorkflowRun{Event: "workflow_dispatch"})
		w.expect(waiting)
		if len(w.Dispatches()) != len(listed) {
			t.Errorf("with %v it started %v", listed, w.Dispatches())
		}
	}
}

func TestNobodyIsAskedToStartCIThatIsAboutToStart(t *testing.T) {
	for name, open := range map[string]func(testing.TB) *world{"by itself": newAppWorld, "by dispatch": newWorld} {
		t.Run(name, func(t *testing.T) {
			w := open(t)
			w.options.Config.Merge.UpToDate, w.options.Config.Merge.CIWorkflows = true, []string{"CI.yml"}
			w.ready(harmless)
			w.PushToBase("main", "a.go")
			w.updates("1")
			if comments := w.Comments(1); len(comments) != 1 {
				t.Fatalf("after the update it also says:\n%s", comments[1].Body)
			}
			w.later = rules.UpdateDelay
			w.expect(waiting)
			contains(t, w.Comments(1)[1].Body, "Start those checks")
		})
	}
}

func TestADryRunKnowsWhoseTurnItIs(t *testing.T) {
	w := newFreshWorld(t)
	w.ready(harmless)
	w.PushToBase("main", "a.go")
	w.updates("1")
	w.options.DryRun, w.options.PullRequest = true, w.ready(harmless)
	report, err := w.sweep()
	testkit.Must(t, err)
	contains(t, report.results[0].why(), "goes first")
}

func TestADryRunUpdatesNothing(t *testing.T) {
	w := newFreshWorld(t)
	w.options.DryRun = true
	w.ready(harmless)
	w.PushToBase("main", "a.go")
	w.expect(waiting, "would be updated")
	w.wroteNothing()
}

func TestWhatMakesAChangeAnother(t *testing.T) {
	seen := map[string]bool{}
	for _, file := range []github.ChangedFile{
		{Path: "a", Blob: "1"}, {Path: "a", Blob: "2"}, {Path: "b", Blob: "1"}, {Path: "a", Blob: "1", OldPath: "b"},
		{Path: "a", Blob: "1", Removed: true}, {Path: "a", Blob: "1", Added: true},
		{Path: "a", Patch: "@@ -1 +1 @@\n x\n+y"}, {Path: "a", Patch: "@@ -1 +1 @@\n z\n+y"}, {Path: "a", Patch: "@@ -1 +1 @@\n x\n+y "},
	} {
		if sum := changeDigest(rules.Files{file}); seen[sum] {
			t.Errorf("%+v passes for an earlier change", file)
		} else {
			seen[sum] = true
		}
	}
}
