package check

import (
	"cmp"
	"strconv"

	"github.com/org/autoducks-action/internal/workflow"
)

const defaultTimeoutMinutes = "360"

func jobsOutlastTheRun(r *repository, report reporter) {
	limit := r.config.Limits.MinutesPerRun
	for _, s := range r.steps(workflow.RunAgent) {
		if !callsModel(s, r.config.Grammar) {
			continue
		}
		judge := func(timeout workflow.Node, fallback string) {
			if minutes, err := strconv.ParseFloat(cmp.Or(timeout.Text(), fallback), 64); err == nil && minutes <= limit {
				report(Warning, timeout.Place, "GitHub stops this after %g minutes, before a run that takes "+
					"limits.minutes_per_run (%g) can save its work and report; raise timeout-minutes or lower the limit", minutes, limit)
			}
		}
		judge(s.Job.Get("timeout-minutes"), defaultTimeoutMinutes)
		judge(s.Get("timeout-minutes"), "")
	}
}
