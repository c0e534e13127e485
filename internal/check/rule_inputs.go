package check

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
)

func modeAndVerbAreKnown(r *repository, report reporter) {
	for j := range r.jobs() {
		for _, s := range j.steps {
			recognised, verb := slices.Contains(allModes(), s.mode()), s.input("agent")
			_, named := s.namedVerb(r.config.Grammar)
			switch mode := s.input("mode"); {
			case recognised && r.configErr == nil && !named && verb.text() != "" && !isExpression(verb.text()):
				report(Error, verb.place, "%.40q is no verb; use one of %v", verb.text(), command.All())
			case recognised || !strings.Contains(strings.ToLower(s.get("uses").text()), "autoducks-action@"):
			case isExpression(mode.text()):
				report(Note, mode.place, "the mode is an expression, so this step is not checked and counts as no gate; write the mode out")
			default:
				report(Error, mode.place, "the mode is %.40q; use one of %v", mode.text(), allModes())
			}
		}
	}
}
