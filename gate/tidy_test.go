package gate

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// forAnIssue makes #1 our pull request for the issue #2.
func forAnIssue(w *world) *world {
	w.tested()
	w.offerFor(1, w.head(1), w.OpenIssue(fakehub.Issue{Author: "mia", Title: "Rotate tokens"}))
	return w
}

func (w *world) left(issue, branch bool) {
	w.t.Helper()
	if open, there := w.Issue(2).State == "open", slices.Contains(w.Branches(), w.Pull(1).Head); open != issue || there != branch {
		w.t.Errorf("the issue is open: %v; the branch is there: %v\n%s", open, there, &w.log)
	}
}

func TestTidyingUp(t *testing.T) {
	for name, c := range map[string]struct {
		arrange       func(*world)
		issue, branch bool
	}{
		"ours":                 {func(*world) {}, false, false},
		"not ours":             {func(w *world) { w.EditBody(1, "mia", "Refs #2") }, true, true},
		"another builds on it": {func(w *world) { w.SyntheticPull(fakehub.Pull{Base: w.Pull(1).Head}) }, false, true},
		"a configured base":    {func(w *world) { w.options.Config.Defaults.IntegrationBranch = w.Pull(1).Head }, false, true},
		"protected":            {func(w *world) { w.Inject(fakehub.Fault{Match: "DELETE .*/refs/", Status: 422}) }, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := forAnIssue(newWorld(t))
			c.arrange(w)
			w.approve("mia", "")
			w.expect(merged)
			w.left(c.issue, c.branch)
		})
	}
}

func TestABranchIsSpentUnlessAnotherPullRequestComesFromIt(t *testing.T) {
	from := func(number int, branch string, fork bool) (pull github.Pull) {
		pull.Number, pull.Head.Branch, pull.Fork = number, branch, fork
		return pull
	}
	ours := from(1, "work", false)
	if !branchIsUnused(ours, []github.Pull{ours, from(2, "other", false), from(3, "work", true)}, config.Bases{}) {
		t.Error("a branch that no other pull request uses is kept")
	}
	if branchIsUnused(ours, []github.Pull{from(2, "work", false)}, config.Bases{}) ||
		branchIsUnused(from(1, "work", true), nil, config.Bases{}) {
		t.Error("a branch is deleted that is in use, or only has the name of a fork's")
	}
}

func TestWhatCannotBeTidiedIsWarnedOf(t *testing.T) {
	for request, warning := range map[string]string{"DELETE .*/refs/": "its branch is left", "PATCH .*/issues/2": "its issue is left"} {
		w := forAnIssue(newWorld(t))
		w.approve("mia", "")
		w.Inject(fakehub.Fault{Match: request, Status: 403})
		if w.expect(merged); !strings.Contains(w.log.String(), warning) || strings.Count(w.log.String(), "::warning::#1") != 1 {
			t.Errorf("want one warning, that %s:\n%s", warning, &w.log)
		}
	}
}

func TestReopenedIssueStaysOpen(t *testing.T) {
	w := forAnIssue(newWorld(t))
	w.approve("mia", "")
	w.expect(merged)
	w.SetState(2, "mia", "open")
	_, err := w.sweep()
	testkit.Must(t, err)
	w.wroteNothing()
}

func TestIssueLeftOpenIsClosedByTheNextRealSweep(t *testing.T) {
	w := forAnIssue(newWorld(t))
	w.approve("mia", "")
	w.Inject(fakehub.Fault{Match: "PATCH .*/issues/2", Status: 403, Times: 1})
	w.expect(merged)
	w.Label(2, "mia", "bug")
	w.options.DryRun = true
	_, err := w.sweep()
	testkit.Must(t, err)
	w.wroteNothing()
	w.options.DryRun = false
	_, err = w.sweep()
	testkit.Must(t, err)
	w.left(false, false)
}

func TestWhatAPersonDidAfterAMergeStays(t *testing.T) {
	w := forAnIssue(newWorld(t))
	w.expect(held)
	w.login, w.token = "mia", w.AddPerson(fakehub.Person{Login: "mia", Role: fakehub.Write})
	w.relabel(1, "mia")
	w.approve("max", "")
	w.Inject(fakehub.Fault{Match: "DELETE .*/labels/", Status: 403, Times: 1})
	_, _ = w.sweep() // To the action's own login, this is a merge by hand that leaves the hold on.
	w.login, w.token = fakehub.ActionsBot, fakehub.WorkflowToken
	_, err := w.sweep()
	testkit.Must(t, err)
	contains(t, w.Comments(1)[0].Body, "merged already")
	w.left(true, true)
}

