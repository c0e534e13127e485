package prompt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/project"
)

// These bound what imports and the folders' own instructions add to a prompt, all together.
const (
	maxImportDepth = 5
	maxNestedFiles = 100
	maxNestedBytes = 128 << 10
)

// Tree is the default branch, in the dispatcher's clone.
type Tree interface {
	Paths(ctx context.Context) ([]string, error)
	Read(ctx context.Context, path string, maxBytes int) ([]byte, error)
}

// An instructionFile is one file of them.
type instructionFile struct {
	path, text string
	folder     string // that it governs; the root is "."
	importer   string
}

func (i instructionFile) String() string {
	heading := "# From the maintainers: " + i.path
	if i.importer != "" {
		heading += ", which " + i.importer + " imports"
	}
	if i.folder != "." {
		heading += "\n\nThis is for the files in " + i.folder + "/ only. There it outranks what is said for the folders above."
	}
	return markdown.Paragraphs(heading, i.text)
}

// A collector collects instructions, each followed by its imports.
type collector struct {
	tree         Tree
	paths        []string // sorted
	given        []instructionFile
	leftOut      []string
	files, bytes int // read from the tree
}

// add passes over a text that the folder has already: CLAUDE.md is often a link to AGENTS.md, and imports may go round.
func (g *collector) add(ctx context.Context, file instructionFile, depth int) error {
	if file.text == "" || g.has(file.folder, func(given instructionFile) bool { return given.text == file.text }) {
		return nil
	}
	g.given = append(g.given, file)
	for _, named := range markdown.Imports(file.text) {
		imported := instructionFile{path: path.Join(path.Dir(file.path), named), folder: file.folder, importer: file.path}
		if _, exists := slices.BinarySearch(g.paths, imported.path); exists && !path.IsAbs(named) {
			if err := g.read(ctx, imported, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *collector) has(folder string, matches func(instructionFile) bool) bool {
	return slices.ContainsFunc(g.given, func(given instructionFile) bool {
		return (given.folder == folder || given.folder == ".") && matches(given)
	})
}

func (g *collector) read(ctx context.Context, file instructionFile, depth int) error {
	if g.has(file.folder, func(given instructionFile) bool { return given.path == file.path }) {
		return nil
	}
	if depth > maxImportDepth || g.files == maxNestedFiles {
		g.leftOut = append(g.leftOut, file.path)
		return nil
	}
	g.files++
	content, err := g.tree.Read(ctx, file.path, maxNestedBytes+1)
	switch {
	case errors.Is(err, fs.ErrNotExist), slices.Contains(content, 0): // a link that leads nowhere, or no text
		return nil
	case err != nil:
		return err
	case g.bytes+len(content) > maxNestedBytes:
		g.leftOut = append(g.leftOut, file.path)
		return nil
	}
	g.bytes += len(content)
	file.text = strings.TrimPrefix(string(content), "\ufeff")
	return g.add(ctx, file, depth)
}

// addNested starts at the top, so that what does not fit is what governs least.
func (g *collector) addNested(ctx context.Context) error {
	var nested []instructionFile
	for _, file := range g.paths {
		folder := path.Dir(strings.Replace(file, "/.claude/CLAUDE.md", "/CLAUDE.md", 1))
		if name := path.Base(file); (name == "AGENTS.md" || name == "CLAUDE.md") && folder != "." && !project.IsVendored(folder) {
			nested = append(nested, instructionFile{path: file, folder: folder})
		}
	}
	slices.SortStableFunc(nested, func(a, b instructionFile) int {
		return cmp.Compare(strings.Count(a.folder, "/"), strings.Count(b.folder, "/"))
	})
	for _, file := range nested {
		if err := g.read(ctx, file, 0); err != nil {
			return err
		}
	}
	return nil
}

func (g *collector) warning() string {
	if len(g.leftOut) == 0 {
		return ""
	}
	return fmt.Sprintf("The worker did not get %s of instructions, starting with %s. "+
		"Nested and imported ones are limited to %d KiB, %d files and %d imports in a row.",
		markdown.Count(len(g.leftOut), "file"), markdown.Code(g.leftOut[0]), maxNestedBytes>>10, maxNestedFiles, maxImportDepth)
}
