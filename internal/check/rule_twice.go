package check

import "github.com/org/autoducks-action/internal/command"

func oneWorkflowRunsEachVerb(r *repository, report reporter) {
	for _, verb := range command.All() {
		var first *workflow
		for _, s := range r.listenersFor(verb) {
			switch w := s.job.workflow; {
			case s.mode() != runAgent || w == first || !w.startsOn("issue_comment") || s.stopperOf(r.config.Grammar.Spell(verb)) != nil:
			case first == nil:
				first = w
			default:
				report(Warning, w.get("on").place,
					"%s answers the same commands, so they run twice and cost twice; keep one workflow", first.place.File)
			}
		}
	}
}
