package setup

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/templates"
)

// spareMinutes lets a job start its container, and report a run that has used all its time.
const spareMinutes = 15

var (
	commandTests = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(^ +contains\(github\.event\.comment\.body, .*\n)+`)
	})
	modelTimeout = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&minutes \d+`) })
)

// fitted edits a template as text, which keeps its comments and anchors.
func fitted(template, action string, cfg config.Config) string {
	workflow := strings.ReplaceAll(template, "uses: "+templates.Action, "uses: "+action)
	workflow = commandTests().ReplaceAllStringFunc(workflow, func(builtIn string) string { return filterFor(cfg.Grammar, builtIn) })
	workflow = modelTimeout().ReplaceAllLiteralString(workflow, fmt.Sprint("&minutes ", math.Ceil(cfg.Limits.MinutesPerRun)+spareMinutes))
	if len(cfg.Merge.CIWorkflows) > 0 {
		workflow = strings.ReplaceAll(workflow, "# actions: write # turn this on if the config has", "actions: write # start the workflows in")
	}
	return workflow
}

// filterFor quotes nothing: the config allows only letters, digits, - and _ in a word.
func filterFor(grammar command.Grammar, builtIn string) string {
	indent, _, _ := strings.Cut(builtIn, "contains")
	test := func(word string) string { return indent + "contains(github.event.comment.body, '/" + word + "')" }
	if grammar.Namespace != "" { // Every command starts with it, and a bare verb is some other tool's.
		return test(grammar.Namespace) + "\n"
	}
	tests := []string{strings.TrimSuffix(builtIn, "\n")}
	for _, alias := range slices.Sorted(maps.Keys(grammar.Aliases)) {
		tests = append(tests, test(alias))
	}
	return strings.Join(tests, " ||\n") + "\n"
}
