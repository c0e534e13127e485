package rules

import (
	"index/suffixarray"
	"path"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/config"
)

// commonNames say nothing of what a file is about, so they relate no test to it.
const commonNames = "src source lib app pkg package internal cmd main java kotlin com org core common util helper index mod init"

func (j inquiry) judgeTestCoverage() []Cause {
	return testsFollowChanges(j.Files, j.Config)
}

// testsFollowChanges holds sensitive source that changes without a test, and any loss of a test file.
func testsFollowChanges(files Files, cfg config.Config) []Cause {
	var deleted, written []string
	for _, file := range files {
		switch {
		case !isTest(file.Path, cfg):
			if file.OldPath != "" && isTest(file.OldPath, cfg) {
				deleted = append(deleted, file.OldPath)
			}
		case file.Removed:
			deleted = append(deleted, file.Path)
		case file.Additions > 0: // Moving a test, or only cutting it down, tests nothing new.
			written = append(written, file.Path)
		}
	}
	tests := indexOf(written)
	untested := where(files.Paths(), func(file string) bool { return isSensitiveSource(file, cfg) && !tests.hasRelatedTest(file) })
	return slices.Concat(
		Cause{
			Release: ByUntestedApproval, Reason: "No related test was added or changed for",
			Remedy: "Add a test beside each untested file, or one that carries its name.",
		}.about(untested),
		Cause{Release: ByUntestedApproval, Reason: "A test file is deleted"}.about(deleted),
	)
}

func isSensitiveSource(file string, cfg config.Config) bool {
	return isSensitive(file, cfg) && !steersAutomation(file, cfg) && !isTest(file, cfg) && !content.IsProseOrPicture(file)
}

// testIndex finds related tests without setting each source against each test.
type testIndex struct {
	folders map[string]bool
	phrases *suffixarray.Index
}

func indexOf(tests []string) testIndex {
	folders := map[string]bool{}
	var phrases []byte
	for _, test := range tests {
		folders[path.Dir(test)] = true
		phrases = append(phrases, phrase(test)+"\n"...)
	}
	return testIndex{folders, suffixarray.New(phrases)}
}

// hasRelatedTest looks for a test in the same folder, or one whose path carries the source's name or its folder's.
func (tests testIndex) hasRelatedTest(source string) bool {
	folder := path.Dir(source)
	return tests.folders[folder] || slices.ContainsFunc([]string{phrase(stem(source)), phrase(path.Base(folder))}, func(name string) bool {
		word := strings.TrimSpace(name)
		return word != "" && !content.OneOf(commonNames, word) && len(tests.phrases.Lookup([]byte(name), 1)) > 0
	})
}

func isTest(file string, cfg config.Config) bool {
	return selected(cfg.Merge.TestPaths, config.ReadPattern, file, content.IsTest(file))
}

// A FileKind is the part that a file has in the evidence.
type FileKind int

// The kinds of file. Whatever is not known to be a test or prose is source.
const (
	Source FileKind = iota
	Test            // also what tests read, and what steers their runner
	Prose
)

// KindOf follows merge.test_paths.
func KindOf(file string, cfg config.Config) FileKind {
	switch {
	case selected(cfg.Merge.TestPaths, config.ReadPattern, file, content.IsTest(file) || content.ServesTests(file)):
		return Test
	case content.IsOnlyProse(file):
		return Prose
	}
	return Source
}
