package git_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/git"
)

func TestTheDefaultBranchIsTheBestThatGitKnows(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct{ git, want string }{
		{"version", ""},
		{"init --initial-branch=trunk", "trunk"},
		{"-c user.name=a -c user.email=a@example.com commit --allow-empty -m Start", "trunk"},
		{"branch master", "master"},
		{"update-ref refs/remotes/origin/release/2 HEAD", "master"},
		{"symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/2", "release/2"},
	} {
		if out, err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(step.git)...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if got := git.Checkout(dir).DefaultBranch(t.Context()); got != step.want {
			t.Errorf("after git %s: got %q, want %q", step.git, got, step.want)
		}
	}
}
