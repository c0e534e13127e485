package store

import (
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestOnlyTheBasesUnionSettlesAConflict(t *testing.T) {
	t.Parallel()
	const odd, workflow = `docs/[a] "é" *\.md`, ".github/workflows/ci.yml"
	for name, c := range map[string]struct {
		on, file, attributes string
		conflicting, left    []string
	}{
		"the base's":        {"main", ".gitattributes", "*.md merge=union", []string{"NEWS.md", odd, "b.go"}, []string{"b.go"}},
		"a folder's":        {"main", "docs/.gitattributes", "*.md merge=union", []string{"NEWS.md", odd}, []string{"NEWS.md"}},
		"a name like a set": {"main", ".gitattributes", `\* merge=union`, []string{"*", "b.go"}, []string{"b.go"}},
		"the branch's":      {"work", ".gitattributes", "* merge=union", []string{"NEWS.md"}, []string{"NEWS.md"}},
		"another driver":    {"main", ".gitattributes", "* merge=ours", []string{"NEWS.md"}, []string{"NEWS.md"}},
		"a workflow":        {"main", ".gitattributes", "* merge=union", []string{workflow}, []string{workflow}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub, store := open(t)
			for _, side := range []string{"work", "main"} {
				var changes []fakehub.Change
				for _, path := range c.conflicting {
					changes = append(changes, fakehub.Put(path, side+"\n"))
				}
				if side == c.on {
					changes = append(changes, fakehub.Put(c.file, c.attributes+"\n"))
				}
				_, err := hub.Commit(side, "Edit", changes...)
				testkit.Must(t, err)
			}
			_, err := store.Fetch(t.Context(), "main", "work")
			testkit.Must(t, err)
			merge, err := store.TryMerge(t.Context(), hub.Head("work"), hub.Head("main"))
			testkit.Must(t, err)
			testkit.Equal(t, "conflicts", []any{merge.Paths, len(merge.Conflicts)}, []any{c.left, len(c.left)})
		})
	}
}
