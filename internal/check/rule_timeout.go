package check

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/org/autoducks-action/internal/command"
)

const defaultTimeoutMinutes = "360"

func jobsOutlastTheRun(r *repository, report reporter) {
	limit := r.config.Limits.MinutesPerRun
	for _, s := range r.steps(runAgent) {
		if !slices.ContainsFunc(s.verbs(r.config.Grammar), command.Verb.CallsModel) {
			continue
		}
		judge := func(timeout node, fallback string) {
			if minutes, err := strconv.ParseFloat(cmp.Or(timeout.text(), fallback), 64); err == nil && minutes <= limit {
				report(Warning, timeout.place, "GitHub stops this after %g minutes, before a run that takes "+
					"limits.minutes_per_run (%g) can save its work and report; raise timeout-minutes or lower the limit", minutes, limit)
			}
		}
		judge(s.job.get("timeout-minutes"), defaultTimeoutMinutes)
		judge(s.get("timeout-minutes"), "")
	}
}
