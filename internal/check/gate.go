package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/workflow"
)

var modelKeyName = lazy.Regexp(`(?i)(anthropic|claude|bedrock|vertex|foundry)[\w-]*(key|token)`)

func modelKeysAreBehindTheGate(r *repository, report reporter) {
	keys := r.modelKeys()
	for _, w := range r.workflows {
		var level Level
		var risk string
		switch {
		case w.TakesCommands():
			level, risk = Error, "runs for people whom the authorize job refuses; pass it only to a `run-agent` step, "+
				"or to a job that `needs` the authorize job and has no always(), failure() or !cancelled(); "+
				"after an authorize step with `fail-on-ignored: false`, test its `authorized` output too"
		case w.StartsOn("issue_comment", "issues", "discussion", "discussion_comment",
			"pull_request_target", "pull_request_review", "pull_request_review_comment", "fork", "watch"):
			level, risk = Warning, "a stranger can start; make sure that this workflow has an authorize job of its own"
		case w.StartsOn("pull_request"):
			level, risk = Warning, "runs the agent's code before any merge gate; keep secrets out of this workflow"
		default:
			continue
		}
		for _, part := range r.ungatedParts(w) {
			part.Walk("", func(_ string, scalar workflow.Node) {
				if keys.areIn(scalar.Text()) || part.Text() == "inherit" { // As in `secrets: inherit`.
					report(level, scalar.Place, "this gives a model key to a job that %s", risk)
				}
			})
		}
	}
}

// ungatedParts are the parts of a workflow that run even after a refusal. A run-agent step is not one, as it authorizes for itself.
func (r *repository) ungatedParts(w *workflow.File) (parts []workflow.Node) {
	for _, j := range w.Jobs {
		if j.BehindGate || hasOnly(j, workflow.RunAgent) || r.callsAGatedWorkflow(j) {
			continue
		}
		parts = append(parts, w.Get("env"), j.Get("env"), j.Get("container"), j.Get("services"), j.Get("secrets"), j.Get("with"))
		for _, s := range j.Steps {
			if s.Mode() != workflow.RunAgent && !s.FollowsTheGate() {
				parts = append(parts, s.Node)
			}
		}
	}
	return parts
}

// callsAGatedWorkflow holds for a reusable workflow of this repository, which is checked in its turn.
func (r *repository) callsAGatedWorkflow(j *workflow.Job) bool {
	return slices.ContainsFunc(r.workflows, func(w *workflow.File) bool { return w.Path() == j.Calls() && w.TakesCommands() })
}

// secretNames are in upper case.
type secretNames map[string]bool

// modelKeys are the secrets that are named like a model key, or are passed as one anywhere.
func (r *repository) modelKeys() secretNames {
	keys := secretNames{workflow.AllSecrets: true}
	for _, w := range r.workflows {
		w.Walk("", func(key string, scalar workflow.Node) {
			for _, name := range workflow.SecretsIn(scalar.Text()) {
				// A secret that is only named for OpenAI is often the project's own.
				keys[name] = keys[name] || strings.EqualFold(key, "openai-api-key") ||
					modelKeyName().MatchString(key) || modelKeyName().MatchString(name)
			}
		})
	}
	return keys
}

func (keys secretNames) areIn(text string) bool {
	return slices.ContainsFunc(workflow.SecretsIn(text), func(name string) bool { return keys[name] })
}

func theGateCanFailItsJob(_ *repository, gate actionStep, report reporter) {
	for _, setting := range []workflow.Node{gate.Get("continue-on-error"), gate.Job.Get("continue-on-error")} {
		if setting.MayBeTrue() {
			report(Error, setting.Place, "the authorize step refuses by failing, so with continue-on-error a refused command goes on; remove it")
		}
	}
	if condition := gate.Get("if"); condition.Text() != "" && !gate.AnswersDropped() {
		report(Error, condition.Place, "when the authorize step is skipped its job succeeds, and all that follows runs; "+
			"move this `if` to the job")
	}
}

// concurrencyIsBehindTheGate exists because a group keeps one waiting run, and a newer one takes its place.
func concurrencyIsBehindTheGate(_ *repository, s actionStep, report reporter) {
	if !s.Job.File.StartsOn("issue_comment", "pull_request_review", "pull_request_review_comment", "workflow_call") {
		return
	}
	groups := []workflow.Node{s.Job.File.Get("concurrency")}
	if !s.Job.BehindGate {
		groups = append(groups, s.Job.Get("concurrency"))
	}
	for _, group := range groups {
		if name := groupName(group); name != "" && !strings.Contains(name, "github.run_id") &&
			!strings.Contains(name, "github.event.comment.id") {
			report(Error, group.Place, "a stranger's comment joins this group before it is authorized, and can cancel a trusted person's run; "+
				"move it to a job that `needs` the authorize job")
		}
	}
}

func groupName(concurrency workflow.Node) string {
	return cmp.Or(concurrency.Text(), concurrency.Get("group").Text())
}
