package fakehub

import (
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"
)

func TestGitAcceptsTheObjectsThatTheHubWrites(t *testing.T) {
	h, _ := start(t, Options{Files: map[string]string{"a/b/c": "1", "a.txt": "2", "a0": "3", "gone": "4", "file": "5", "folder/x": "6"}})
	head := must(h.Commit("work", "Change all kinds",
		Rename("a0", "new/a0"), Delete("gone"), Put("file/inside", "7"), Put("folder", "8"),
		Link("link", "a.txt"), Submodule("module", strings.Repeat("1", 40))))
	must(h.git("fsck", "--strict"))
	equal(t, must(h.git("ls-tree", "-r", "--format=%(objectmode) %(path)", head)),
		"100644 a.txt\n100644 a/b/c\n100644 file/inside\n100644 folder\n120000 link\n160000 module\n100644 new/a0\n")
	equal(t, must(h.ReadFile("work", "new/a0")), "3")
	equal(t, must(h.countCommits(h.Head("main"), head)), 1)
}

func TestAReplayRepeatsTheWritesOrSaysWhichFailed(t *testing.T) {
	recorded, client := start(t, Options{})
	recorded.OpenIssue(Issue{Title: "Greet"})
	recording := must(recorded.Record(func() {
		got(client.Issues.CreateComment(t.Context(), "acme", "pond", 1, &github.IssueComment{Body: github.String("See " + recorded.URL)}))
	}))
	h, _ := start(t, Options{})
	if h.Replay(recording) == nil {
		t.Error("a comment was replayed on an issue that does not exist")
	}
	h.OpenIssue(Issue{Title: "Greet"})
	equal(t, h.Replay(recording), nil)
	equal(t, h.Comments(1)[0].Body, "See "+h.URL)
}
