package check

import (
	"cmp"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// concurrencyIsBehindTheGate exists because a group keeps one waiting run, and a newer one takes its place.
func concurrencyIsBehindTheGate(r *repository, report reporter) {
	for j := range r.jobs() {
		if !j.Has(workflow.Authorize, workflow.RunAgent) ||
			!j.File.StartsOn("issue_comment", "pull_request_review", "pull_request_review_comment", "workflow_call") {
			continue
		}
		groups := []workflow.Node{j.File.Get("concurrency")}
		if !j.BehindGate {
			groups = append(groups, j.Get("concurrency"))
		}
		for _, group := range groups {
			name := cmp.Or(group.Text(), group.Get("group").Text())
			if name != "" && !strings.Contains(name, "github.run_id") && !strings.Contains(name, "github.event.comment.ID") {
				report(Error, group.Place, "a stranger's comment joins this group before the gate, and can cancel a trusted person's run; "+
					"move it to a job that `needs` the gate")
			}
		}
	}
}
