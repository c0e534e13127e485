package store

import (
	"fmt"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestNothingIsPushedToABranchThatAPatternProtects(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	store.options.Protected = []string{"release/*"}
	tip := fetchMain(t, store)
	tree, err := store.Apply(t.Context(), tip, adding("b.txt", "100644"))
	testkit.Must(t, err)
	_, err = store.Push(t.Context(), Change{Branch: "release/2", Parent: tip, Tree: tree, NewBranch: true, Author: "a", Message: "Add"})
	testkit.Says(t, fmt.Sprint(err), "nothing is ever pushed to release/2")
	testkit.Equal(t, "the branch", hub.Head("release/2"), "")
}
