package agent_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestRedCIAfterAnUpdateGetsItsRound(t *testing.T) {
	testkit.Slow(t)
	w := followed(t, "{}")
	testkit.Must(t, w.SetFile("later.txt", "news\n"))
	repo := testkit.Client(t, w.Hub, fakehub.WorkflowToken)
	testkit.Must(t, repo.UpdateBranch(t.Context(), 2, w.Pull(2).HeadSHA))

	w.expect(w.pass(), "ignored")
	testkit.Equal(t, "the verb", w.expect(w.ciFails(), "done").Outputs["agent"], "fix")
	testkit.Equal(t, "the base's file", w.file(w.Pull(2).Head, "later.txt"), "news\n")
	testkit.Says(t, w.file(w.Pull(2).Head, "greeting.txt"), "more")
	testkit.Says(t, w.Pull(2).Body, `"ready_head":"`+w.Pull(2).HeadSHA)
}
