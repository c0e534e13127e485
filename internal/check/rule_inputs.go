package check

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

func modeAndVerbAreKnown(r *repository, report reporter) {
	modes := append(allModes(), workflow.FillCache)
	for j := range r.jobs() {
		for _, s := range j.Steps {
			recognised, verb := slices.Contains(modes, s.Mode()), s.Input("agent")
			_, named := namedVerb(s, r.config.Grammar)
			reference := strings.ToLower(s.Get("uses").Text())
			own := workflow.Mode(workflow.ModeOf(reference, ""))
			switch mode := s.Input("mode"); {
			case own != "" && own != s.Mode():
				report(Error, mode.Place, "this action is for %s alone; remove the mode, or use the root action", own)
			case !mode.Exists() && own == "" && strings.Contains(reference, "/autoducks-action/"):
				report(Error, s.Get("uses").Place, "there is no action in that folder; use authorize or gate")
			case recognised && r.configErr == nil && !named && verb.Text() != "" && !workflow.IsExpression(verb.Text()):
				report(Error, verb.Place, "%.40q is no verb; use one of %v", verb.Text(), command.All())
			case recognised || !strings.Contains(reference, "autoducks-action@"):
			case workflow.IsExpression(mode.Text()):
				report(Note, mode.Place, "the mode is an expression, so this step is not checked and counts as no gate; write the mode out")
			default:
				report(Error, mode.Place, "the mode is %.40q; use one of %v", mode.Text(), modes)
			}
		}
	}
}
