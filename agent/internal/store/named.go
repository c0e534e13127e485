package store

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

const namedPatience = 30 * time.Second

// OnBranches gives the whole id for each id, whole or short, that names one commit among the last deepHistory of a branch.
// GitHub serves any fork's commit to whoever asks by id, so only the branches are asked for, without their files.
func (s *Clone) OnBranches(ctx context.Context, ids []string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, namedPatience)
	defer cancel()
	branches, err := s.newRepository(ctx, func(branches *gitDir) error {
		return branches.remote(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=tree:0",
			fmt.Sprint("--depth=", deepHistory), "--end-of-options", s.options.URL, "refs/heads/*:refs/heads/*")
	})
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(branches.dir)
	listed, err := branches.git(ctx, "rev-list", "--branches") // Asked for an id that it lacks, git would fetch it.
	commits, whole := slices.Sorted(strings.FieldsSeq(listed)), map[string]string{}
	for _, id := range ids {
		starts := func(at int) bool { return at < len(commits) && strings.HasPrefix(commits[at], id) }
		if at, _ := slices.BinarySearch(commits, id); starts(at) && !starts(at+1) {
			whole[id] = commits[at]
		}
	}
	return whole, err
}

// Patches gives up to maxBytes of each commit's message and change. A merge is compared with its first parent.
// They are fetched apart from the clone, whose history would be cut short at their parents.
func (s *Clone) Patches(ctx context.Context, commits []string, maxBytes int) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, namedPatience)
	defer cancel()
	fetched, err := s.newRepository(ctx, func(fetched *gitDir) error {
		if err := fetched.borrowFrom(&s.gitDir); err != nil {
			return err
		}
		args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=2", "--end-of-options", s.options.URL}
		return fetched.remote(ctx, append(args, commits...)...)
	})
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(fetched.dir)
	var patches []string
	for _, commit := range commits {
		show := call{args: []string{"show", "--first-parent", "-m", "--stat", "--patch", "--end-of-options", commit}}
		err := fetched.stream(ctx, show, func(out io.Reader) error {
			patch, err := io.ReadAll(io.LimitReader(out, int64(maxBytes)))
			patches = append(patches, string(patch))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return patches, nil
}
