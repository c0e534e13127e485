package check

import (
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/workflow"
)

// theCloudIsGivenWhole never quotes a key.
func theCloudIsGivenWhole(r *repository, report reporter) {
	for _, s := range r.steps(workflow.RunAgent) {
		chosen, err := cloudOf(s)
		switch secret := s.Input(chosen.Secret); {
		case chosen.Name == "":
		case err != nil:
			report(Error, s.Get("with").Place, "%v", err)
		case secret.Text() != "" && !workflow.IsExpression(secret.Text()):
			report(Error, secret.Place, "whoever reads this file can read `%s`; store it as a secret, and replace a key that was pushed",
				chosen.Secret)
		case !chosen.Federated && secret.Text() == "" && !hasVariable(s, "AWS_ACCESS_KEY_ID") && hasOnly(s.Job, allModes()...):
			report(Warning, s.Input(chosen.Place).Place, "nothing signs this step in to %s; set `%s`", chosen.Title, chosen.Login[0])
		}
	}
}

func cloudOf(s workflow.Step) (cloud.Choice, error) {
	return cloud.Choose(func(input string) bool { return s.Input(input).Text() != "" })
}
