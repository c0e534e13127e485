package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func workflowToken(context.Context, string) (string, error) { return fakehub.WorkflowToken, nil }

func open(t *testing.T) (*fakehub.Hub, Pusher) {
	t.Helper()
	hub := testkit.GitHub(t, fakehub.Options{Files: map[string]string{"a.txt": "a\n"}})
	store, err := New(t.Context(), Options{
		Scratch: t.TempDir(), URL: hub.CloneURL(), Token: workflowToken, Env: []string{"PATH=" + os.Getenv("PATH")},
		Stall: time.Minute, Protected: []string{"main"}, Redactor: redact.New(fakehub.WorkflowToken), Logf: t.Logf,
	})
	testkit.Must(t, err)
	return hub, store
}

func fetchMain(t *testing.T, store Pusher) string {
	t.Helper()
	branches, err := store.Fetch(t.Context(), "main")
	testkit.Must(t, err)
	return branches[0].SHA
}

func adding(path, mode string) []byte {
	return fmt.Appendf(nil, "diff --git a/%[1]s b/%[1]s\nnew file mode %[2]s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+x\n", path, mode)
}

func TestPushRefuses(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	base := fetchMain(t, store)
	for name, test := range map[string]struct{ path, mode, branch, message string }{
		"the default branch":       {"b.txt", "100644", "main", "Add"},
		"a secret in the message":  {"b.txt", "100644", "work", fakehub.WorkflowToken},
		"a secret in the branch":   {"b.txt", "100644", fakehub.WorkflowToken, "Add"},
		"a workflow":               {".github/workflows/a.yml", "100644", "work", "Add"},
		"a workflow in other case": {".GitHub/Workflows/a.yml", "100644", "work", "Add"},
		"a local action":           {".github/actions/a/action.yml", "100644", "work", "Add"},
		"a token's shape":          {"ghp_" + strings.Repeat("aB3", 12), "100644", "work", "Add"},
		"a link for .github":       {".github", "120000", "work", "Add"},
		"a link for workflows":     {".github/workflows", "120000", "work", "Add"},
	} {
		tree, err := store.Apply(t.Context(), base, adding(test.path, test.mode))
		testkit.Must(t, err)
		change := Change{Branch: test.branch, NewBranch: test.branch != "main", Parent: base, Tree: tree, Author: "a", Message: test.message}
		if _, err := store.Push(t.Context(), change); err == nil {
			t.Errorf("%s was pushed", name)
		}
	}
	if writes := hub.Writes(); len(writes) > 0 {
		t.Errorf("the remote got %v", writes)
	}
}

