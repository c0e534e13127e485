package agent_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func rated(severity, dimension, title string) object {
	return object{"severity": severity, "dimension": dimension, "title": title, "file": "greeting.txt", "line": 1, "detail": "Why: " + title}
}

func TestTheStatusNamesWhatIsOpenAndWhatWasReviewed(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"review": {"file_findings": "medium", "withhold_at": "none"}}`)
	w.script["reviewer"] = finds(rated("critical", "security", "EXPLOIT"), rated("medium", "tests", "Untested"), rated("low", "tests", "Slow"))
	w.expect(w.say("/execute"), "done")
	testkit.Says(t, w.status(), "@olive", "left 3 findings open")
	testkit.NeverSays(t, w.status(), "reviewed and ready", "EXPLOIT")
	testkit.Says(t, w.overview(2), "EXPLOIT", "critical", "filed as #3", "Slow", w.Head(branch)[:12])
	testkit.Equal(t, "issues", w.issueStates(), []string{"#3 Review finding: Untested open"})
}

func TestFixGetsTheFindingsAndClosesThoseThatAreGone(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = finds(rated("medium", "tests", "Goes"), rated("medium", "tests", "Stays"))
	w.expect(w.say("/execute"), "done")
	w.script["developer"] = edits("echo honk >> greeting.txt")
	w.script["reviewer"] = finds(rated("medium", "tests", "Stays"))
	w.expect(w.say("/fix"), "done")
	testkit.Says(t, fenced(w.launchesOf("developer")[2].Prompt, "EARLIER_REVIEW"), "Why: Goes")
	testkit.Says(t, fenced(w.launchesOf("reviewer")[1].Prompt, "EARLIER_REVIEW"), "Why: Goes")
	testkit.Equal(t, "issues", w.issueStates(), []string{"#3 Review finding: Goes closed completed", "#4 Review finding: Stays open"})
}

func TestOnlyAReviewLiftsAFindingThatWithholdsTheLabel(t *testing.T) {
	t.Parallel()
	w := configured(t, `{"review": {"withhold_at": "high"}}`)
	grave := rated("high", "correctness", "Wrong")
	grave["fixed"] = true
	w.script["reviewer"] = finds(grave)
	w.script["developer"] = func(l *launch) any {
		l.sh("echo quack >> greeting.txt")
		return object{"outcome": "done", "title": "Greet", "summary": "Done.", "fixed": []int{1}}
	}
	w.expect(w.say("/execute"), "needs-person")
	testkit.Equal(t, "reviews and label", []any{len(w.launchesOf("reviewer")), w.isReady()}, []any{2, false})
	testkit.NeverSays(t, w.Pull(2).Body, "Closes")

	w.script["reviewer"], w.script["developer"] = finds(rated("medium", "tests", "Thin")), edits("true")
	w.expect(w.say("/execute"), "no-change")
	testkit.Equal(t, "ready with no change", w.isReady(), false)
	w.script["developer"] = edits("echo right > greeting.txt")
	w.expect(w.say("/fix"), "done")
	testkit.Equal(t, "ready", w.isReady(), true)
}
