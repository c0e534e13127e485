package git_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestUndoingEveryHunkGivesTheOldFile(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(22, 0)), t.TempDir()
	lines := []string{"a\n", "b\r\n", "\n", "@@ -1 +1 @@\n", "+c\n", "\\ d\n"}
	for range 60 {
		var before, after string
		for range random.IntN(40) {
			line := lines[random.IntN(len(lines))]
			if random.IntN(12) > 0 {
				before += line
			}
			if random.IntN(12) > 0 {
				after += line
			}
		}
		before, after = before+strings.Repeat("end", random.IntN(2)), after+strings.Repeat("end", random.IntN(2))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "before"), []byte(before), 0o600))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "after"), []byte(after), 0o600))
		diff := exec.CommandContext(t.Context(), "git", "-C", dir, "diff", "--no-index", "--no-color", "before", "after")
		patch, _ := diff.Output() // It exits with 1 if the files differ.
		for _, hunk := range slices.Backward(git.Hunks(string(patch))) {
			after = hunk.Undo(after)
		}
		testkit.Equal(t, string(patch), after, before)
	}
}
