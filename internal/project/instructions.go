package project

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
)

// These bound what imports and the folders' own instructions add to a prompt, all together.
const (
	maxImportDepth = 5
	maxNestedFiles = 100
	maxNestedBytes = 128 << 10
)

// Tree is the files of one commit.
type Tree interface {
	Paths(ctx context.Context) ([]string, error)
	Read(ctx context.Context, path string, maxBytes int) ([]byte, error)
}

// An instructionFile is one file that the maintainers have written for agents.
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

// ReadFile reads a file of instructions that has a fixed name. One that is not there is "".
type ReadFile func(ctx context.Context, path string) (string, error)

// ReadInstructions collects what the maintainers have written for these roles, each file followed by its imports.
func ReadInstructions(ctx context.Context, tree Tree, read ReadFile, roles ...string) (*Instructions, error) {
	fixed := []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".autoducks/custom/instructions.md"}
	for _, name := range roles {
		if name != "" {
			fixed = append(fixed, ".autoducks/custom/agents/"+name+"/instructions.md")
		}
	}
	g := &Instructions{tree: tree}
	if listed, err := tree.Paths(ctx); err != nil {
		g.Unlisted = err
	} else {
		g.paths = slices.Sorted(slices.Values(listed))
	}
	for _, path := range fixed {
		text, err := read(ctx, path)
		if err == nil {
			err = g.add(ctx, instructionFile{path: path, text: text, folder: "."}, 0)
		}
		if err != nil {
			return g, err
		}
	}
	return g, g.addNested(ctx)
}

// ImportedInstructions returns those of the changed paths that steer a developer or a reviewer because instructions import them.
// The merge gates know instructions only by their names, so a change to one of these gets no ready label.
func ImportedInstructions(ctx context.Context, tree Tree, read ReadFile, changed []string) (imported []string, err error) {
	all, err := ReadInstructions(ctx, tree, read, "developer", "fix", "resolve", "reviewer")
	for _, file := range all.given {
		if file.importer != "" && slices.Contains(changed, file.path) {
			imported = append(imported, file.path)
		}
	}
	return imported, err
}

// Text is all the instructions as Markdown, with the warning at its end.
func (g *Instructions) Text() string {
	var parts []string
	for _, file := range g.given {
		parts = append(parts, file.String())
	}
	return markdown.Paragraphs(append(parts, g.Warning())...)
}

// Instructions are the files that apply to some roles.
type Instructions struct {
	Unlisted error // why the tree could not be listed; then there are no nested or imported files

	tree         Tree
	paths        []string // sorted
	given        []instructionFile
	leftOut      []string
	files, bytes int // read from the tree
}

// add passes over a text that the folder has already: CLAUDE.md is often a link to AGENTS.md, and imports may go round.
func (g *Instructions) add(ctx context.Context, file instructionFile, depth int) error {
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

func (g *Instructions) has(folder string, matches func(instructionFile) bool) bool {
	return slices.ContainsFunc(g.given, func(given instructionFile) bool {
		return (given.folder == folder || given.folder == ".") && matches(given)
	})
}

func (g *Instructions) read(ctx context.Context, file instructionFile, depth int) error {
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
func (g *Instructions) addNested(ctx context.Context) error {
	var nested []instructionFile
	for _, file := range g.paths {
		folder := path.Dir(strings.Replace(file, "/.claude/CLAUDE.md", "/CLAUDE.md", 1))
		if name := path.Base(file); (name == "AGENTS.md" || name == "CLAUDE.md") && folder != "." && !IsVendored(folder) {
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

// Warning says what was left out, or is "".
func (g *Instructions) Warning() string {
	if len(g.leftOut) == 0 {
		return ""
	}
	return fmt.Sprintf("The worker did not get %s of instructions, starting with %s. "+
		"Nested and imported ones are limited to %d KiB, %d files and %d imports in a row.",
		markdown.Count(len(g.leftOut), "file"), markdown.Code(g.leftOut[0]), maxNestedBytes>>10, maxNestedFiles, maxImportDepth)
}
