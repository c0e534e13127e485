package agent_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
)

func TestRedCIAfterAnUpdateGetsItsRound(t *testing.T) {
	w := followed(t, "{}")
	must(t, w.SetFile("later.txt", "news\n"))
	repo, err := github.Open(github.Options{APIURL: w.URL, Repository: w.Repo, Token: fakehub.WorkflowToken, Redactor: redact.New()})
	must(t, err)
	must(t, repo.UpdateBranch(t.Context(), 2, w.Pull(2).HeadSHA))

	w.expect(w.pass(), "ignored")
	equal(t, "the verb", w.expect(w.ciFails(), "done").outputs["agent"], "fix")
	equal(t, "the base's file", w.file(w.Pull(2).Head, "later.txt"), "news\n")
	says(t, w.file(w.Pull(2).Head, "greeting.txt"), "more")
	says(t, w.Pull(2).Body, `"ready_head":"`+w.Pull(2).HeadSHA)
}
