package check

import (
	"maps"
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

// filtersPassEveryCommand lets a filter leave a verb out, which is a way to turn it off. It asks
// for the config's own spellings, and that some command gets through.
func filtersPassEveryCommand(r *repository, report reporter) {
	grammar := r.config.Grammar
	var first *workflow.Job
	anyPasses := false
	for _, verb := range command.All() {
		if stopper := r.stopperOf(grammar.Spell(verb), verb); stopper == nil {
			anyPasses = anyPasses || len(r.listenersFor(verb)) > 0
		} else if first == nil {
			first = stopper
		}
	}
	if first != nil && !anyPasses {
		report(Error, first.Get("if").Place,
			"this filter stops every command, such as %q; %s", grammar.Spell(command.Execute), filterFix(grammar, "execute"))
		return
	}
	for _, alias := range slices.Sorted(maps.Keys(grammar.Aliases)) {
		comment := grammar.SpellWord(alias)
		if stopper := r.stopperOf(comment, grammar.Aliases[alias]); stopper != nil {
			report(Error, stopper.Get("if").Place, "this filter stops the alias %q; %s", comment, filterFix(grammar, alias))
		}
	}
}

func filterFix(grammar command.Grammar, word string) string {
	if grammar.Namespace != "" {
		word = grammar.Namespace
	}
	return "add `contains(github.event.comment.body, '/" + word + "')` to its commands, or run `autoducks init --force` again"
}

// listenersFor lists the steps that a comment with the verb is meant to reach.
func (r *repository) listenersFor(verb command.Verb) []workflow.Step {
	return slices.DeleteFunc(r.steps(workflow.Authorize, workflow.RunAgent), func(s workflow.Step) bool {
		return s.AnswersDropped() || !s.Job.File.StartsOn("issue_comment", "workflow_call") || !runs(s, r.config.Grammar, verb)
	})
}

// stopperOf is a job whose condition keeps the comment from the action, or nil if any way leads there.
func (r *repository) stopperOf(comment string, verb command.Verb) (stopper *workflow.Job) {
	for _, s := range r.listenersFor(verb) {
		if stopper = stopperOfComment(s, comment); stopper == nil {
			break
		}
	}
	return stopper
}

func stopperOfComment(s workflow.Step, comment string) *workflow.Job {
	return s.Job.StopperOf(workflow.EventFacts("issue_comment", workflow.Facts{"comment.body": comment, "issue": true}))
}
