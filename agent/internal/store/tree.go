package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
)

// Tree reads the files of one branch or commit, and can do nothing else.
type Tree struct {
	store  *Clone
	branch string // empty for a commit
	name   string // as git knows it
}

// BranchTree fetches nothing yet.
func (s *Clone) BranchTree(branch string) Tree { return Tree{s, branch, "refs/heads/" + branch} }

// CommitTree is for a commit that the clone has.
func (s *Clone) CommitTree(commit string) Tree { return Tree{store: s, name: commit} }

// Paths lists every file. It fetches the branch only if the clone lacks it.
func (t Tree) Paths(ctx context.Context) ([]string, error) {
	list := []string{"ls-tree", "-r", "-z", "--name-only", t.name}
	listed, err := t.store.git(ctx, list...)
	if err != nil && t.branch != "" {
		if _, err = t.store.Fetch(ctx, t.branch); err == nil {
			listed, err = t.store.git(ctx, list...)
		}
	}
	return strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00"), err
}

// Naming lists, for each of the names, the text files of the tree that contain it.
func (t Tree) Naming(ctx context.Context, names []string) (map[string][]string, error) {
	grep := call{args: []string{"grep", "-z", "-I", "-F", "--only-matching", "-f", "-", t.name},
		stdin: strings.NewReader(strings.Join(names, "\n"))}
	found, err := t.store.output(ctx, grep)
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.ExitCode() == 1 {
		return nil, nil
	}
	files := map[string][]string{}
	for line := range strings.SplitSeq(found, "\n") {
		path, name, _ := strings.Cut(strings.TrimPrefix(line, t.name+":"), "\x00")
		files[name] = append(files[name], path)
	}
	return files, err
}

// Read gives up to maxBytes of a file that Paths has listed. It follows a symbolic link, though never out of the repository.
func (t Tree) Read(ctx context.Context, path string, maxBytes int) (content []byte, err error) {
	if strings.Contains(path, "\n") {
		return nil, fs.ErrNotExist
	}
	batch := call{
		args:  []string{"cat-file", "--follow-symlinks", "--batch=%(objecttype) %(objectsize)"},
		stdin: strings.NewReader(t.name + ":" + path + "\n"),
	}
	err = t.store.stream(ctx, batch, func(out io.Reader) error {
		object := bufio.NewReader(out)
		header, err := object.ReadString('\n')
		if err != nil {
			return err
		}
		var size int
		if _, err := fmt.Sscanf(header, "blob %d", &size); err != nil {
			return fs.ErrNotExist
		}
		content = make([]byte, min(size, maxBytes))
		_, err = io.ReadFull(object, content)
		return err
	})
	return content, err
}
