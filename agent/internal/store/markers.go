package store

import (
	"context"
	"slices"
	"strings"
)

const (
	markerLike      = "^(<{7,}|>{7,}|[|]{7,})( |\r?$)|^={7,}\r?$"
	markersEachHunk = 3
)

// Unresolved lists the files of a tree that still show the merge's conflicts.
// Git labels its markers, and the files that it moves aside, with the two commits. So a line that only looks like a marker
// counts just in a file that conflicted, and only if the file had fewer of those before.
func (m *Merge) Unresolved(ctx context.Context, tree string) (paths []string, err error) {
	if m.IsClean() {
		return nil, nil
	}
	labelled := func(text string) bool { return strings.Contains(text, m.Tip) || strings.Contains(text, m.Base) }
	before, err := m.store.markerLikeLines(ctx, m.Tree)
	if err != nil {
		return nil, err
	}
	after, err := m.store.markerLikeLines(ctx, tree)
	if err != nil {
		return nil, err
	}
	for path, lines := range after {
		hunks := strings.Count(strings.Join(before[path], "\n"), "< "+m.Tip)
		if slices.ContainsFunc(lines, labelled) || hunks > 0 && len(lines) > len(before[path])-markersEachHunk*hunks {
			paths = append(paths, path)
		}
	}
	added, err := m.store.Files(ctx, m.Tip, tree)
	for _, file := range added {
		if labelled(file.Path) && file.now != gone {
			paths = append(paths, file.Path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), err
}

// markerLikeLines are a tree's, by path.
func (s *gitDir) markerLikeLines(ctx context.Context, tree string) (map[string][]string, error) {
	out, err := s.git(ctx, "grep", "-z", "-I", "--extended-regexp", "-e", markerLike, tree)
	if err != nil && !exitedWithOne(err) { // That says that nothing was found.
		return nil, err
	}
	lines := map[string][]string{}
	for out != "" {
		var path, line string
		path, out, _ = strings.Cut(strings.TrimPrefix(out, tree+":"), "\x00")
		line, out, _ = strings.Cut(out, "\n")
		lines[path] = append(lines[path], line)
	}
	return lines, nil
}
