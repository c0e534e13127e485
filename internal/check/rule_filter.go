package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
)

// filtersPassEveryCommand lets a filter leave a verb out, which is a way to turn it off. It asks
// for the config's own spellings, and that some command gets through.
func filtersPassEveryCommand(r *repository, report reporter) {
	grammar := r.config.Grammar
	var first *job
	anyPasses := false
	for _, verb := range command.All() {
		if stopper := r.stopperOf(grammar.Spell(verb), verb); stopper == nil {
			anyPasses = anyPasses || len(r.listenersFor(verb)) > 0
		} else if first == nil {
			first = stopper
		}
	}
	if first != nil && !anyPasses {
		report(Error, first.get("if").place,
			"this filter stops every command, such as %q; %s", grammar.Spell(command.Execute), filterFix(grammar, "execute"))
		return
	}
	for _, alias := range slices.Sorted(maps.Keys(grammar.Aliases)) {
		comment := grammar.SpellWord(alias)
		if stopper := r.stopperOf(comment, grammar.Aliases[alias]); stopper != nil {
			report(Error, stopper.get("if").place, "this filter stops the alias %q; %s", comment, filterFix(grammar, alias))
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
func (r *repository) listenersFor(verb command.Verb) []step {
	return slices.DeleteFunc(r.steps(authorize, runAgent), func(s step) bool {
		return s.answersDropped() || !s.job.workflow.startsOn("issue_comment", "workflow_call") || !s.runs(r.config.Grammar, verb)
	})
}

// stopperOf is a job whose condition keeps the comment from the action, or nil if any way leads there.
func (r *repository) stopperOf(comment string, verb command.Verb) (stopper *job) {
	for _, s := range r.listenersFor(verb) {
		if stopper = s.stopperOf(comment); stopper == nil {
			break
		}
	}
	return stopper
}

func (s step) stopperOf(comment string) *job {
	return s.job.stopperOf(eventFacts("issue_comment", facts{"comment.body": comment, "issue": true}))
}

// eventFacts takes what is known of the payload. Of the objects that tell events apart, it has only those that are named.
func eventFacts(event string, payload facts) facts {
	known := facts{"github.event_name": event, "github.repository": someText{}}
	for _, object := range []string{"comment", "issue", "label", "pull_request", "review", "workflow_run"} {
		known.set("", "github.event", object)
	}
	for path, value := range payload {
		object, _, _ := strings.Cut(path, ".")
		known.set(true, "github.event", object)
		known.set(value, "github.event", path)
	}
	return known
}

func (j *job) stopperOf(known facts) *job {
	for _, earlier := range j.withAncestors() {
		if known.ruleOut(earlier.condition) {
			return earlier
		}
	}
	return nil
}
