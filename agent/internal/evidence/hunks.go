package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/git"
)

// A hunk is one part of the change to the source.
type hunk struct {
	place string // for people
	file  store.File
	// undone is the file's text without the hunk. It is nil if the hunk is the whole file.
	undone func() (string, error)
}

// hunks lists the parts in which the head differs from the old code.
func (g *gathering) hunks(ctx context.Context) (all []hunk, err error) {
	change, err := g.Clone.Between(ctx, g.oldCode, g.head)
	if err != nil {
		return nil, err
	}
	files, err := g.filesByPath(ctx, change)
	for _, changed := range change.Files {
		file := files[changed.Path]
		switch {
		case changed.Removed:
			all = append(all, hunk{place: changed.Path + " (deleted)", file: file})
		case changed.Added || changed.Submodule || changed.Patch == "" && changed.OldPath == "":
			all = append(all, hunk{place: changed.Path, file: file})
		default:
			for _, part := range git.Hunks(changed.Patch) {
				all = append(all, hunk{placeOf(changed.Path, part), file, func() (string, error) {
					text, err := change.Read(ctx, content.After, changed.Path)
					return part.Undo(string(text)), err
				}})
			}
		}
	}
	return all, err
}

// placeOf names the lines of the new file that a hunk changes, without those around them.
func placeOf(path string, part git.Hunk) string {
	var changed []int
	number := part.Start
	for line := range strings.Lines(part.Body) {
		if line[0] == '+' || line[0] == '-' {
			changed = append(changed, max(number, 1))
		}
		if line[0] == '+' || line[0] == ' ' {
			number++
		}
	}
	if first, last := changed[0], changed[len(changed)-1]; first < last {
		return fmt.Sprintf("%s:%d-%d", path, first, last)
	}
	return fmt.Sprintf("%s:%d", path, changed[0])
}

// undoEach lists the hunks without which the tests do just as well. One without which they hang or do not compile is needed.
func (g *gathering) undoEach(ctx context.Context, hunks []hunk) error {
	for _, h := range hunks {
		if !g.hasTime(ctx) {
			break
		}
		tree, err := g.withoutHunk(context.WithoutCancel(ctx), h)
		if err != nil {
			return err
		}
		runs, stop := g.on(ctx, tree, 1)
		if ctx.Err() != nil {
			break
		}
		if g.untried--; stop == nil && slices.EqualFunc(runs, g.onHead, isNoWorse) {
			g.unneeded = append(g.unneeded, h.place)
		}
	}
	return nil
}

func isNoWorse(run, other Run) bool {
	failures, sure := run.Beyond(other)
	return sure && len(failures) == 0
}

func (g *gathering) withoutHunk(ctx context.Context, h hunk) (string, error) {
	if h.undone != nil {
		text, err := h.undone()
		if err == nil {
			h.file, err = g.Clone.UndoneTo(ctx, h.file, text)
		}
		if err != nil {
			return "", err
		}
	}
	return g.Clone.Without(ctx, g.head, []store.File{h.file})
}