func TestBranchThatMovedAfterItsMergeStays(t *testing.T) {
	w := newWorld(t)
	_, err := w.OpenPull(fakehub.Pull{}, fakehub.Put("hello.txt", "one\n"))
	testkit.Must(t, err)
	w.offerFor(1, w.head(1), w.OpenIssue(fakehub.Issue{Author: "mia", Title: "Greet"}))
	w.ci(1, "success")
	w.Inject(fakehub.Fault{Match: "^(DELETE|PATCH) ", Status: 403})
	w.expect(merged)
	w.ClearFaults()
	_, err = w.Commit(w.Pull(1).Head, "More", fakehub.Put("hello.txt", "two\n"))
	testkit.Must(t, err)
	_, err = w.sweep()
	testkit.Must(t, err)
	w.left(false, true)
}

// A sweep dies after each of its writes in turn, on the way to a hold and from there to a merge.
func TestNextSweepFinishesForOneThatDied(t *testing.T) {
	for writes := 1; writes <= 6; writes++ {
		w := forAnIssue(chattyWorld(t))
		dieThenSweep := func() {
			ctx, die := context.WithCancel(t.Context())
			defer die()
			w.ResetRequests()
			w.After(func(fakehub.Request) {
				if len(w.Writes()) == writes {
					die()
				}
			})
			_, _ = w.sweepWith(ctx, io.Discard)
			w.After(nil)
			_, err := w.sweep()
			testkit.Must(t, err)
		}
		dieThenSweep()
		w.reply("approve")
		dieThenSweep()
		w.left(false, false)
		if len(w.discordNotices()) != 1 || strings.Contains(w.notice(), "**Held.**") || slices.Contains(w.Pull(1).Labels, holdLabel) {
			t.Errorf("after %d writes: %+v\n%s", writes, w.Pull(1), w.notice())
		}
	}
}

func TestTwoSweepsAtOnce(t *testing.T) {
	w := chattyWorld(t)
	w.tested()
	w.ready(harmless)
	var both, atTheLabel sync.WaitGroup
	atTheLabel.Add(2)
	w.Before(func(request fakehub.Request) {
		if strings.HasSuffix(request.String(), "/1/labels") {
			atTheLabel.Done()
			atTheLabel.Wait()
		}
	})
	for range 2 {
		both.Go(func() { _, _ = w.sweepWith(t.Context(), io.Discard) })
	}
	both.Wait()
	w.Before(nil)
	if len(w.Comments(1)) != 2 || len(w.Merges()) != 1 || len(w.discordNotices()) != 1 {
		t.Fatalf("comments %+v, merges %+v, notices %+v", w.Comments(1), w.Merges(), w.discordNotices())
	}
	w.expect(held)
	contains(t, w.notice(), "**Held.**")
}

func TestSecondCommentIsGoneByTheMerge(t *testing.T) {
	w := newWorld(t)
	w.tested()
	w.expect(held)
	w.Comment(1, w.login, w.notice())
	w.approve("mia", "")
	w.onNth(1, "/1/merge", func() {
		if comments := w.Comments(1); len(comments) != 1 {
			t.Errorf("a sweep that died after the merge would leave %+v", comments)
		}
	})
	w.expect(merged)
}

func TestTidyingUpWhenGitHubClosesTheIssue(t *testing.T) {
	for _, deletionFails := range []bool{false, true} {
		w := forAnIssue(newWorld(t))
		w.EditBody(1, w.login, w.Pull(1).Body+"\nCloses #2")
		w.approve("mia", "")
		w.onNth(1, "/1/merge", func() { w.SetState(2, w.login, "closed") })
		if deletionFails {
			w.Inject(fakehub.Fault{Match: "DELETE .*/refs/", Status: 403, Times: 1})
		}
		w.expect(merged)
		w.left(false, deletionFails)
		for range 2 {
			_, err := w.sweep()
			testkit.Must(t, err)
			w.left(false, false)
		}
		w.wroteNothing()
	}
}

func TestFindingsOfADroppedPullRequestAreClosedOnce(t *testing.T) {
	w := newWorld(t)
	landed, dropped, open := w.ready(harmless), w.ready(harmless), w.SyntheticPull(fakehub.Pull{})
	file := func(author string, pull int) int {
		body := state.FindingMarker.Stamp(state.FiledFinding{Pull: pull}, "Too slow.")
		return w.OpenIssue(fakehub.Issue{Author: author, Title: "A finding", Body: body, Labels: []string{state.FindingLabel}})
	}
	finding, others := file(w.login, dropped), []int{file(w.login, landed), file(w.login, open), file("mia", dropped)}
	w.SetState(dropped, "mia", "closed")
	w.expect(merged)
	if got := w.Issue(finding); got.StateReason != "not_planned" {
		t.Errorf("the finding is %+v", got)
	}

	w.SetState(finding, "mia", "open")
	_, err := w.sweep()
	testkit.Must(t, err)
	if w.wroteNothing(); w.cost() > 3 { // Two are for the last merge.
		t.Errorf("the sweep asked %v", w.Requests())
	}
	for _, number := range others {
		if w.Issue(number).State != "open" {
			t.Errorf("#%d was closed", number)
		}
	}
}
