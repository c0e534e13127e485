package check

import (
	"io/fs"
	"slices"

	"github.com/org/autoducks-action/internal/config"
)

func patternsMatchFiles(r *repository, report reporter) {
	type entry struct {
		config.Pattern
		text  string
		place Place
	}
	var unmatched []entry
	collect := func(key string, texts []string, read func(string) config.Pattern) {
		for i, text := range texts {
			unmatched = append(unmatched, entry{read(text), text, r.configKeys.place("merge", key, i)})
		}
	}
	collect("sensitive_paths", r.config.Merge.SensitivePaths, config.ReadHoldingPattern)
	collect("cross_repo_paths", r.config.Merge.CrossRepoPaths, config.ReadHoldingPattern)
	collect("test_paths", r.config.Merge.TestPaths, config.ReadPattern)
	_ = fs.WalkDir(r.files, ".", func(name string, file fs.DirEntry, err error) error { // What cannot be read matches nothing.
		switch {
		case len(unmatched) == 0:
			return fs.SkipAll
		case err != nil || name == ".":
		case file.IsDir() && file.Name() == ".git":
			return fs.SkipDir
		default: // A submodule is a folder here, and a file in a pull request.
			unmatched = slices.DeleteFunc(unmatched, func(e entry) bool { return e.Matches(name) })
		}
		return nil
	})
	for _, e := range unmatched {
		report(Warning, e.place, "%.80q matches no file in this checkout; correct it, unless it is for files still to come", e.text)
	}
}
