package content

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// reader keeps the first fault of the Source and asks nothing more after it, so the rules need not pass errors on.
type reader struct {
	ctx    context.Context
	source Source
	err    error
	texts  [2]map[string]reading
	links  map[string]bool
	scopes map[Scope][]*workflow.File
}

type reading struct {
	text    string
	problem error // fs.ErrNotExist, ErrTooLarge or a fault
}

func (r *reader) read(side Side, name string) reading {
	if r.err != nil {
		return reading{problem: r.err}
	}
	if known, ok := r.texts[side][name]; ok {
		return known
	}
	text, err := r.source.Read(r.ctx, side, name)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrTooLarge) {
		r.err = err
	}
	r.texts[side][name] = reading{string(text), err}
	return r.texts[side][name]
}

func (r *reader) isLink(name string) bool {
	if _, known := r.links[name]; !known && r.err == nil {
		link, err := r.source.IsLink(r.ctx, name)
		if !errors.Is(err, fs.ErrNotExist) {
			r.err = err
		}
		r.links[name] = link
	}
	return r.links[name]
}

func (r *reader) workflows(scope Scope) []*workflow.File {
	if _, known := r.scopes[scope]; !known && r.err == nil {
		r.scopes[scope], r.err = r.source.Workflows(r.ctx, scope)
	}
	return r.scopes[scope]
}

func newReader(ctx context.Context, source Source) *reader {
	return &reader{
		ctx: ctx, source: source, texts: [2]map[string]reading{{}, {}}, links: map[string]bool{}, scopes: map[Scope][]*workflow.File{},
	}
}

// file is a changed file with the means to see it.
type file struct {
	File
	source  *reader
	hunks   []hunk // nil if the patch is missing or cut short
	problem error
}

func newFile(changed File, source *reader) *file {
	return &file{File: changed, source: source, hunks: parsePatch(changed.Patch, changed.Lines)}
}

func (f *file) exists(side Side) bool {
	return side == Before && !f.Added || side == After && !f.Removed
}

func (f *file) path(side Side) string {
	if side == Before && f.OldPath != "" {
		return f.OldPath
	}
	return f.Path
}

// read gives the whole text, which is empty on a side where the file does not exist.
func (f *file) read(side Side) (text string, ok bool) {
	if !f.exists(side) {
		return "", true
	}
	got := f.source.read(side, f.path(side))
	if got.problem != nil {
		f.problem = got.problem
	}
	return got.text, got.problem == nil
}

// patchIsWhole reports whether the patch is known to show all of the file.
func (f *file) patchIsWhole() bool { return len(f.hunks) == 1 && (f.Added || f.Removed) }

// whole gives all of the file as one hunk.
func (f *file) whole() (all hunk, ok bool) {
	if f.patchIsWhole() {
		return f.hunks[0], true
	}
	for _, side := range sides {
		text, ok := f.read(side)
		if !ok {
			return hunk{}, false
		}
		all[side] = newExcerpt(text, 1)
	}
	return all, true
}

func (f *file) unreadable(rule Rule) Finding {
	if errors.Is(f.problem, ErrTooLarge) {
		return Finding{Rule: rule, Path: f.Path, Reason: "is too large to read"}
	}
	return Finding{Rule: rule, Path: f.Path, Reason: "could not be read"}
}

var sides = [...]Side{Before, After}

func extension(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }
