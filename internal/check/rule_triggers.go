package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
)

// A waking is an event that gives the action work, other than a comment or a dispatch.
type waking struct {
	event, activity, what string
	payload               facts
}

func commandWakings(cfg config.Config) []waking {
	return []waking{
		{"pull_request_review_comment", "created", "a command on a line", facts{
			"comment.body": cfg.Grammar.Spell(command.Fix), "pull_request": true,
		}},
		{"pull_request_review", "submitted", "a request for changes", facts{
			"review.state": "changes_requested", "review.body": "", "pull_request": true,
		}},
		{"issues", "labeled", "the start label", facts{"label.name": cfg.StartLabel, "issue": true}},
		{"pull_request", "opened", "a new pull request", facts{"pull_request": true}},
		{"workflow_run", "completed", "failed CI", facts{"workflow_run.conclusion": "failure"}},
		{"push", "", "a push to the base", nil},
		{"schedule", "", "the schedule", nil},
	}
}

func sweepWakings() []waking {
	return []waking{
		{"issue_comment", "created", "an approval", facts{"comment.body": "/approve 0123456789ab", "issue": true}},
		{"pull_request_review", "submitted", "an approval", facts{"review.state": "approved", "pull_request": true}},
		{"workflow_run", "completed", "the end of CI", facts{"workflow_run.conclusion": "success"}},
	}
}

func triggersReachTheAction(r *repository, report reporter) {
	for _, w := range r.workflows {
		if !w.runsAction() {
			continue
		}
		wakings := sweepWakings()
		if w.takesCommands() {
			wakings = commandWakings(r.config)
			w.checkIdleRuns(r.config, report)
		}
		for _, e := range wakings {
			w.checkThatItArrives(e, report)
		}
		if w.startsOn("pull_request_target") {
			report(Warning, w.get("on").get("pull_request_target").place,
				"the action takes no command from pull_request_target, which gives a fork's events your secrets; use `pull_request`")
		}
	}
	opens := func(s step) bool { return s.job.workflow.startsOn("pull_request", "workflow_call") }
	if r.config.Review.Auto && !slices.ContainsFunc(r.steps(authorize, runAgent), opens) {
		report(Warning, r.configKeys.place("review", "auto"),
			"no workflow hears of a new pull request; add `pull_request: {types: [opened, ready_for_review]}`, or run `autoducks init --force`")
	}
}

func (w *workflow) checkThatItArrives(e waking, report reporter) {
	if !w.startsOn(e.event) {
		return
	}
	if !w.startsOnType(e.event, e.activity) {
		report(Warning, w.get("on").get(e.event).place, "%s starts nothing; add `%s` to the types", e.what, e.activity)
		return
	}
	var stopper *job
	for _, j := range w.jobs {
		if j.has(allModes()...) {
			if stopper = j.stopperOf(eventFacts(e.event, e.payload)); stopper == nil {
				return
			}
		}
	}
	// These two may well be there for a job of another kind.
	if stopper != nil && (e.event != "push" && e.event != "pull_request" || w.followsUp()) {
		report(Warning, stopper.get("if").place, "this filter stops %s; let `%s` through, or remove that trigger", e.what, e.event)
	}
}

// checkIdleRuns is for a workflow that follows up. One of the first release has none of these triggers.
func (w *workflow) checkIdleRuns(cfg config.Config, report reporter) {
	if !w.followsUp() {
		return
	}
	for _, j := range w.jobs {
		group := j.get("concurrency")
		if strings.Contains(cmp.Or(group.text(), group.get("group").text()), "outputs.issue") {
			report(Warning, group.place, "an issue and its pull request get separate queues, so a follow-up can race a command, "+
				"and /stop waits; name the group after the gate's `queue` output")
		}
		for _, s := range j.stepsIn(authorize, runAgent) {
			if s.mode() == authorize && !j.behindGate && !s.mayPassIdle() {
				report(Warning, s.place, "every run with nothing to do fails, such as most on a schedule; add `fail-on-ignored: false`")
			}
			if j.behindGate && s.mode() == runAgent && s.mayFollowUp(cfg) && w.startsOn("schedule") && !s.input("pull-request").exists() {
				report(Warning, s.place, "on a schedule this may follow up another pull request than the one that it queued for; "+
					"pass the gate's `issue` output as `pull-request`")
			}
		}
	}
}
