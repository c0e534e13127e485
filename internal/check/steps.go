package check

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/workflow"
)

var (
	// commandModes take commands.
	commandModes = []workflow.Mode{workflow.Authorize, workflow.RunAgent}
	// writingModes judge people and write to GitHub. fill-cache does neither.
	writingModes = []workflow.Mode{workflow.Authorize, workflow.RunAgent, workflow.GatedMerge}
)

// An actionStep is a workflow's step that runs this action.
type actionStep struct {
	workflow.Step
	mode  workflow.Mode
	verbs []command.Verb // those that can reach the step
}

// actionSteps is how the rules ask about workflows: each method narrows the list, or answers for all of it.
type actionSteps []actionStep

func actionStepsOf(j *workflow.Job, grammar command.Grammar) (found actionSteps) {
	for _, s := range j.StepsIn(workflow.Modes()...) {
		verbs := slices.DeleteFunc(command.All(), func(verb command.Verb) bool { return !mayRun(s, grammar, command.Command{Verb: verb}) })
		found = append(found, actionStep{s, s.Mode(), verbs})
	}
	return found
}

// mayRun reports whether the step's `agent` input, and the conditions on the authorize job's outputs, let the command through.
// It holds for every form of the workflow: a job is chosen by the `job` output, or by `agent` and `chain`.
func mayRun(s workflow.Step, grammar command.Grammar, given command.Command) bool {
	if only, named := namedVerb(s, grammar); named && only != given.Verb {
		return false
	}
	outputs, jobs := workflow.Contexts{}, s.Job.WithAncestors()
	for _, j := range jobs {
		outputs.Set(string(given.Verb), "needs", j.ID, "outputs.agent")
		outputs.Set(given.JoinedVerbs(), "needs", j.ID, "outputs.chain")
		outputs.Set(string(given.Job()), "needs", j.ID, "outputs.job")
	}
	return !slices.ContainsFunc(jobs, func(j *workflow.Job) bool { return len(j.Needs) > 0 && outputs.RuleOut(j.Condition) })
}

func namedVerb(s workflow.Step, grammar command.Grammar) (command.Verb, bool) {
	return grammar.Lookup(strings.TrimPrefix(s.Input("agent").Text(), "/"))
}

func (all actionSteps) where(holds func(actionStep) bool) actionSteps {
	return slices.DeleteFunc(slices.Clone(all), func(s actionStep) bool { return !holds(s) })
}

func (all actionSteps) in(modes ...workflow.Mode) actionSteps {
	return all.where(func(s actionStep) bool { return slices.Contains(modes, s.mode) })
}

func (all actionSteps) of(w *workflow.File) actionSteps {
	return all.where(func(s actionStep) bool { return s.Job.File == w })
}

// on keeps the steps whose workflow has one of the triggers.
func (all actionSteps) on(events ...string) actionSteps {
	return all.where(func(s actionStep) bool { return s.Job.File.StartsOn(events...) })
}

// listeningFor keeps the steps that a comment with the verb is meant to reach.
func (all actionSteps) listeningFor(verb command.Verb) actionSteps {
	return all.in(commandModes...).on("issue_comment", "workflow_call").where(func(s actionStep) bool {
		return !s.AnswersDropped() && slices.Contains(s.verbs, verb)
	})
}

// reachedBy keeps the steps that no job's `if:` is sure to keep the event from.
func (all actionSteps) reachedBy(e event) actionSteps {
	return all.where(func(s actionStep) bool { return s.Job.StopperOf(e.contexts()) == nil })
}

// stopperOf is a job whose `if:` stops the event. It is nil if the event reaches any of the steps, or if there are none.
func (all actionSteps) stopperOf(e event) *workflow.Job {
	if len(all) == 0 || all.reachedBy(e).exist() {
		return nil
	}
	return all[len(all)-1].Job.StopperOf(e.contexts())
}

func (all actionSteps) exist() bool { return len(all) > 0 }

// An event is one that a workflow may start on, with what is known of its payload.
type event struct {
	name, activity string
	what           string // for a message
	payload        workflow.Contexts
}

func commentEvent(body string) event {
	return event{name: "issue_comment", activity: "created", payload: workflow.Contexts{"comment.body": body, "issue.labels": ""}}
}

func (e event) contexts() workflow.Contexts { return workflow.EventContexts(e.name, e.payload) }

func (s actionStep) actsAsApp() bool { return s.HasInput("app-id") }

// mayUseWorkflowToken is false for an App, and when github-token is always someone else's.
func (s actionStep) mayUseWorkflowToken() bool {
	token := strings.ToLower(s.Input("github-token").Text())
	return !s.actsAsApp() && (token == "" || strings.Contains(token, "github.token") || strings.Contains(token, "secrets.github_token"))
}

func (s actionStep) callsModel() bool {
	return s.mode == workflow.RunAgent && slices.ContainsFunc(s.verbs, command.Verb.CallsModel)
}

// runsOneTask holds for a job of a matrix that shares out a plan.
func (s actionStep) runsOneTask() bool {
	return s.Input("task").Exists() && s.Job.Get("strategy").Get("matrix").Exists()
}

func (s actionStep) mayFollowUp() bool {
	return s.mode == workflow.Authorize || s.mode == workflow.RunAgent && !s.runsOneTask() &&
		slices.ContainsFunc(s.verbs, command.Verb.ReadsCI)
}

func (s actionStep) cloud() (cloud.Choice, error) { return cloud.Choose(s.HasInput) }

func (s actionStep) hasVariable(name string) bool {
	scopes := []workflow.Node{s.Node, s.Job.Node, s.Job.File.Node}
	return slices.ContainsFunc(scopes, func(scope workflow.Node) bool { return scope.Get("env").Get(name).Text() != "" })
}

// hasOnly reports whether the job runs the action in these modes, and does nothing else but restore a cache.
func hasOnly(j *workflow.Job, modes ...workflow.Mode) bool {
	isAnother := func(s workflow.Step) bool { return !slices.Contains(modes, s.Mode()) && !restoresCache(s) }
	return j.Has(modes...) && !slices.ContainsFunc(j.Steps, isAnother)
}

func restoresCache(s workflow.Step) bool {
	name, _, _ := strings.Cut(strings.ToLower(s.Get("uses").Text()), "@")
	return name == "actions/cache" || name == "actions/cache/restore"
}
