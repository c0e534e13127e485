package check

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// theCacheIsTheDefaultBranchs exists because a review's run looks first in its pull request's cache,
// which that pull request's CI can write.
func theCacheIsTheDefaultBranchs(r *repository, report reporter) {
	for _, s := range r.steps(workflow.RunAgent) {
		if !s.Input("cache-dir").Exists() {
			continue
		}
		for _, restore := range s.Job.Steps {
			if restoresCache(restore) && runsOnAPullRequestsRef(restore) {
				report(Error, restore.Place, "on a review this restores what the pull request's CI saved, which a worker's code can choose; "+
					"add `if: github.ref == 'refs/heads/main'`, with the name of your default branch")
			}
		}
	}
	for _, s := range r.steps(workflow.FillCache) {
		if s.Input("cache-dir").Text() == "" {
			report(Error, s.Get("with").Place, "fill-cache needs `cache-dir`; give it the same folder as run-agent")
		}
		if !s.Job.File.StartsOn("push", "schedule", "workflow_dispatch", "workflow_call") {
			report(Error, s.Job.File.Get("on").Place, "fill-cache runs only on a push, a schedule or a workflow_dispatch; add one")
		}
	}
}

func restoresCache(s workflow.Step) bool {
	name, _, _ := strings.Cut(strings.ToLower(s.Get("uses").Text()), "@")
	return name == "actions/cache" || name == "actions/cache/restore"
}

func runsOnAPullRequestsRef(s workflow.Step) bool {
	return slices.ContainsFunc([]string{"pull_request", "pull_request_review", "pull_request_review_comment"}, func(event string) bool {
		known := workflow.EventFacts(event, workflow.Facts{"pull_request": true})
		known.Set("refs/pull/1/merge", "github.ref")
		known.Set("1/merge", "github.ref_name")
		return s.Job.File.StartsOn(event, "workflow_call") && !known.RuleOut(s.Condition()) && !known.RuleOut(s.Job.Condition)
	})
}
