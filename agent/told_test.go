package agent_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestWhatWasSaidOfARejectedPullReachesTheNextTry(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t).executed()
	pull := w.onlyPull().Number
	w.Comment(pull, maintainer, "WRONG LAYER")
	w.Comment(pull, stranger, "STRANGER")
	remark := fakehub.LineComment{Path: "greeting.txt", Line: 1, Body: "TOO QUIET"}
	w.Review(pull, fakehub.Review{Author: maintainer, State: "CHANGES_REQUESTED", Body: "START OVER", Comments: []fakehub.LineComment{remark}})
	w.expect(w.say("/close"), "done") // The branch goes too.
	w.SetState(w.issue, maintainer, "open")
	w.expect(w.say("/execute"), "done")
	prompt := w.launchesOf("developer")[1].Prompt
	testkit.Says(t, fenced(prompt, "REJECTED"), "WRONG LAYER", "START OVER", "TOO QUIET")
	testkit.NeverSays(t, prompt, "STRANGER")

	w.issue = w.OpenIssue(fakehub.Issue{Author: maintainer, Title: "Another"})
	w.expect(w.say("/execute"), "done")
	testkit.NeverSays(t, w.launchesOf("developer")[2].Prompt, "WRONG LAYER")
}

func TestHiddenAndResolvedStayOutAndOutdatedComesWithItsCode(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = edits("echo quack >> greeting.txt")
	w.HideComment(w.Comment(w.issue, maintainer, "HIDDEN ON THE ISSUE"))
	w.expect(w.say("/execute"), "done")
	pull := w.onlyPull().Number
	w.HideComment(w.Comment(pull, maintainer, "HIDDEN ON THE PULL"))
	w.HideReview(w.Review(pull, fakehub.Review{Author: maintainer, State: "COMMENTED", Body: "HIDDEN REVIEW", Comments: []fakehub.LineComment{
		{Path: "greeting.txt", Line: 1, Body: "SETTLED", Resolved: true},
		{Path: "greeting.txt", Line: 1, Body: "STILL OPEN", Outdated: true, Hunk: "@@ -0,0 +1 @@\n+<!-- OLD CODE -->"},
	}}))
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, w.launchesOf("developer")[1].Prompt, "STILL OPEN", "+<!-- OLD CODE -->")
	for _, l := range w.launches {
		testkit.NeverSays(t, l.Prompt, "HIDDEN", "SETTLED")
	}
}

func TestAHiddenStatusIsNoLastRun(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = func(*launch) any { return errors.New("BROKE") }
	w.expect(w.say("/execute"), "failed")
	for _, comment := range w.Comments(w.issue) {
		w.HideComment(comment.ID)
	}
	w.expect(w.say("/execute"), "failed")
	testkit.NeverSays(t, w.lastPrompt(), "BROKE")
}

func TestOnlyAMissingGraphQLIsPassedOver(t *testing.T) {
	testkit.Slow(t)
	for status, outcome := range map[int]string{404: "done", 403: "failed"} {
		w := newWorld(t)
		w.Comment(w.issue, maintainer, "Make it loud.")
		w.Inject(fakehub.Fault{Match: "graphql", Status: status})
		ran := w.expect(w.say("/execute"), outcome)
		testkit.Equal(t, "warned", strings.Contains(ran.Log, "GraphQL is not served"), status == 404)
		testkit.Equal(t, "launched", len(w.launches) > 0, status == 404)
	}
}

func TestAHugeCommentLeavesRoomForTheRest(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.Comment(w.issue, maintainer, "FIRST")
	w.Comment(w.issue, maintainer, "A LOG "+strings.Repeat("界", 60_000))
	w.Comment(w.issue, maintainer, "LAST")
	w.expect(w.say("/execute"), "done")
	comments := fenced(w.launches[0].Prompt, "COMMENTS")
	testkit.Says(t, comments, "FIRST", "A LOG", "LAST")
	testkit.Equal(t, "within the limit", len(comments) < 101_000, true)
	testkit.Says(t, strings.Join(w.ourComments(w.issue), ""), "only the start of 1 long comment")
}
