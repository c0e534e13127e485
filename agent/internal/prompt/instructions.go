package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxGuidanceBytes = 256 << 10

// Instructions is what the maintainers have written for agents. It comes from the default branch, since the copy
// in a worker's clone may have been written by a worker or a stranger. It is safe for concurrent use.
type Instructions struct {
	github config.Files
	tree   Tree
	record *report.Record
	lock   sync.Mutex
	listed []string
	files  map[string]string
}

// NewInstructions asks GitHub once for each file with a fixed name. The others come from the tree, and cost no request.
func NewInstructions(api config.Files, tree Tree, record *report.Record) *Instructions {
	return &Instructions{github: api, tree: tree, record: record, files: map[string]string{}}
}

// For is all that applies to a brief.
func (g *Instructions) For(ctx context.Context, b Brief) (string, error) {
	all, err := g.gather(ctx, string(b.Role), b.AlsoAs)
	var parts []string
	for _, file := range all.given {
		parts = append(parts, file.String())
	}
	return markdown.Paragraphs(append(parts, all.warning())...), err
}

// ImportedAmong is those of the paths that steer a developer or a reviewer because instructions import them.
// The merge gates know instructions only by their names, so they would let a worker rewrite these.
func (g *Instructions) ImportedAmong(ctx context.Context, paths []string) (imported []string, err error) {
	all, err := g.gather(ctx, "developer", "fix", "resolve", "reviewer")
	for _, file := range all.given {
		if file.importer != "" && slices.Contains(paths, file.path) {
			imported = append(imported, file.path)
		}
	}
	return imported, err
}

func (g *Instructions) gather(ctx context.Context, roles ...string) (collector, error) {
	paths := []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".autoducks/custom/instructions.md"}
	for _, name := range roles {
		if name != "" {
			paths = append(paths, ".autoducks/custom/agents/"+name+"/instructions.md")
		}
	}
	all := collector{tree: g.tree}
	var unlisted error
	if all.paths, unlisted = g.paths(ctx); unlisted != nil {
		g.record.Note("The worker got no nested or imported instructions: " + markdown.Code(unlisted.Error()))
	}
	for _, path := range paths {
		text, err := g.File(ctx, path)
		if err == nil {
			err = all.add(ctx, instructionFile{path: path, text: text, folder: "."}, 0)
		}
		if err != nil {
			return all, err
		}
	}
	err := all.addNested(ctx)
	g.record.Note(all.warning())
	return all, err
}

func (g *Instructions) paths(ctx context.Context) ([]string, error) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.listed == nil {
		paths, err := g.tree.Paths(ctx)
		if err != nil {
			return nil, err
		}
		g.listed = slices.Sorted(slices.Values(paths))
	}
	return g.listed, nil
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