func TestPushRefusesAMergeWithMarkersOrAWorkflowOfItsOwn(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	tip, err := hub.Commit("work", "Ours", fakehub.Put("b.txt", "ours\n"))
	testkit.Must(t, err)
	base, err := hub.Commit("main", "Theirs", fakehub.Put("b.txt", "theirs\n"), fakehub.Put(".github/workflows/ci.yml", "on: push\n"))
	testkit.Must(t, err)
	_, err = store.Fetch(t.Context(), "main", "work")
	testkit.Must(t, err)
	merge, err := store.TryMerge(t.Context(), tip, base)
	testkit.Must(t, err)
	push := func(from string, patch []byte) error {
		tree, err := store.Apply(t.Context(), from, patch)
		testkit.Must(t, err)
		_, err = store.Push(t.Context(), Change{Branch: "work", Parent: tip, Base: base, Tree: tree, Author: "a", Message: "Merge"})
		return err
	}
	for want, err := range map[string]error{
		"b.txt still has a conflict":       push(merge.Tree, nil),
		"touches .github/workflows/a.yml":  push(base, adding(".github/workflows/a.yml", "100644")),
		"touches .github/workflows/ci.yml": push(tip, nil), // It would undo the base's change.
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	testkit.Must(t, push(base, nil))
}

func TestAMergeStartsFromTheLatestSharedCommitThoughAnOlderIsNearer(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	commit := func(tree string, parents ...string) string {
		made, err := store.Commit(t.Context(), Change{Tree: tree, Parent: parents[0], Base: strings.Join(parents[1:], ""), Author: "a"})
		testkit.Must(t, err)
		return made
	}
	old := fetchMain(t, store)
	without, err := store.TreeOf(t.Context(), old)
	testkit.Must(t, err)
	with, err := store.Apply(t.Context(), old, adding("b.txt", "100644"))
	testkit.Must(t, err)
	shared := commit(with, old)
	tip, base := commit(with, shared), shared
	for range 12 { // The base takes the file out again.
		base = commit(without, base)
	}
	base = commit(without, base, commit(without, old))
	testkit.Must(t, store.remote(t.Context(), "push", hub.CloneURL(), tip+":refs/heads/work", base+":refs/heads/later"))

	fresh, err := New(t.Context(), store.options)
	testkit.Must(t, err)
	_, err = fresh.Fetch(t.Context(), "work", "later")
	testkit.Must(t, err)
	if merge, err := fresh.TryMerge(t.Context(), tip, base); err != nil || merge.Tree != without {
		t.Errorf("the file is back: %+v, %v", merge, err)
	}
}

func TestARefusedMergeNamesTheBasesWorkflow(t *testing.T) {
	refusal := errors.New("! [remote rejected] work (refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml`)")
	if advice := adviceOn(refusal, true); !strings.Contains(advice, "the base has changed a workflow file") {
		t.Errorf("got %q", advice)
	}
}

func TestAPatchCannotLeaveTheTree(t *testing.T) {
	t.Parallel()
	_, store := open(t)
	base := fetchMain(t, store)
	for _, path := range []string{"../escape", ".git/hooks/pre-push", ".GIT/config", "git~1/config", "a/../../b"} {
		if _, err := store.Apply(t.Context(), base, adding(path, "100755")); !errors.Is(err, ErrConflict) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheTokenIsWrittenNowhere(t *testing.T) {
	t.Parallel()
	_, store := open(t)
	fetchMain(t, store)
	config, err := os.ReadFile(store.dir + "/config")
	testkit.Must(t, err)
	if text := strings.ToLower(string(config)); strings.Contains(text, "http") || strings.Contains(text, "remote") {
		t.Errorf("the clone's config knows the remote:\n%s", config)
	}
}

func TestHistoryIsFetchedOnlyAsFarAsTheForkPoint(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	commit := func(branch string, times int) (tip string) {
		for i := range times {
			var err error
			tip, err = hub.Commit(branch, fmt.Sprint(branch, i), fakehub.Put(branch, fmt.Sprint(i)))
			testkit.Must(t, err)
		}
		return tip
	}
	ancient := commit("main", 1)
	fork := commit("main", 9)
	head, base := commit("work", 2), commit("main", 1)
	_, err := store.Fetch(t.Context(), "main", "work")
	testkit.Must(t, err)
	if point, err := store.ForkPoint(t.Context(), base, head); point != fork {
		t.Fatalf("fork point %s (%v), want %s", point, err, fork)
	}
	if _, err := store.TreeOf(t.Context(), ancient); err == nil {
		t.Error("old history was fetched")
	}
}

func TestASlowReaderStillGetsEveryBlob(t *testing.T) {
	t.Parallel()
	_, store := open(t)
	base := fetchMain(t, store)
	var patch []byte
	for i := range 2 {
		patch = fmt.Appendf(patch, "%s%s\n", bytes.TrimSuffix(adding(fmt.Sprint(i), "100644"), []byte("\n")), strings.Repeat("y", 30_000))
	}
	tree, err := store.Apply(t.Context(), base, patch)
	testkit.Must(t, err)
	files, err := store.Files(t.Context(), base, tree)
	testkit.Must(t, err)
	var read int64
	testkit.Must(t, store.eachBlob(t.Context(), files, func(_ string, content io.Reader) error {
		time.Sleep(200 * time.Millisecond) // Git has long since exited.
		n, err := io.Copy(io.Discard, content)
		read += n
		return err
	}))
	if read != 2*30_002 {
		t.Errorf("read %d bytes", read)
	}
}
