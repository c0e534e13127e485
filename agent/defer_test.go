package agent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestDeferMovesTheOpenFindingsIntoOneIssue(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"review": {"file_findings": "medium", "withhold_at": "high"}}`)
	w.script["reviewer"] = finds(rated("critical", "security", "EXPLOIT"), rated("high", "tests", "Filed"),
		rated("medium", "tests", "Dismissed"), rated("low", "tests", "Unfiled @everyone"))
	w.expect(w.say("/execute"), "needs-person")
	w.SetState(4, maintainer, "closed")
	launches := len(w.launches)
	testkit.Equal(t, "job", w.expect(w.say("/defer"), "done").Outputs["job"], "clean-up")
	testkit.Says(t, w.status(), "moved 2 findings to #5", "1 grave security finding", "put the label on yourself")
	testkit.Says(t, w.Issue(5).Body, "Why: Filed", "Why: Unfiled")
	testkit.NeverSays(t, w.Issue(5).Body, "EXPLOIT", "Dismissed", "@everyone")
	w.expect(w.sayOn(2, maintainer, "/defer"), "no-change")
	testkit.Equal(t, "launches and label", []any{len(w.launches), w.isReady()}, []any{launches, false})

	w.Advance(time.Minute)
	w.script["reviewer"] = finds(rated("high", "tests", "Filed"), rated("low", "tests", "Newer"))
	w.expect(w.say("/review"), "done")
	w.expect(w.say("/defer"), "done")
	testkit.Equal(t, "sections", strings.Count(w.Issue(5).Body, "### "), 3)
	testkit.Equal(t, "issues", []any{len(w.Issues()), w.Issue(3).State, w.Issue(5).State}, []any{4, "closed", "open"})
}

func TestDeferWithNothingToMove(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.expect(w.say("/defer"), "refused")
	w.expect(w.say("/execute"), "done")
	w.expect(w.say("/defer"), "no-change")
	testkit.Equal(t, "issues and label", []any{len(w.Issues()), w.isReady()}, []any{1, true})
}
