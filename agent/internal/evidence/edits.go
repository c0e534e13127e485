package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/lazy"
)

var (
	importLine = lazy.Regexp(`^\s*(?:(?:import|from|use|using|require|require_relative|#include|} from) [\w"'<{(*.]|` +
		`(?:const|let|var) .*= *require\()`)
	// overrides matches added lines that start by changing what the old lines after them check.
	overrides = lazy.Regexp(`(?m)^[ @-].*\n(?:\+\s*(?:(?:#|//).*)?\n)*\+(?:[ \t]+(?:return\b|[\w.\[\]]+ = )|\w+\.[\w.]+ = )`)
	word      = lazy.Regexp(`\w+`)
)

// editedTests lists the test files that a change without source does more to than add tests.
func (in Inquiry) editedTests(change git.Change) (paths []string) {
	for _, file := range change.Files {
		oldPath := cmp.Or(file.OldPath, file.Path)
		unreadable := file.Patch == "" // It is binary, or huge.
		isData := content.ServesTests(oldPath) && !content.IsTest(oldPath)
		if !file.Added && rules.KindOf(oldPath, in.Config) != rules.Prose && (unreadable || isData || oldPath != file.Path || edits(file.Patch)) {
			paths = append(paths, oldPath)
		}
	}
	return paths
}

// edits reports a patch that overrides or loses a line. A line may gain a comma, as a table's last row does, and an import may gain names.
func edits(patch string) bool {
	var lost, added []string
	for line := range strings.Lines(patch + "\n ") {
		switch text := strings.TrimRight(line[1:], ",\r\n"); line[0] {
		case '-':
			lost = append(lost, text)
		case '+':
			added = append(added, text)
		case ' ':
			if !areKept(lost, added) {
				return true
			}
			lost, added = nil, nil
		}
	}
	return overrides().MatchString(patch)
}

func areKept(lost, added []string) bool {
	words := word().FindAllString(strings.Join(added, " "), -1)
	for _, line := range lost {
		if at := slices.Index(added, line); at >= 0 {
			added = added[at+1:]
		} else if line != "" && (!importLine().MatchString(line) || len(without(word().FindAllString(line, -1), words)) > 0) {
			return false
		}
	}
	return true
}
