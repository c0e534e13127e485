package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/state"
)

// MaxDiffBytes is the longest diff that is read into memory.
const MaxDiffBytes = 16 << 20

var (
	// ErrConflict means that a patch does not fit the commit that it was applied to.
	ErrConflict = errors.New("the change does not apply")
	// ErrDiffTooLarge comes with as much of a diff as fits.
	ErrDiffTooLarge = fmt.Errorf("the diff is over the limit of %d MB; split the change", MaxDiffBytes>>20)
)

// bareDeletion is a patch's entry for a deleted file whose text is left out.
var bareDeletion = lazy.Regexp(`(?m)^diff --git .*\ndeleted file mode \d+\nindex [0-9a-f.]+\n(?:---|GIT binary)?`)

// Apply returns the tree that the patch makes of the commit. Git refuses paths that leave the tree or enter .git.
func (s *Clone) Apply(ctx context.Context, commit string, patch []byte) (tree string, err error) {
	if len(patch) == 0 {
		return s.TreeOf(ctx, commit)
	}
	var deletions []byte
	patch = bareDeletion().ReplaceAllFunc(patch, func(entry []byte) []byte {
		if !bytes.HasSuffix(entry, []byte("\n")) {
			return entry
		}
		deletions = append(deletions, entry...)
		return nil
	})
	return s.editTree(ctx, commit, func(index []string) error {
		err := s.remove(ctx, index, deletions)
		if err == nil && len(patch) > 0 {
			apply := []string{"apply", "--cached", "--3way", "--whitespace=nowarn"}
			err = s.run(ctx, call{args: apply, env: index, stdin: bytes.NewReader(patch), maxMemoryKB: 256 << 10})
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrConflict, err)
		}
		return nil
	})
}

// remove does what git apply will not: delete a file without seeing its text.
func (s *Clone) remove(ctx context.Context, index []string, deletions []byte) error {
	if len(deletions) == 0 {
		return nil
	}
	listed, err := s.output(ctx, call{args: []string{"apply", "--numstat", "-z"}, stdin: bytes.NewReader(deletions)})
	var files []File
	for entry := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		files = append(files, File{Path: strings.TrimPrefix(entry, "0\t0\t"), now: gone})
	}
	return cmp.Or(err, s.put(ctx, index, files))
}

// editTree returns the tree that edit makes of another. index is the environment for git to work on it.
func (s *Clone) editTree(ctx context.Context, from string, edit func(index []string) error) (string, error) {
	file := filepath.Join(s.dir, "index-"+rand.Text())
	defer os.Remove(file)
	index := []string{"GIT_INDEX_FILE=" + file}
	if err := s.run(ctx, call{args: []string{"read-tree", from}, env: index}); err != nil {
		return "", err
	}
	if err := edit(index); err != nil {
		return "", err
	}
	return s.output(ctx, call{args: []string{"write-tree"}, env: index})
}

// put sets each file in the index to what it is now.
func (s *Clone) put(ctx context.Context, index []string, files []File) error {
	var entries strings.Builder
	for _, file := range files {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", file.now.mode, file.now.id, file.Path)
	}
	return s.run(ctx, call{args: []string{"update-index", "-z", "--index-info"}, env: index, stdin: strings.NewReader(entries.String())})
}

// Without returns the tree with the change to these files undone.
func (s *Clone) Without(ctx context.Context, tree string, files []File) (string, error) {
	if len(files) == 0 {
		return s.TreeOf(ctx, tree)
	}
	undone := make([]File, len(files))
	for i, file := range files {
		undone[i] = File{Path: file.Path, now: file.before}
	}
	return s.editTree(ctx, tree, func(index []string) error { return s.put(ctx, index, undone) })
}

// UndoneTo returns the file as if it had had this text before its change, so that Without can undo only part of that change.
func (s *Clone) UndoneTo(ctx context.Context, file File, text string) (_ File, err error) {
	if file.before.mode == gone.mode {
		file.before.mode = file.now.mode
	}
	file.before.id, err = s.output(ctx, call{args: []string{"hash-object", "-w", "--stdin"}, stdin: strings.NewReader(text)})
	return file, err
}

// Rebase returns the tree that the change from a commit to a tree makes of another commit.
func (s *Clone) Rebase(ctx context.Context, from, tree, onto string) (string, error) {
	var patch bytes.Buffer
	diff := []string{"diff-tree", "-r", "-p", "--binary", "--full-index", "--find-renames", from, tree}
	if err := s.run(ctx, call{args: diff, stdout: &patch}); err != nil {
		return "", err
	}
	return s.Apply(ctx, onto, patch.Bytes())
}

// Commit makes a commit in this clone, and pushes nothing.
func (s *Clone) Commit(ctx context.Context, change Change) (string, error) {
	email := change.Author + "@users.noreply.github.com"
	args := []string{"commit-tree", change.Tree, "-p", change.Parent}
	if change.Base != "" {
		args = append(args, "-p", change.Base)
	}
	return s.output(ctx, call{
		args: args, stdin: strings.NewReader(change.Message),
		env: []string{
			"GIT_AUTHOR_NAME=" + state.CommitName, "GIT_AUTHOR_EMAIL=" + email,
			"GIT_COMMITTER_NAME=" + state.CommitName, "GIT_COMMITTER_EMAIL=" + email,
		},
	})
}

// TreeOf is a commit's tree.
func (s *Clone) TreeOf(ctx context.Context, commit string) (string, error) {
	return s.git(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// File is one changed path. A rename is a removal and an addition.
type File struct {
	Path        string
	before, now entry
}

// An entry is what a tree has at a path.
type entry struct{ mode, id string }

var gone = entry{"000000", strings.Repeat("0", 40)}

// hasContent is false for a path that was removed or is a submodule.
func (f File) hasContent() bool { return f.now.mode != gone.mode && f.now.mode != "160000" }

// Files lists what differs between two commits or trees.
func (s *Clone) Files(ctx context.Context, from, to string) ([]File, error) {
	listed, err := s.git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none", from, to)
	var files []File
	for fields := strings.Split(listed, "\x00"); len(fields) >= 2; fields = fields[2:] {
		change := strings.Fields(fields[0]) // old mode, new mode, old id, new id, status
		files = append(files, File{Path: fields[1], before: entry{change[0][1:], change[2]}, now: entry{change[1], change[3]}})
	}
	return files, err
}

// Between is the change between two commits, for the merge gates' rules.
func (s *Clone) Between(ctx context.Context, from, to string) (git.Change, error) {
	return git.Between(ctx, func(ctx context.Context, read func(io.Reader) error, args ...string) error {
		return s.stream(ctx, call{args: args}, read)
	}, from, to)
}

// Diff is the change between two commits or trees as text. It leaves out the content of binary files.
func (s *Clone) Diff(ctx context.Context, from, to string) (string, error) {
	var diff string
	err := s.stream(ctx, call{args: []string{"diff-tree", "-r", "-p", "--find-renames", from, to}}, func(out io.Reader) error {
		read, err := io.ReadAll(io.LimitReader(out, MaxDiffBytes+1))
		if diff = string(read); len(read) > MaxDiffBytes {
			return ErrDiffTooLarge
		}
		return err
	})
	return diff, err
}

// Paths lists the files' paths.
func Paths(files []File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}
