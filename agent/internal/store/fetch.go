package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Commit is a commit's id and what it says.
type Commit struct{ SHA, Message string }

// Branch is a branch and its tip.
type Branch struct {
	Name string
	Commit
}

// Fetch gets the tips of branches that exist, without their history, and returns them.
func (s *Clone) Fetch(ctx context.Context, names ...string) ([]Branch, error) {
	refspecs, refs := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		refs[i] = "refs/heads/" + name
		refspecs[i] = "+" + refs[i] + ":" + refs[i]
	}
	if err := s.fetch(ctx, "--depth=1", refspecs...); err != nil {
		return nil, err
	}
	listed, err := s.git(ctx, append([]string{"for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(contents)%00"}, refs...)...)
	var branches []Branch
	for entry := range strings.SplitSeq(listed, "\x00") {
		if fields := strings.SplitN(strings.TrimPrefix(entry, "\n"), " ", 3); len(fields) == 3 {
			branches = append(branches, Branch{fields[0], Commit{fields[1], fields[2]}})
		}
	}
	return branches, err
}

// BranchNames lists the repository's branches, and fetches none.
func (s *Clone) BranchNames(ctx context.Context) (names []string, err error) {
	listed, err := s.remoteOutput(ctx, "ls-remote", "--heads", "--end-of-options", s.options.URL)
	if err != nil {
		return nil, fmt.Errorf("could not fetch the repository, which takes `contents: read`: %w", err)
	}
	for line := range strings.SplitSeq(listed, "\n") {
		if _, name, found := strings.Cut(line, "\trefs/heads/"); found {
			names = append(names, name)
		}
	}
	return names, nil
}

// FetchCommit gets one commit, such as the head of a fork's pull request, without its history.
func (s *Clone) FetchCommit(ctx context.Context, sha string) error {
	if _, err := s.git(ctx, "cat-file", "-e", "--end-of-options", sha+"^{commit}"); err == nil {
		return nil
	}
	return s.fetch(ctx, "--depth=1", sha)
}

// ForkPoint is where head left base. It fetches no more history than it takes to find that.
func (s *Clone) ForkPoint(ctx context.Context, base, head string) (string, error) {
	for depth := 8; ; depth *= 8 {
		if point, err := s.git(ctx, "merge-base", "--end-of-options", base, head); err == nil {
			return point, nil
		}
		if depth > maxDepth {
			return "", fmt.Errorf("%.12s and %.12s share no commit among their last %d; update the branch", head, base, maxDepth)
		}
		if err := s.fetch(ctx, fmt.Sprintf("--depth=%d", depth), base, head); err != nil {
			return "", err
		}
	}
}

const maxDepth = 4096

// History lists the commits that head has and base lacks, along first parents, oldest first.
func (s *Clone) History(ctx context.Context, base, head string) ([]Commit, error) {
	if _, err := s.ForkPoint(ctx, base, head); err != nil {
		return nil, err
	}
	for depth := 64; depth <= maxDepth; depth *= 8 {
		listed, err := s.git(ctx, "log", "-z", "--reverse", "--first-parent", "--format=%H %B", "--end-of-options", base+".."+head)
		shallow, unread := s.Shallow()
		if err := errors.Join(err, unread); err != nil {
			return nil, err
		}
		var commits []Commit
		for entry := range strings.SplitSeq(listed, "\x00") {
			if sha, message, ok := strings.Cut(entry, " "); ok {
				commits = append(commits, Commit{sha, message})
			}
		}
		// Where base was merged into head, the fork point is near and the list can still be cut off.
		if len(commits) == 0 || !strings.Contains(shallow, commits[0].SHA) {
			return commits, nil
		}
		if err := s.fetch(ctx, fmt.Sprintf("--depth=%d", depth), base, head); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the branch at %.12s has too many commits; squash it", head)
}

func (s *Clone) fetch(ctx context.Context, extent string, refspecs ...string) error {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--keep", extent, "--end-of-options", s.options.URL}
	if err := s.remote(ctx, append(args, refspecs...)...); err != nil {
		return fmt.Errorf("could not fetch the repository, which takes `contents: read`: %w", err)
	}
	return nil
}
