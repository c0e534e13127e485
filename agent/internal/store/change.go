package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// MaxDiffBytes is the longest diff that is read into memory.
const MaxDiffBytes = 16 << 20

var (
	// ErrConflict means that a patch does not fit the commit that it was applied to.
	ErrConflict = errors.New("the change does not apply")
	// ErrDiffTooLarge comes with as much of a diff as fits.
	ErrDiffTooLarge = fmt.Errorf("the diff is over the limit of %d MB; split the change", MaxDiffBytes>>20)
)

// Apply returns the tree that the patch makes of the commit. Git refuses paths that leave the tree or enter .git.
func (s *Store) Apply(ctx context.Context, commit string, patch []byte) (tree string, err error) {
	index := filepath.Join(s.dir, "index-"+rand.Text())
	defer os.Remove(index)
	env := []string{"GIT_INDEX_FILE=" + index}
	if len(patch) == 0 {
		return s.TreeOf(ctx, commit)
	}
	if err := s.run(ctx, call{args: []string{"read-tree", commit}, env: env}); err != nil {
		return "", err
	}
	apply := []string{"apply", "--cached", "--3way", "--whitespace=nowarn"}
	if err := s.run(ctx, call{args: apply, env: env, stdin: bytes.NewReader(patch), maxMemoryKB: 256 << 10}); err != nil {
		return "", fmt.Errorf("%w: %w", ErrConflict, err)
	}
	return s.output(ctx, call{args: []string{"write-tree"}, env: env})
}

// Rebase returns the tree that the change from a commit to a tree makes of another commit.
func (s *Store) Rebase(ctx context.Context, from, tree, onto string) (string, error) {
	var patch bytes.Buffer
	if err := s.run(ctx, call{args: []string{"diff-tree", "-r", "-p", "--binary", "--full-index", from, tree}, stdout: &patch}); err != nil {
		return "", err
	}
	return s.Apply(ctx, onto, patch.Bytes())
}

// Commit makes a commit in this clone, and pushes nothing.
func (s *Store) Commit(ctx context.Context, change Change) (string, error) {
	email := change.Author + "@users.noreply.github.com"
	return s.output(ctx, call{
		args: []string{"commit-tree", "-p", change.Parent, change.Tree}, stdin: strings.NewReader(change.Message),
		env: []string{"GIT_AUTHOR_NAME=autoducks", "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=autoducks", "GIT_COMMITTER_EMAIL=" + email},
	})
}

// TreeOf is a commit's tree.
func (s *Store) TreeOf(ctx context.Context, commit string) (string, error) {
	return s.git(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// File is one changed path. A rename is a removal and an addition.
type File struct {
	Path string
	blob string // empty when the path was removed or is a submodule
}

// Files lists what differs between two commits or trees.
func (s *Store) Files(ctx context.Context, from, to string) ([]File, error) {
	listed, err := s.git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none", from, to)
	var files []File
	for fields := strings.Split(listed, "\x00"); len(fields) >= 2; fields = fields[2:] {
		change := strings.Fields(fields[0]) // old mode, new mode, old id, new id, status
		file := File{Path: fields[1]}
		if newMode := change[1]; newMode != "000000" && newMode != "160000" {
			file.blob = change[3]
		}
		files = append(files, file)
	}
	return files, err
}

// Diff is the change between two commits or trees as text. It leaves out the content of binary files.
func (s *Store) Diff(ctx context.Context, from, to string) (string, error) {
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
