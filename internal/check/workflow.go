package check

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

// allModes leaves out fill-cache, which judges nobody and writes nothing to GitHub.
func allModes() []workflow.Mode {
	return []workflow.Mode{workflow.Authorize, workflow.RunAgent, workflow.GatedMerge}
}

// followsUp holds when an event has the action look at CI by itself. A schedule may be there for another job alone.
func followsUp(w *workflow.File) bool {
	hears := func(event string, payload workflow.Facts) bool {
		return w.StartsOn(event) && slices.ContainsFunc(w.Jobs, func(j *workflow.Job) bool {
			return j.Has(workflow.Authorize, workflow.RunAgent) && j.StopperOf(workflow.EventFacts(event, payload)) == nil
		})
	}
	return hears("schedule", nil) || hears("workflow_run", workflow.Facts{"workflow_run": true})
}

func runsAction(w *workflow.File) bool { return w.Has(allModes()...) }

func hasOnly(j *workflow.Job, modes ...workflow.Mode) bool {
	isAnother := func(s workflow.Step) bool { return !slices.Contains(modes, s.Mode()) && !restoresCache(s) }
	return j.Has(modes...) && !slices.ContainsFunc(j.Steps, isAnother)
}

func hasVariable(s workflow.Step, name string) bool {
	scopes := []workflow.Node{s.Node, s.Job.Node, s.Job.File.Node}
	return slices.ContainsFunc(scopes, func(scope workflow.Node) bool { return scope.Get("env").Get(name).Text() != "" })
}

// mayUseWorkflowToken is false for an App, and when github-token is always someone else's.
func mayUseWorkflowToken(s workflow.Step) bool {
	token := strings.ToLower(s.Input("github-token").Text())
	return !actsAsApp(s) && (token == "" || strings.Contains(token, "github.token") || strings.Contains(token, "secrets.github_token"))
}

// verbsOf lists those that the step is there for.
func verbsOf(s workflow.Step, grammar command.Grammar) []command.Verb {
	return slices.DeleteFunc(command.All(), func(verb command.Verb) bool { return !runs(s, grammar, verb) })
}

// runs goes by the agent input, and by the conditions on the gate's outputs that lead to the step.
func runs(s workflow.Step, grammar command.Grammar, verb command.Verb, chain ...command.Verb) bool {
	if only, named := namedVerb(s, grammar); named && only != verb {
		return false
	}
	known, way, given := workflow.Facts{}, s.Job.WithAncestors(), command.Command{Verb: verb, Chain: chain}
	for _, j := range way {
		known.Set(string(verb), "needs", j.ID, "outputs.agent")
		known.Set(given.JoinedVerbs(), "needs", j.ID, "outputs.chain")
		known.Set(string(given.Job()), "needs", j.ID, "outputs.job")
	}
	return !slices.ContainsFunc(way, func(j *workflow.Job) bool { return len(j.Needs) > 0 && known.RuleOut(j.Condition) })
}

// runsOneTask holds for a job of a matrix that shares out a plan.
func runsOneTask(s workflow.Step) bool {
	return s.Input("task").Exists() && s.Job.Get("strategy").Get("matrix").Exists()
}

func namedVerb(s workflow.Step, grammar command.Grammar) (command.Verb, bool) {
	return grammar.Lookup(strings.TrimPrefix(s.Input("agent").Text(), "/"))
}
