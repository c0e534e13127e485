package check

import (
	"slices"

	"github.com/org/autoducks-action/internal/workflow"
)

// theAppIsGivenWhole never quotes the key.
func theAppIsGivenWhole(r *repository, report reporter) {
	steps := r.steps(allModes()...)
	for _, s := range steps {
		switch id, key := s.Input("app-id"), s.Input("app-private-key"); {
		case key.Text() != "" && !workflow.IsExpression(key.Text()):
			report(Error, key.Place, "whoever reads this file can read `app-private-key`; store it as a secret, and replace a key that was pushed")
		case id.Text() != "" && key.Text() == "":
			report(Error, id.Place, "`app-id` needs the App's key; add `app-private-key: ${{ secrets.AUTODUCKS_APP_PRIVATE_KEY }}`")
		case id.Text() == "" && key.Text() != "":
			report(Error, key.Place, "`app-private-key` needs the App's ID; add `app-id: ${{ vars.AUTODUCKS_APP_ID }}`")
		case !actsAsApp(s) && s.Input("bot-login").Text() == "" && slices.ContainsFunc(steps, actsAsApp):
			report(Warning, s.Get("with").Place, "other steps act as an App, so this one will not know their comments and pull requests; "+
				"give it the same `app-id` and `app-private-key`")
		}
	}
}

func actsAsApp(s workflow.Step) bool { return s.Input("app-id").Text() != "" }
