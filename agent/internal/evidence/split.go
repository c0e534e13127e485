package evidence

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/manifest"
	"github.com/org/autoducks-action/internal/config"

	"github.com/org/autoducks-action/agent/internal/store"
	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
)

// trees are a change, taken apart into its tests and its source.
type trees struct {
	base, head string
	// oldTests is the new code, with the base's tests and no others. Edited prose is old too, since a test may compare with it.
	oldTests string
	oldCode  string // the new tests, with the base's code
	// newFilesHollow is the head, with only the tests of each new source file that has some inside it.
	newFilesHollow string

	changeSource, changeTests bool
	lostTests                 []string // deleted source files that had tests inside
}

// A splitting lists the files to undo in the head, for each of the other trees.
type splitting struct {
	Inquiry
	trees
	change git.Change
	files  map[string]store.File

	tests, prose, source, hollow []store.File
}

// split builds the trees in the dispatcher's clone, so nothing that a worker left in its own can be in them.
func (in Inquiry) split(ctx context.Context, change git.Change) (_ trees, err error) {
	s := splitting{Inquiry: in, change: change}
	s.files, err = in.filesByPath(ctx, change)
	for _, changed := range change.Files {
		if err == nil {
			err = s.add(ctx, changed)
		}
	}
	if err == nil {
		err = s.sortByUse(ctx)
	}
	tree := func(commit string, undone ...[]store.File) (id string) {
		if err == nil {
			id, err = in.Clone.Without(ctx, commit, slices.Concat(undone...))
		}
		return id
	}
	s.base, s.head = tree(change.Before), tree(change.After)
	s.oldTests, s.oldCode, s.newFilesHollow = tree(s.head, s.tests, s.prose), tree(s.head, s.source), tree(s.head, s.hollow)
	s.changeSource, s.changeTests = len(s.source) > 0, len(s.tests) > 0
	return s.trees, err
}

func (in Inquiry) filesByPath(ctx context.Context, change git.Change) (map[string]store.File, error) {
	listed, err := in.Clone.Files(ctx, change.Before, change.After)
	files := map[string]store.File{}
	for _, file := range listed {
		files[file.Path] = file
	}
	return files, err
}

func (s *splitting) add(ctx context.Context, changed github.ChangedFile) error {
	paths := rules.Files{changed}.Paths()
	if !slices.ContainsFunc(paths, func(path string) bool {
		return content.InlineTestsOf(path) == nil || rules.KindOf(path, s.Config) != rules.Source
	}) {
		if done, err := s.addMixed(ctx, changed); done || err != nil {
			return err
		}
	}
	for _, path := range paths {
		switch kind := rules.KindOf(path, s.Config); {
		case kind == rules.Test:
			s.tests = append(s.tests, s.files[path])
		case kind == rules.Source:
			s.source = append(s.source, s.files[path])
		case !changed.Added && !changed.Removed && changed.OldPath == "": // The new code may not build without a file that it embeds.
			s.prose = append(s.prose, s.files[path])
		}
	}
	return nil
}

// addMixed gives each version of a source file the tests that are inside the other. It is done unless the file goes whole.
func (s *splitting) addMixed(ctx context.Context, changed github.ChangedFile) (done bool, err error) {
	read := func(side content.Side, path string) string {
		text, unread := s.change.Read(ctx, side, path)
		if !errors.Is(unread, fs.ErrNotExist) {
			err = cmp.Or(err, unread)
		}
		return string(text)
	}
	undoTo := func(list *[]store.File, path, text string) {
		file, unwritten := s.Clone.UndoneTo(ctx, s.files[path], text)
		*list, err = append(*list, file), cmp.Or(err, unwritten)
	}
	inline, oldPath := content.InlineTestsOf(changed.Path), cmp.Or(changed.OldPath, changed.Path)
	before, after := read(content.Before, oldPath), read(content.After, changed.Path)
	oldCode, oldTests := inline.Split(before)
	newCode, newTests := inline.Split(after)
	switch {
	case oldTests == newTests:
		return false, err
	case changed.Removed && inline.AlwaysRun:
		s.lostTests = append(s.lostTests, oldPath+" (deleted)")
		return false, err
	}
	undoTo(&s.tests, changed.Path, inline.WithTestsOf(after, before))
	hollow := changed.Added && inline.AlwaysRun
	if hollow || oldPath != changed.Path {
		s.source = append(s.source, s.files[changed.Path])
	}
	if hollow {
		undoTo(&s.hollow, changed.Path, newTests)
	} else if oldCode != newCode || oldPath != changed.Path {
		undoTo(&s.source, oldPath, inline.WithTestsOf(before, after))
	}
	return true, err
}

// sortByUse finds the parts of the tests that no name gives away: a shell script that a check runs, and data that a test names and
// no code does. Where nothing else changes, they stay source, since a wrong guess would then need no evidence.
// It also leaves the new code the prose that only code names, such as a template.
func (s *splitting) sortByUse(ctx context.Context) (err error) {
	isData := func(file store.File) bool {
		known, _ := manifest.Knows(file.Path)
		return content.IsData(file.Path) && !known
	}
	var names []string
	for _, file := range s.source {
		if isData(file) {
			names = append(names, namesOf(file)...)
		}
	}
	for _, file := range s.prose {
		names = append(names, namesOf(file)...)
	}
	var naming map[string][]string
	if len(names) > 0 && len(s.source) > 0 {
		naming, err = s.Clone.CommitTree(s.change.After).Naming(ctx, names)
	}
	namedBy := func(kind rules.FileKind, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return slices.ContainsFunc(naming[name], func(path string) bool { return rules.KindOf(path, s.Config) == kind })
		})
	}
	s.prose = slices.DeleteFunc(s.prose, func(file store.File) bool {
		return namedBy(rules.Source, namesOf(file)...) && !namedBy(rules.Test, namesOf(file)...)
	})
	var used, source []store.File
	for _, file := range s.source {
		if s.isRunByACheck(file.Path) || isData(file) && namedBy(rules.Test, path.Base(file.Path)) && !namedBy(rules.Source, namesOf(file)...) {
			used = append(used, file)
		} else {
			source = append(source, file)
		}
	}
	if len(source) > 0 {
		s.tests, s.source = append(s.tests, used...), source
	}
	return err
}

// namesOf lists what code that reads a file is likely to contain: its name, or its folder's.
func namesOf(file store.File) []string {
	if folder := path.Base(path.Dir(file.Path)); folder != "." {
		return []string{path.Base(file.Path), folder + "/"}
	}
	return []string{path.Base(file.Path)}
}

func (s *splitting) isRunByACheck(file string) bool {
	return path.Ext(file) == ".sh" && slices.ContainsFunc(s.Config.Checks.Commands, func(check config.Check) bool {
		return slices.ContainsFunc(strings.Fields(check.Run), func(word string) bool { return path.Clean(strings.Trim(word, `"';`)) == file })
	})
}
