package store

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func notaryOf(t *testing.T, fake *fakehub.Hub) *github.Repo {
	t.Helper()
	repo, err := github.Open(github.Options{APIURL: fake.URL, Repository: fake.Repo, Token: fakehub.WorkflowToken, Redactor: redact.New()})
	testkit.Must(t, err)
	return repo
}

func TestASignedCommitHasTheScannedTree(t *testing.T) {
	t.Parallel()
	fake, store := open(t)
	fake.SetRules("work", fakehub.Rules{Signatures: true})
	base := fetchMain(t, store)
	binary, err := store.output(t.Context(), call{args: []string{"hash-object", "-w", "--stdin"}, stdin: strings.NewReader("\x00\xff\r\n")})
	testkit.Must(t, err)
	tree, err := store.Apply(t.Context(), base, slices.Concat(adding("run.sh", "100755"), adding("link", "120000")))
	testkit.Must(t, err)
	tree, err = store.editTree(t.Context(), tree, func(index []string) error {
		return store.put(t.Context(), index, []File{
			{Path: "a.txt", now: gone}, {Path: "duck\xe9.bin", now: entry{"100644", binary}},
			{Path: "lib", now: entry{"160000", strings.Repeat("1", 40)}},
		})
	})
	testkit.Must(t, err)
	commit, err := store.Push(t.Context(), Change{
		Branch: "work", NewBranch: true, Parent: base, Tree: tree, Author: "a", Signer: notaryOf(t, fake),
		Message:     "Add <a> & é\n\n" + strings.Repeat("a", github.MaxTextBytes), // A comment of this length would be cut.
		StillWanted: func() error { return nil },
	})
	testkit.Must(t, err)
	landed, err := store.TreeOf(t.Context(), fake.Head("work"))
	testkit.Must(t, err)
	if landed != tree || commit != fake.Head("work") || !fake.Verified(commit) || len(fake.Refs()) != 2 {
		t.Errorf("%s has the tree %s for %s; verified: %v; refs: %v", commit, landed, tree, fake.Verified(commit), fake.Refs())
	}
}

// A swapper has GitHub sign something other than what it is given.
type swapper struct {
	Signer
	tree, parent, message string
}

func (s swapper) SignedCommit(ctx context.Context, _ string, _ []string, _ string) (string, error) {
	return s.Signer.SignedCommit(ctx, s.tree, []string{s.parent}, s.message)
}

func TestOnlyWhatWasScannedIsSignedOrPushed(t *testing.T) {
	t.Parallel()
	fake, store := open(t)
	base, notary := fetchMain(t, store), notaryOf(t, fake)
	other, err := fake.Commit("other", "Other", fakehub.Put("c.txt", "c\n"))
	testkit.Must(t, err)
	tree, err := store.Apply(t.Context(), base, adding("b.txt", "100644"))
	testkit.Must(t, err)
	baseTree, err := store.TreeOf(t.Context(), base)
	testkit.Must(t, err)
	change := Change{Branch: "work", NewBranch: true, Parent: base, Tree: tree, Author: "a", Message: fakehub.WorkflowToken, Signer: notary}
	change.StillWanted = func() error { return nil }
	if _, err := store.Push(t.Context(), change); err == nil || len(fake.Writes()) > 0 {
		t.Errorf("a secret: %v, and the remote got %v", err, fake.Writes())
	}
	for name, signer := range map[string]swapper{
		"tree": {notary, baseTree, base, "Add"}, "parent": {notary, tree, other, "Add"}, "message": {notary, tree, base, "Remove"},
	} {
		change.Message, change.Signer = "Add", signer
		if _, err := store.Push(t.Context(), change); err == nil || !strings.Contains(err.Error(), "not those that were scanned") {
			t.Errorf("another %s: %v", name, err)
		}
	}
	if branches := fake.Branches(); slices.Contains(branches, "work") {
		t.Errorf("the branches are %v", branches)
	}
}
