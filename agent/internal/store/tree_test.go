package store

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"testing"
)

func TestATreeFollowsLinksOnlyInsideTheRepository(t *testing.T) {
	origin := t.TempDir()
	const script = `cd "$0"; git init -qb main; echo quack > a; ln -s a inside; ln -s "$0/a" outside; ln -s ../a above; ln -s loop loop
git add .; git -c user.name=a -c user.email=a@example.test commit -qm a`
	if out, err := exec.Command("sh", "-ec", script, origin).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	store, err := New(t.Context(), Options{Scratch: t.TempDir(), URL: "file://" + origin, Token: workflowToken,
		Env: []string{"PATH=" + os.Getenv("PATH")}})
	if err != nil {
		t.Fatal(err)
	}
	tree := store.BranchTree("main")
	if paths, err := tree.Paths(t.Context()); err != nil || len(paths) != 5 {
		t.Fatal(paths, err)
	}
	if content, err := tree.Read(t.Context(), "inside", 4); err != nil || string(content) != "quac" {
		t.Errorf("got %q, %v", content, err)
	}
	for _, path := range []string{"outside", "above", "loop", "missing", "a\na"} {
		if content, err := tree.Read(t.Context(), path, 100); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: got %q, %v", path, content, err)
		}
	}
}
