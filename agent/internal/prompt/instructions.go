package prompt

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/project"
)

const maxGuidanceBytes = 256 << 10

// Instructions is what the maintainers have written for agents. It comes from the default branch, since the copy
// in a worker's clone may have been written by a worker or a stranger. It is safe for concurrent use.
type Instructions struct {
	github config.Files
	tree   project.Tree
	record *report.Record
	lock   sync.Mutex
	files  map[string]string
}

// NewInstructions asks GitHub once for each file with a fixed name. The others come from the tree, and cost no request.
func NewInstructions(api config.Files, tree project.Tree, record *report.Record) *Instructions {
	return &Instructions{github: api, tree: &listedOnce{Tree: tree}, record: record, files: map[string]string{}}
}

// For is all that applies to a brief.
func (g *Instructions) For(ctx context.Context, b Brief) (string, error) {
	all, err := project.ReadInstructions(ctx, g.tree, g.File, string(b.Role), b.AlsoAs)
	if all.Unlisted != nil {
		g.record.Note("The worker got no nested or imported instructions: " + markdown.Code(all.Unlisted.Error()))
	}
	g.record.Note(all.Warning())
	return all.Text(), err
}

// ImportedAmong returns those of the changed paths that the instructions import.
func (g *Instructions) ImportedAmong(ctx context.Context, changed []string) ([]string, error) {
	return project.ImportedInstructions(ctx, g.tree, g.File, changed)
}

// listedOnce keeps a tree's list of files, which is long in a large repository.
type listedOnce struct {
	project.Tree
	lock  sync.Mutex
	paths []string
}

func (t *listedOnce) Paths(ctx context.Context) ([]string, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.paths == nil {
		listed, err := t.Tree.Paths(ctx)
		if err != nil {
			return nil, err
		}
		t.paths = listed
	}
	return t.paths, nil
}

// File is a file of the default branch, or "" if there is none.
func (g *Instructions) File(ctx context.Context, path string) (string, error) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if text, known := g.files[path]; known {
		return text, nil
	}
	content, err := g.github.File(ctx, path)
	switch {
	case err != nil && !github.IsNotFound(err):
		return "", err
	case len(content) > maxGuidanceBytes:
		return "", fmt.Errorf("%s is over the limit of %d KB for instructions; shorten it", path, maxGuidanceBytes>>10)
	}
	g.files[path] = strings.TrimPrefix(string(content), "\ufeff")
	return g.files[path], nil
}
