package evidence

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
)

// trees are a change, taken apart into its tests and its source. Prose is new in all but the base.
type trees struct {
	base, head string
	oldTests   string // the new code, with the base's tests and no others
	oldCode    string // the new tests, with the base's code
	// newFilesHollow is the head, with only the tests of each new source file that has some inside it.
	newFilesHollow string
}

func (t trees) changeSource() bool { return t.oldCode != t.head }
func (t trees) changeTests() bool  { return t.oldTests != t.head }

// undoing lists the files to undo in the head, for each of the other trees.
type undoing struct{ tests, source, hollow []store.File }

// split builds the trees in the dispatcher's clone, so nothing that a worker left in its own can be in them.
func (in Inquiry) split(ctx context.Context, change git.Change) (t trees, err error) {
	files, err := in.filesByPath(ctx, change)
	var undo undoing
	for _, changed := range change.Files {
		if err == nil && in.mixesTests(changed) {
			err = in.splitInside(ctx, change, changed, files, &undo)
			continue
		}
		for _, path := range (rules.Files{changed}).Paths() {
			switch rules.KindOf(path, in.Config) {
			case rules.Test:
				undo.tests = append(undo.tests, files[path])
			case rules.Source:
				undo.source = append(undo.source, files[path])
			}
		}
	}
	tree := func(commit string, undone []store.File) (id string) {
		if err == nil {
			id, err = in.Clone.Without(ctx, commit, undone)
		}
		return id
	}
	t.base, t.head = tree(change.Before, nil), tree(change.After, nil)
	t.oldTests, t.oldCode, t.newFilesHollow = tree(t.head, undo.tests), tree(t.head, undo.source), tree(t.head, undo.hollow)
	return t, err
}

func (in Inquiry) filesByPath(ctx context.Context, change git.Change) (map[string]store.File, error) {
	listed, err := in.Clone.Files(ctx, change.Before, change.After)
	files := map[string]store.File{}
	for _, file := range listed {
		files[file.Path] = file
	}
	return files, err
}

// mixesTests reports a source file that may have tests inside it.
func (in Inquiry) mixesTests(file github.ChangedFile) bool {
	return !file.Removed && !slices.ContainsFunc(rules.Files{file}.Paths(), func(path string) bool {
		return !content.HasInlineTests(path) || rules.KindOf(path, in.Config) != rules.Source
	})
}

// splitInside gives each version of such a file the tests of the other.
func (in Inquiry) splitInside(
	ctx context.Context, change git.Change, changed github.ChangedFile, files map[string]store.File, undo *undoing,
) error {
	oldPath := cmp.Or(changed.OldPath, changed.Path)
	after, err := change.Read(ctx, content.After, changed.Path)
	before, unread := change.Read(ctx, content.Before, oldPath)
	if !errors.Is(unread, fs.ErrNotExist) {
		err = cmp.Or(err, unread)
	}
	undoTo := func(list *[]store.File, path, text string) {
		file, unwritten := in.Clone.UndoneTo(ctx, files[path], text)
		*list, err = append(*list, file), cmp.Or(err, unwritten)
	}
	oldCode, oldTests := content.SplitTests(string(before))
	newCode, newTests := content.SplitTests(string(after))
	if oldTests != newTests {
		undoTo(&undo.tests, changed.Path, content.WithTestsOf(string(after), string(before)))
	}
	if changed.Added || oldPath != changed.Path {
		undo.source = append(undo.source, files[changed.Path])
	}
	switch {
	case changed.Added && newTests != "":
		undoTo(&undo.hollow, changed.Path, newTests)
	case !changed.Added && (oldCode != newCode || oldPath != changed.Path):
		undoTo(&undo.source, oldPath, content.WithTestsOf(string(before), string(after)))
	}
	return err
}

// importLine matches what a new test may need rewritten, though no old test is edited by it.
var importLine = lazy.Regexp(`^\s*(?:$|(?:import|from|use|using|require|require_relative|#include|} from) [\w"'<{(*.]|` +
	`(?:const|let|var) .*= *require\()`)

// editedTests lists the test files that lose a line or their name, in a change without source.
func (in Inquiry) editedTests(change git.Change) (paths []string) {
	for _, file := range change.Files {
		oldPath := cmp.Or(file.OldPath, file.Path)
		unreadable := file.Patch == "" // It is binary, or huge.
		if !file.Added && rules.KindOf(oldPath, in.Config) != rules.Prose && (unreadable || oldPath != file.Path || losesALine(file.Patch)) {
			paths = append(paths, oldPath)
		}
	}
	return paths
}

// losesALine overlooks a line that has only gained a comma or a line end, as the last row of a table does when one is added.
func losesALine(patch string) bool {
	lost := map[string]int{}
	for line := range strings.Lines(patch) {
		switch text := strings.TrimRight(line[1:], ",\r\n"); {
		case line[0] == '-' && !importLine().MatchString(text):
			lost[text]++
		case line[0] == '+' && lost[text] > 0:
			if lost[text]--; lost[text] == 0 {
				delete(lost, text)
			}
		case line[0] == ' ' && len(lost) > 0:
			return true
		}
	}
	return len(lost) > 0
}
