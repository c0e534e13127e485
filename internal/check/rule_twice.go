package check

import (
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

func oneWorkflowRunsEachVerb(r *repository, report reporter) {
	for _, verb := range command.All() {
		var first *workflow.File
		for _, s := range r.listenersFor(verb) {
			switch w := s.Job.File; {
			case s.Mode() != workflow.RunAgent || w == first || !w.StartsOn("issue_comment"):
			case stopperOfComment(s, r.config.Grammar.Spell(verb)) != nil:
			case first == nil:
				first = w
			default:
				report(Warning, w.Get("on").Place,
					"%s answers the same commands, so they run twice and cost twice; keep one workflow", first.Place.File)
			}
		}
	}
}
