package gate

import (
	"testing"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestNoApprovalReleasesABlockingLabel(t *testing.T) {
	w := newWorld(t)
	w.options.Config.Merge.BlockingLabels = []string{"do not merge"}
	w.ready(harmless)
	w.onNth(1, "/pulls/1", func() { w.Label(1, "tri", "Do-Not-Merge") })
	w.approve("mia", "approve untested")
	w.expect(held, "blocking label: `Do-Not-Merge`")
	w.expect(held, "Unchanged")
	w.Unlabel(1, "tri", "Do-Not-Merge")
	w.expect(merged)
}

// drop closes an issue as not planned, as mia.
func (w *world) drop(number int) {
	token := w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
	repo, err := github.Open(github.Options{APIURL: w.URL, Repository: w.Repo, Token: token, Redactor: redact.New()})
	testkit.Must(w.t, err)
	testkit.Must(w.t, repo.CloseIssue(w.t.Context(), number, github.NotPlanned))
}

func TestWorkForADroppedIssueIsHeldUntilItIsReopened(t *testing.T) {
	w := forAnIssue(newWorld(t))
	w.approve("mia", "")
	w.drop(2)
	w.expect(held, "#2 was closed as not planned")
	if w.expect(held, "Unchanged"); w.cost() > 2 {
		t.Errorf("the sweep asked %v", w.Requests())
	}
	w.options.DryRun = true
	w.expect(held, "not planned")
	w.options.DryRun = false
	w.SetState(2, "mia", "open")
	w.expect(merged)
}

func TestAnIssueThatCannotBeReadStopsTheMerge(t *testing.T) {
	for status, want := range map[int]rules.Outcome{403: failed, 404: held, 410: held} {
		w := forAnIssue(newWorld(t))
		w.approve("mia", "")
		w.Inject(fakehub.Fault{Match: "GET .*/issues/2$", Status: status})
		w.expect(want)
	}
}

func TestAnAllowedBaseIsACandidate(t *testing.T) {
	w := newWorld(t)
	w.ci(w.open(fakehub.Pull{Base: "release/2"}, fakehub.Modified(harmless)...), "success")
	w.expect(skipped)
	w.options.Config.Defaults.AllowedBases = []string{"release/2"}
	w.expect(merged)
}

func TestTheSweepWaitsForACommandWhoseJobNeverRanAndTellsItsAuthor(t *testing.T) {
	for name, give := range map[string]func(*world){
		"/stop on the pull request": func(w *world) { w.Comment(1, "max", "/stop") },
		"/close on the issue":       func(w *world) { w.Comment(2, "max", "/close") },
		"/fix in a review":          func(w *world) { w.Review(1, fakehub.Review{Author: "max", State: "COMMENTED", Body: "/fix"}) },
		"/fix in a thread": func(w *world) {
			w.Remark(1, "max", fakehub.LineComment{ReplyTo: w.Remark(1, "eve", fakehub.LineComment{Path: harmless, Line: 1}), Body: "/fix"})
		},
		"/stop on a task": func(w *world) {
			begin, _ := state.BlockTags(state.PlanBlock)
			w.EditBody(2, w.login, begin)
			task := fakehub.Issue{Author: w.login, Body: state.TaskMarker.Stamp(state.Task{Parent: 2}, ""), Labels: []string{state.TaskLabel}}
			w.Comment(w.OpenIssue(task), "max", "/stop")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.offerFor(w.ready(harmless), w.head(1), w.OpenIssue(fakehub.Issue{Author: "mia"}))
			w.Comment(1, "eve", "/stop")
			give(w)
			w.later = time.Until(w.Now())
			w.expect(waiting, "by `max` stands against the merge")
			w.wroteNothing()
			w.later += time.Hour
			w.expect(waiting)
			comments := w.Comments(1)
			contains(t, comments[len(comments)-1].Body, "@max ", "was not carried out", "take `"+readyLabel+"` off and put it on again")
			w.expect(waiting)
			w.wroteNothing()
			w.relabel(1, "mia")
			w.expect(merged)
		})
	}
}

func TestNobodyIsAskedToRepeatACommandThatWasRefused(t *testing.T) {
	w := newWorld(t)
	w.offerFor(w.ready(harmless), w.head(1), w.OpenIssue(fakehub.Issue{Author: "mia"}))
	refused := state.Status{Verb: "close", Outcome: "refused"}
	refused.Key = w.Comment(1, "max", "/close")
	w.Comment(1, w.login, state.StatusMarker.Stamp(refused, "This is a pull request."))
	w.expect(waiting)
	comments := w.Comments(1)
	contains(t, comments[len(comments)-1].Body, "@max ", "**Next:** See the reply to it. To have")
}

func TestACommandOnItsIssueHoldsAPersonsPullRequest(t *testing.T) {
	w := newWorld(t)
	w.ci(w.SyntheticPull(fakehub.Pull{Author: "mia", Head: "fix/2-total"}, fakehub.Modified(harmless)...), "success")
	w.Label(1, "mia", readyLabel)
	w.Comment(w.OpenIssue(fakehub.Issue{Author: "mia"}), "max", "/fix")
	w.expect(waiting, "`/fix` by `max`")
}

func TestTheSweepTakesWhatIsStoppedOutOfTheQueue(t *testing.T) {
	w := newQueueWorld(t)
	w.Comment(1, "max", "/stop")
	w.expect(waiting, "`/stop` by `max`")
	w.isQueued(false)
}

func TestAnApproversOpenThreadHolds(t *testing.T) {
	for name, settle := range map[string]func(w *world, thread int64){
		"resolved": func(w *world, thread int64) { w.ResolveThread(thread, true) },
		"approved": func(w *world, _ int64) { w.approve("mia", "") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ready(harmless)
			w.approve("mia", "") // It came too early to speak for the thread.
			w.Remark(1, "tri", fakehub.LineComment{Path: "other.go", Line: 1, Body: "Why?"})
			thread := w.Remark(1, "max", fakehub.LineComment{Path: harmless, Line: 1, Body: "This is wrong."})
			w.expect(held, "not resolved: `"+harmless+" (max)`.")
			if w.expect(held, "Unchanged"); w.cost() > 4 {
				t.Errorf("the sweep asked %v", w.Requests())
			}
			settle(w, thread)
			w.expect(merged)
		})
	}
}
