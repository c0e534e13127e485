package check

import (
	"cmp"
	"strings"
)

// concurrencyIsBehindTheGate exists because a group keeps one waiting run, and a newer one takes its place.
func concurrencyIsBehindTheGate(r *repository, report reporter) {
	for j := range r.jobs() {
		if !j.has(authorize, runAgent) ||
			!j.workflow.startsOn("issue_comment", "pull_request_review", "pull_request_review_comment", "workflow_call") {
			continue
		}
		groups := []node{j.workflow.get("concurrency")}
		if !j.behindGate {
			groups = append(groups, j.get("concurrency"))
		}
		for _, group := range groups {
			name := cmp.Or(group.text(), group.get("group").text())
			if name != "" && !strings.Contains(name, "github.run_id") && !strings.Contains(name, "github.event.comment.id") {
				report(Error, group.place, "a stranger's comment joins this group before the gate, and can cancel a trusted person's run; "+
					"move it to a job that `needs` the gate")
			}
		}
	}
}
