package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/workflow"
)

// A waking is an event that gives the action work, other than a comment or a dispatch.
type waking struct {
	event, activity, what string
	payload               workflow.Facts
}

func commandWakings(cfg config.Config) []waking {
	return []waking{
		{"pull_request_review_comment", "created", "a command on a line", workflow.Facts{
			"comment.body": cfg.Grammar.Spell(command.Fix), "pull_request": true,
		}},
		{"pull_request_review", "submitted", "a request for changes", workflow.Facts{
			"review.state": "changes_requested", "review.body": "", "pull_request": true,
		}},
		{"issues", "labeled", "the start label", workflow.Facts{"label.name": cfg.StartLabel, "issue": true}},
		{"pull_request", "opened", "a new pull request", workflow.Facts{"pull_request": true}},
		{"workflow_run", "completed", "failed CI", workflow.Facts{"workflow_run.conclusion": "failure"}},
		{"push", "", "a push to the base", nil},
		{"schedule", "", "the schedule", nil},
	}
}

func sweepWakings() []waking {
	return []waking{
		{"issue_comment", "created", "an approval", workflow.Facts{"comment.body": "/approve 0123456789ab", "issue": true}},
		{"pull_request_review", "submitted", "an approval", workflow.Facts{"review.state": "approved", "pull_request": true}},
		{"workflow_run", "completed", "the end of CI", workflow.Facts{"workflow_run.conclusion": "success"}},
	}
}

func triggersReachTheAction(r *repository, report reporter) {
	for _, w := range r.workflows {
		if !runsAction(w) {
			continue
		}
		wakings := sweepWakings()
		if w.TakesCommands() {
			wakings = commandWakings(r.config)
			checkIdleRuns(w, r.config, report)
		}
		for _, e := range wakings {
			checkThatItArrives(w, e, report)
		}
		if w.StartsOn("pull_request_target") {
			report(Warning, w.Get("on").Get("pull_request_target").Place,
				"the action takes no command from pull_request_target, which gives a fork's events your secrets; use `pull_request`")
		}
	}
	opens := func(s workflow.Step) bool { return s.Job.File.StartsOn("pull_request", "workflow_call") }
	if r.config.Review.Auto && !slices.ContainsFunc(r.steps(workflow.Authorize, workflow.RunAgent), opens) {
		report(Warning, r.configKeys.place("review", "auto"),
			"no workflow hears of a new pull request; add `pull_request: {types: [opened, ready_for_review]}`, or run `autoducks init --force`")
	}
}

func checkThatItArrives(w *workflow.File, e waking, report reporter) {
	if !w.StartsOn(e.event) {
		return
	}
	if !w.StartsOnType(e.event, e.activity) {
		report(Warning, w.Get("on").Get(e.event).Place, "%s starts nothing; add `%s` to the types", e.what, e.activity)
		return
	}
	var stopper *workflow.Job
	for _, j := range w.Jobs {
		if j.Has(allModes()...) {
			if stopper = j.StopperOf(workflow.EventFacts(e.event, e.payload)); stopper == nil {
				return
			}
		}
	}
	// These two may well be there for a job of another kind.
	if stopper != nil && (e.event != "push" && e.event != "pull_request" || followsUp(w)) {
		report(Warning, stopper.Get("if").Place, "this filter stops %s; let `%s` through, or remove that trigger", e.what, e.event)
	}
}

// checkIdleRuns is for a workflow that follows up. One of the first release has none of these triggers.
func checkIdleRuns(w *workflow.File, cfg config.Config, report reporter) {
	if !followsUp(w) {
		return
	}
	for _, j := range w.Jobs {
		group := j.Get("concurrency")
		if strings.Contains(cmp.Or(group.Text(), group.Get("group").Text()), "outputs.issue") {
			report(Warning, group.Place, "an issue and its pull request get separate queues, so a follow-up can race a command, "+
				"and /stop waits; name the group after the gate's `queue` output")
		}
		for _, s := range j.StepsIn(workflow.Authorize, workflow.RunAgent) {
			if s.Mode() == workflow.Authorize && !j.BehindGate && !s.MayPassIdle() {
				report(Warning, s.Place, "every run with nothing to do fails, such as most on a schedule; add `fail-on-ignored: false`")
			}
			if j.BehindGate && s.Mode() == workflow.RunAgent && mayFollowUp(s, cfg) && w.StartsOn("schedule") && !s.Input("pull-request").Exists() {
				report(Warning, s.Place, "on a schedule this may follow up another pull request than the one that it queued for; "+
					"pass the gate's `issue` output as `pull-request`")
			}
		}
	}
}
