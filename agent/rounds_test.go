package agent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestAReviewThatARoundOvertookIsAnswered(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	old := w.Pull(2).HeadSHA
	w.expect(w.ciFails(), "done")
	review := w.Review(2, fakehub.Review{Author: "mia", State: "CHANGES_REQUESTED", Body: "Louder.", Commit: old})
	w.Review(2, fakehub.Review{Author: stranger, State: "CHANGES_REQUESTED", Commit: old})
	w.expect(w.wake("pull_request_review", w.ReviewEvent(2, review)), "ignored")
	testkit.Says(t, strings.Join(w.ourComments(2), ""), "@mia")
	testkit.Says(t, w.onlyNotice(), "@mia", "has moved", "`/fix`")
}

func TestReviewsThatOneRoundReadNeedNoNotice(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.Review(2, fakehub.Review{Author: maintainer, State: "CHANGES_REQUESTED", Body: "Softer."})
	w.expect(w.reviewBy("mia", "Louder."), "done")
	w.ResetRequests()
	w.expect(w.pass(), "ignored")
	testkit.Equal(t, "writes", len(w.Writes()), 0)
}

// Our own push starts CI for every pull request from the branch, with us as the actor.
func TestAStrangersPullRequestFromOurBranchBuysNoRound(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	theirs := w.SyntheticPull(fakehub.Pull{Author: stranger, Head: w.Pull(2).Head, Base: "old"})
	w.expect(w.ciFails(), "ignored")
	w.SetState(theirs, stranger, "closed")
	testkit.Says(t, w.onlyNotice(), "@olive", "#3")
	w.expect(w.sayOn(2, maintainer, "/fix"), "done")
	w.expect(w.ciFails(), "done")
}

func TestAJobForOneVerbFindsItsOwnRound(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	w.SetMergeability(2, fakehub.Dirty)
	w.expect(w.pass("INPUT_AGENT=fix"), "ignored")
	w.ciEnds(w.Pull(2).HeadSHA, "failure")
	for _, verb := range []string{"resolve", "fix"} {
		testkit.Equal(t, "the verb", w.expect(w.pass("INPUT_AGENT="+verb, "INPUT_DRY-RUN=true"), "dry-run").Outputs["agent"], verb)
	}
	w.expect(w.pass("INPUT_AGENT=review"), "ignored")
}

func TestDispatchedCommandsTakeTheirPlaceInOrder(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	dispatch := func(verb, run, attempt string) result {
		return w.deliver(w.DispatchEvent("mia", map[string]string{"agent": verb, "issue_number": "2"}),
			"GITHUB_EVENT_NAME=workflow_dispatch", "GITHUB_RUN_ID="+run, "GITHUB_RUN_ATTEMPT="+attempt)
	}
	w.say("/stop")
	w.expect(dispatch("fix", "501", "1"), "done")
	testkit.Equal(t, "the commander", w.expect(w.ciFails("INPUT_DRY-RUN=true"), "dry-run").Outputs["actor"], "mia")
	w.expect(dispatch("fix", "502", "1"), "done")
	w.expect(dispatch("stop", "503", "2"), "done")
	w.expect(w.ciFails(), "ignored")

	time.Sleep(time.Second) // Commands are ordered in whole seconds.
	w.expect(dispatch("fix", "501", "2"), "needs-person")
	testkit.Says(t, w.expect(w.ciFails(), "ignored").Log, "stopped follow-ups")
}

func TestAPassAsksAgainWhetherItConflicts(t *testing.T) {
	t.Parallel()
	for settled, outcome := range map[fakehub.Mergeability]string{fakehub.Dirty: "dry-run", fakehub.Unknown: "ignored"} {
		t.Run(string(settled), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.offered(1, "success")
			w.SetMergeability(3, fakehub.Unknown)
			looks := 0
			w.Before(func(r fakehub.Request) {
				if strings.HasSuffix(r.Path, "/pulls/3") {
					if looks++; looks == 3 {
						w.SetMergeability(3, settled)
					}
				}
			})
			w.expect(w.wake("push", w.PushEvent("main", maintainer), "INPUT_DRY-RUN=true"), outcome)
			testkit.Equal(t, "looks", looks, 3)
		})
	}
}

func TestAPassLeavesTheLastRequestsToCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.offered(1, "failure")
	w.SetAllowance(499)
	testkit.Says(t, w.expect(w.pass("INPUT_DRY-RUN=true"), "ignored").Log, "low on requests")
	testkit.Equal(t, "requests", len(w.Requests()), 4)
	w.SetAllowance(600)
	w.expect(w.pass("INPUT_DRY-RUN=true"), "dry-run")
}

func TestARoundGivesItsReasonOnce(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	testkit.Says(t, w.expect(w.ciFails(), "done").Summary, "Follow-up 1 of 3")
	testkit.Equal(t, "reasons", strings.Count(strings.Join(w.ourComments(2), ""), "Follow-up 1 of 3"), 1)
}
