package agent_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func (w *world) reruns() int {
	return len(slices.DeleteFunc(w.Writes(), func(r fakehub.Request) bool {
		return !strings.HasSuffix(r.Path, "/rerun-failed-jobs") || r.Status != 201
	}))
}

func (w *world) isLabelled() bool { return slices.Contains(w.Pull(2).Labels, readyLabel) }

func (w *world) sweep() { w.Step("gated-merge", fakehub.ScheduleEvent(), "GITHUB_EVENT_NAME=schedule") }

func TestAFlakyTestCostsOneRerunAndNoLabel(t *testing.T) {
	testkit.Slow(t)
	for name, arrange := range map[string]func(*world){
		"our commit": func(*world) {},
		"a commit that the sweep has updated": func(w *world) {
			testkit.Must(w.T, w.SetFile("later.txt", "news\n"))
			reviewed := w.Pull(2).HeadSHA
			w.ciEnds(reviewed, "success")
			if w.sweep(); w.Pull(2).HeadSHA == reviewed {
				w.T.Fatalf("the sweep made no update: %q", w.ourComments(2))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := followed(t, `{"merge": {"up_to_date": true, "evidence": false}}`)
			arrange(w)
			w.script["developer"] = edits("true")
			run := w.ciEnds(w.Pull(2).HeadSHA, "failure")
			ran := w.expect(w.wake("workflow_run", w.RunEvent(run)), "no-change")
			testkit.Says(t, ran.Summary, "keeps the ready label", "running again")

			w.FinishWorkflowRun(run, "failure")
			w.expect(w.wake("workflow_run", w.RunEvent(run)), "ignored")
			w.sweep()
			testkit.Equal(t, "re-runs, and merges while it is red", []int{w.reruns(), len(w.Merges())}, []int{1, 0})
			w.ciEnds(w.Pull(2).HeadSHA, "success")
			w.sweep()
			testkit.Equal(t, "merges", len(w.Merges()), 1)
		})
	}
}

func TestATokenThatMayNotRerunSaysSo(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.script["developer"] = edits("true")
	w.Inject(fakehub.Fault{Match: "rerun", Status: 403})
	testkit.Says(t, w.expect(w.ciFails(), "no-change").Said(), "re-run the failed jobs yourself", "actions: write")
	testkit.Equal(t, "the label is on", w.isLabelled(), true)
}

func TestWhenARoundForCILeavesTheLabel(t *testing.T) {
	testkit.Slow(t)
	done, nothing := finished("Nothing"), func(*world) {}
	stop := func(w *world) {
		w.Advance(time.Since(w.Now()))
		w.Comment(2, maintainer, "/stop")
	}
	push := func(w *world) {
		_, err := w.PushToPull(2, "Add notes", fakehub.Put("notes.txt", "mine"))
		testkit.Must(w.T, err)
	}
	for name, p := range map[string]struct {
		before, meanwhile func(*world)
		answer            any
		labelled          bool
		reruns            int
	}{
		"the model fails":         {nothing, nothing, errors.New("the model is down"), true, 0},
		"the worker needs help":   {nothing, nothing, object{"outcome": "needs_person", "summary": "It is a real fault."}, false, 0},
		"a person had unlabelled": {func(w *world) { w.Unlabel(2, maintainer, readyLabel) }, nothing, done, false, 1},
		"a person had pushed":     {push, nothing, errors.New("the model is down"), false, 0},
		"a person unlabels":       {nothing, func(w *world) { w.Unlabel(2, maintainer, readyLabel) }, done, false, 1},
		"a person makes a draft":  {nothing, func(w *world) { w.SetDraft(2, maintainer, true) }, done, false, 1},
		"a person corrects it":    {nothing, func(w *world) { w.Comment(2, maintainer, "/fix No.") }, done, false, 1},
		"a person stops it":       {nothing, stop, done, false, 0},
		"a person pushes":         {nothing, push, done, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := followed(t, "{}")
			p.before(w)
			w.script["developer"] = func(*launch) any { p.meanwhile(w); return p.answer }
			ran := w.ciFails()
			if w.isLabelled() != p.labelled || w.reruns() != p.reruns {
				t.Errorf("labelled: %v, with %d re-runs:\n%s", w.isLabelled(), w.reruns(), ran.Summary)
			}
		})
	}
}

func TestARoundForCITakesTheLabelOffBeforeItPushes(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.Before(func(request fakehub.Request) {
		if request.Git && request.IsWrite() && w.isLabelled() {
			t.Error("a commit was pushed under the ready label")
		}
	})
	w.expect(w.ciFails(), "done")
	testkit.Equal(t, "re-runs", w.reruns(), 0)
}

func TestAJobThatRanNoStepGetsNoRound(t *testing.T) {
	testkit.Slow(t)
	failed := func(name string, steps ...string) fakehub.CheckRun {
		return fakehub.CheckRun{Name: name, Conclusion: "failure", Steps: append([]string{}, steps...)}
	}
	for name, jobs := range map[string][]fakehub.CheckRun{
		"no step": {failed("test")}, "only the runner's": {failed("test", "Set up job", "Complete job")}, "no job": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := followed(t, "{}")
			run := fakehub.WorkflowRun{Branch: w.Pull(2).Head, Conclusion: "failure", Jobs: jobs}
			w.expect(w.wake("workflow_run", w.RunEvent(w.AddWorkflowRun(w.Pull(2).HeadSHA, run))), "ignored")
			testkit.Says(t, w.onlyNotice(), "@olive", "ran no step")
			testkit.Equal(t, "the label is on", w.isLabelled(), true)

			w.AddWorkflowRun(w.Head("main"), run) // Nor does it show that the base fails too.
			run.Jobs = []fakehub.CheckRun{failed("test", "Set up job", "Run make"), failed("lint")}
			ran := w.expect(w.wake("workflow_run", w.RunEvent(w.AddWorkflowRun(w.Pull(2).HeadSHA, run))), "done")
			testkit.Says(t, ran.Summary, "(`CI / test`)")
		})
	}
}
