package git

import (
	"os/exec"
	"strings"
	"testing"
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
		if got := Checkout(dir).DefaultBranch(t.Context()); got != step.want {
			t.Errorf("after git %s: got %q, want %q", step.git, got, step.want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/acme/pond.git":            "github.com acme/pond",
		"git@github.com:acme/pond":                    "github.com acme/pond",
		"https://x:y@git.example.com/acme/pond":       "git.example.com acme/pond",
		"ssh://git@ssh.github.com:443/acme/pond.git/": "github.com acme/pond",
		"https://x:secret@git.example.com/pond":       " ",
		"/src/github.com/acme/pond":                   " ",
		"file:///github.com/acme/pond":                " ",
		"../acme/pond":                                " ",
		"pond":                                        " ",
	} {
		dir := t.TempDir()
		if out, err := exec.Command("sh", "-ec", `cd "$0"; git init -q; git remote add origin "$1"`, dir, address).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		if host, repository := At(dir).Origin(t.Context()); host+" "+repository != want {
			t.Errorf("%s: got %q and %q", address, host, repository)
		}
	}
}
