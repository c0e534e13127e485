package agent_test

import (
	"fmt"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestEachVerbAndTheReviewerGetTheirOwnModel(t *testing.T) {
	testkit.Slow(t)
	w := configured(t, `{"defaults": {"per_agent": {"architect": {"model": "opus", "effort": "max"}, "review": {"model": "gpt-6"}}}}`).
		withCrew("a")
	w.expect(w.say("/architect #auto:execute"), "done")
	for role, want := range map[string]string{
		"architect": "claude opus max", "developer": "claude sonnet high", "reviewer": "codex gpt-6 high",
	} {
		job := w.launchesOf(role)[0]
		testkit.Equal(t, role, fmt.Sprint(job.Engine, " ", job.Model, " ", job.Effort), want)
	}
	testkit.Says(t, w.status(), "`opus`, `sonnet`, `gpt-6`")
}
