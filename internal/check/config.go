package check

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/config"
)

func configIsValid(r *repository, report reporter) {
	tell := func(level Level, problems []config.Problem) {
		for _, p := range problems {
			report(level, Place{File: config.Path, Line: p.Line, Column: p.Column}, "%s", strings.TrimPrefix(p.Key+": "+p.Message, ": "))
		}
	}
	tell(Warning, r.config.Warnings)
	if invalid, ok := errors.AsType[*config.InvalidError](r.configErr); ok {
		tell(Error, invalid.Problems)
	}
}

func agentsLoad(r *repository, report reporter) {
	paths, _ := fs.Glob(r.files, config.AgentPattern) // The pattern is a constant.
	for _, path := range paths {
		content, err := r.read(path, config.MaxAgentBytes)
		if err == nil {
			_, err = r.config.ParseAgent(config.AgentAt(path), content)
		}
		if err != nil {
			report(Error, Place{File: path}, "%v", err)
		}
	}
}

func egressIsLimited(r *repository, report reporter) {
	for i, host := range r.config.Worker.AllowedHosts {
		// Anyone can register a name under a suffix of one label, such as *.com.
		if strings.HasPrefix(host, "*") && strings.Count(host, ".") < 2 {
			report(Warning, r.placeOf("worker", "allowed_hosts", i),
				"with %q the worker can send your code to anyone, and fetch orders from anyone; list the hosts that it needs", host)
		}
	}
}

func patternsMatchFiles(r *repository, report reporter) {
	type entry struct {
		config.Pattern
		text  string
		place Place
	}
	var unmatched []entry
	collect := func(key string, texts []string, read func(string) config.Pattern) {
		for i, text := range texts {
			unmatched = append(unmatched, entry{read(text), text, r.placeOf("merge", key, i)})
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
