package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

func aWorkflowRunsCommands(r *repository, report reporter) {
	if !r.steps.in(writingModes...).exist() && len(r.unreadable) == 0 {
		report(Error, Place{}, "no workflow in %s uses the action; run `autoducks init`", workflow.Dir)
	}
	hearsComments := func(s actionStep) bool {
		return s.Job.File.StartsOnType("issue_comment", "created") || s.Job.File.StartsOn("workflow_call")
	}
	if steps := r.steps.in(commandModes...); steps.exist() && !steps.where(hearsComments).exist() {
		report(Warning, steps[0].Job.File.Get("on").Place, "no comment starts the action; add `issue_comment: {types: [created]}`")
	}
}

func oneWorkflowRunsEachVerb(r *repository, report reporter) {
	for _, verb := range command.All() {
		steps := r.steps.in(workflow.RunAgent).on("issue_comment").listeningFor(verb).reachedBy(commentEvent(r.config.Grammar.Spell(verb)))
		for _, s := range steps {
			if first := steps[0].Job.File; s.Job.File != first {
				report(Warning, s.Job.File.Get("on").Place,
					"%s answers the same commands, so they run twice and cost twice; keep one workflow", first.Path())
			}
		}
	}
}

// filtersPassEveryCommand lets a filter stop a verb, which is a way to turn it off. Some command must pass, and so must every alias.
func filtersPassEveryCommand(r *repository, report reporter) {
	grammar := r.config.Grammar
	fix := func(word string) string {
		return "add `contains(github.event.comment.body, '/" + cmp.Or(grammar.Namespace, word) +
			"')` to its commands, or run `autoducks init --force` again"
	}
	var first *workflow.Job
	anyPasses := false
	for _, verb := range command.All() {
		steps := r.steps.listeningFor(verb)
		stopper := steps.stopperOf(commentEvent(grammar.Spell(verb)))
		first, anyPasses = cmp.Or(first, stopper), anyPasses || steps.exist() && stopper == nil
	}
	if first != nil && !anyPasses {
		report(Error, first.Get("if").Place, "this filter stops every command, such as %q; %s", grammar.Spell(command.Execute), fix("execute"))
		return
	}
	for _, alias := range slices.Sorted(maps.Keys(grammar.Aliases)) {
		comment := grammar.SpellWord(alias)
		if stopper := r.steps.listeningFor(grammar.Aliases[alias]).stopperOf(commentEvent(comment)); stopper != nil {
			report(Error, stopper.Get("if").Place, "this filter stops the alias %q; %s", comment, fix(alias))
		}
	}
}

// commandEvents give work to a workflow that takes commands. Comments are left to filtersPassEveryCommand.
func commandEvents(cfg config.Config) []event {
	return []event{
		{"pull_request_review_comment", "created", "a command on a line", workflow.Contexts{
			"comment.body": cfg.Grammar.Spell(command.Fix), "pull_request": true,
		}},
		{"pull_request_review", "submitted", "a request for changes", workflow.Contexts{
			"review.state": "changes_requested", "review.body": "", "pull_request": true,
		}},
		{"issues", "labeled", "the start label", workflow.Contexts{"label.name": cfg.StartLabel, "issue": true}},
		{"pull_request", "opened", "a new pull request", workflow.Contexts{"pull_request": true}},
		{"workflow_run", "completed", "failed CI", workflow.Contexts{"workflow_run.conclusion": "failure"}},
		{"push", "", "a push to the base", nil},
		{"schedule", "", "the schedule", nil},
	}
}

// sweepEvents give work to the sweep.
func sweepEvents(cfg config.Config) []event {
	return []event{
		{"pull_request", "labeled", "the ready label", workflow.Contexts{"label.name": cfg.Merge.ReadyLabel, "pull_request": true}},
		{"issue_comment", "created", "an approval", workflow.Contexts{"comment.body": "/approve 0123456789ab", "issue": true}},
		{"pull_request_review", "submitted", "an approval", workflow.Contexts{"review.state": "approved", "pull_request": true}},
		{"workflow_run", "completed", "the end of CI", workflow.Contexts{"workflow_run.conclusion": "success"}},
	}
}

func triggersReachTheAction(r *repository, w *workflow.File, report reporter) {
	events := sweepEvents(r.config.Config)
	if w.TakesCommands() {
		events = commandEvents(r.config.Config)
	}
	for _, e := range events {
		mayBeForAnotherJob := (e.name == "push" || e.name == "pull_request") && !r.followsUp(w) && w.TakesCommands()
		switch stopper := r.steps.of(w).in(writingModes...).stopperOf(e); {
		case !w.StartsOn(e.name):
		case e.name == "pull_request" && !w.TakesCommands() && !w.StartsOnType(e.name, e.activity): // The trigger is another job's.
		case !w.StartsOnType(e.name, e.activity):
			report(Warning, w.Get("on").Get(e.name).Place, "%s starts nothing; add `%s` to the types", e.what, e.activity)
		case stopper != nil && !mayBeForAnotherJob:
			report(Warning, stopper.Get("if").Place, "this filter stops %s; let `%s` through, or remove that trigger", e.what, e.name)
		}
	}
	if w.StartsOn("pull_request_target") {
		report(Warning, w.Get("on").Get("pull_request_target").Place,
			"the action takes no command from pull_request_target, which gives a fork's events your secrets; use `pull_request`")
	}
}

func autoReviewHasItsTrigger(r *repository, report reporter) {
	if r.config.Review.Auto && !r.steps.in(commandModes...).on("pull_request", "workflow_call").exist() {
		report(Warning, r.placeOf("review", "auto"),
			"no workflow hears of a new pull request; add `pull_request: {types: [opened, ready_for_review]}`, or run `autoducks init --force`")
	}
}

// followsUp reports whether the workflow has the action look at CI unasked. A schedule may be there only for another job.
func (r *repository) followsUp(w *workflow.File) bool {
	hears := func(e event) bool { return r.steps.of(w).in(commandModes...).on(e.name).reachedBy(e).exist() }
	return hears(event{name: "schedule"}) || hears(event{name: "workflow_run", payload: workflow.Contexts{"workflow_run": true}})
}

func followUpsCanRun(r *repository, w *workflow.File, report reporter) {
	if !r.followsUp(w) {
		return
	}
	for _, j := range w.Jobs {
		if group := j.Get("concurrency"); strings.Contains(groupName(group), "outputs.issue") {
			report(Warning, group.Place, "an issue and its pull request get separate queues, so a follow-up can race a command, "+
				"and /stop waits; name the group after the authorize job's `queue` output")
		}
	}
	for _, s := range r.steps.of(w).in(workflow.Authorize) {
		if !s.Job.BehindGate && !s.MayPassIdle() {
			report(Warning, s.Place, "every run with nothing to do fails, such as most on a schedule; add `fail-on-ignored: false`")
		}
	}
	for _, s := range r.steps.of(w).in(workflow.RunAgent).on("schedule").where(actionStep.mayFollowUp) {
		if s.Job.BehindGate && !s.Input("pull-request").Exists() {
			report(Warning, s.Place, "on a schedule this may follow up another pull request than the one that it queued for; "+
				"pass the authorize job's `issue` output as `pull-request`")
		}
	}
}
