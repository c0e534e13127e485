package step

import (
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/gate"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/workflow"
)

const withoutSecrets = "Dependabot started this run, and GitHub gives such a run no Actions secrets. The schedule picks up whatever is due."

// dependabotLacksSecrets holds for a run that would fail, use up a round, or act under another login than the others.
// A repository can store its keys as Dependabot secrets too, and then the run is like any other.
func (in inputs) dependabotLacksSecrets(env actions.Env) bool {
	// A schedule's actor is only whoever last changed it.
	if env["GITHUB_ACTOR"] != "dependabot[bot]" || in.eventName == "schedule" || in.eventName == "workflow_dispatch" {
		return false
	}
	hasOwnLogin := env.Input("app-private-key") != ""
	if env.Input("app-id") == "" { // The workflow's token may be standing in for a personal one.
		hasOwnLogin = in.github.Token != "" && !github.IsInstallationToken(in.github.Token)
	}
	return !hasOwnLogin || in.mode == workflow.RunAgent && in.worker.Key == "" && in.worker.OpenAIKey == ""
}

// standDown is the result of an event that starts nothing, in each mode's own terms.
func (s *step) standDown() (actions.Result, int) {
	s.log.Infof("%s", withoutSecrets)
	result, exitCode := actions.Result{Outputs: authorize.Decision{}.Outputs(), Summary: withoutSecrets}, ExitOK
	switch s.mode {
	case workflow.Authorize:
		exitCode = s.exitCodeOf(authorize.NotACommand)
	case workflow.RunAgent:
		addNotRun(result.Outputs, "ignored")
	case workflow.GatedMerge:
		if result.Outputs = (gate.Report{}).Outputs(); s.pullRequest != 0 {
			exitCode = gate.ExitWaiting
		}
	case workflow.FillCache:
		result.Outputs = map[string]string{"cache-changed": "false"}
	}
	return result, exitCode
}
